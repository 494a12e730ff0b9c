"""The pages that link to one URL."""

from collections.abc import Iterable, Iterator
from itertools import islice

from trawline.check.found import each_link
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ExplainResponse
from trawline.v1.links_pb2 import PAGE, Referrer
from trawline.v1.pipeline_pb2 import JobRecord
from trawline_api.links.pages import Page, StoredLinks, checked_pages

MAX_REFERRERS = 1000


def add_referrers(stores: Stores, record: JobRecord, response: ExplainResponse) -> None:
    is_check, url = record.job.HasField("check"), response.url
    (stores.index.ledger if is_check else stores.index.documents).refresh()
    stored = StoredLinks(stores, record.collection_id, [url])
    pages = checked_pages(stores, record.job.id) if is_check else stored
    found = list(islice(_referrers(pages, url), MAX_REFERRERS + 1))
    response.referrers.extend(sorted(found[:MAX_REFERRERS], key=lambda referrer: referrer.page))
    response.has_more_referrers = len(found) > MAX_REFERRERS or not stored.has_searched_all


def _referrers(pages: Iterable[Page], url: str) -> Iterator[Referrer]:
    for page, links in pages:
        if page != url and url in links.urls:
            own = [
                Referrer(page=page, text=text, kind=kind, nofollow=nofollow)
                for target, _, text, kind, nofollow in each_link(links)
                if target == url
            ]
            yield min(own, key=lambda link: (link.kind != PAGE, link.nofollow))
