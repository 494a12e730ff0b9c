"""Keeps a key from publishing pages that were fetched signed in, unless that is confirmed."""

from collections.abc import Iterable

from trawline.errors import Unconfirmed
from trawline.storage.catalog import Catalog
from trawline.v1.pipeline_pb2 import Collection


def check_never_signed_in(collections: Iterable[Collection]) -> None:
    for collection in collections:
        if collection.signed_in:
            raise Unconfirmed(
                f"{collection.name} may hold pages that were crawled signed in, "
                f"and anyone with the key could search them"
            )


def check_has_no_key(catalog: Catalog, name: str) -> None:
    """Call before anything is stored for an unconfirmed crawl with credentials."""
    if named := catalog.collection_names.get(name):
        _check_no_key(catalog, named.id)


def note_signed_in(catalog: Catalog, collection_id: str, confirmed: bool) -> None:
    """Call before a job with credentials is recorded."""
    catalog.collections.update(collection_id, lambda found: setattr(found, "signed_in", True))
    if not confirmed:  # A key that was made meanwhile may have missed the note.
        _check_no_key(catalog, collection_id)


def _check_no_key(catalog: Catalog, collection_id: str) -> None:
    for key in catalog.search_keys.all().values():
        if collection_id in key.collection_ids:
            raise Unconfirmed(
                f"this collection has the search key {key.id}, so anyone could search "
                f"the pages that are crawled signed in"
            )
