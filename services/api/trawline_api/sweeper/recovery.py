"""Gives documents that belong to no collection, as after the loss of State, a collection again."""

from itertools import count

from trawline.search.query import AllOf, Lookup
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import CollectionSummary
from trawline.v1.pipeline_pb2 import Collection
from trawline_api.sweeper.statistics import update_statistics

# Any job is then a later one than the first, and so a refresh.
_LOST_JOB = "lost"


def count_orphaned_pages(stores: Stores) -> int:
    return sum(_orphans(stores).values())


def recover_collections(stores: Stores) -> list[CollectionSummary]:
    """Each is named for its main host. The largest choose first."""
    orphans = sorted(_orphans(stores).items(), key=lambda item: (-item[1], item[0]))
    return [CollectionSummary(name=_recover(stores, id_), pages=pages) for id_, pages in orphans]


def _orphans(stores: Stores) -> dict[str, int]:
    """Searchable pages by collection id. A collection that is being deleted is no orphan."""
    catalog, sizes = stores.catalog, stores.index.documents.sizes()
    unknown = catalog.retired_collections.missing(catalog.collections.missing(sizes))
    return {id_: sizes[id_] for id_ in unknown}


def _recover(stores: Stores, collection_id: str) -> str:
    host = _main_host(stores, collection_id)
    for number in count(1):
        name = host if number == 1 else f"{host}-{number}"
        collection = Collection(id=collection_id, name=name, first_job_id=_LOST_JOB)
        collection.signed_in = True  # How it was crawled has been lost.
        if stores.catalog.collection_names.create(name, collection).id == collection_id:
            break
    name = stores.catalog.collections.create(collection_id, collection).name
    update_statistics(stores, collection_id)
    return name


def _main_host(stores: Stores, collection_id: str) -> str:
    everything = Lookup(AllOf(()), {"collection": collection_id}, limit=1, facets=True)
    hosts = stores.index.documents.search(everything).facets.get("host", {})
    return min(hosts, key=lambda host: (-hosts[host], host), default=collection_id)
