"""Adds to the answers for stored pages what the fetcher does not carry."""

from trawline.crawl.documents import stored_pages
from trawline.crawl.reasons import Reason
from trawline.storage.ports.log import Log
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import SKIPPED
from trawline.v1.pipeline_pb2 import Fetched
from trawline_parser.batch_reader import Page


def complete_priors(stores: Stores, pages: list[Page]) -> None:
    """The fetcher leaves out long lists of links. One from before format 2 has an old document."""
    lacking = [page.fetched for page in pages if _lacks_part_of_prior(page.fetched)]
    keys = [(fetched.prior.collection_id, fetched.prior.url) for fetched in lacking]
    found = stores.index.documents.get(keys, with_content=False) if keys else []
    for fetched, current in zip(lacking, found, strict=True):
        prior = fetched.prior
        if current is None or current.absent:
            continue
        if not prior.content_hash:
            prior.CopyFrom(current)
        elif (current.position, current.page_hash) == (prior.position, prior.page_hash):
            prior.outlinks = current.outlinks


def _lacks_part_of_prior(fetched: Fetched) -> bool:
    if not fetched.HasField("prior"):
        return False
    prior = fetched.prior
    return not prior.content_hash or (fetched.not_modified and not prior.outlinks)


def with_stored_bodies(log: Log, pages: list[Page]) -> list[Page]:
    """Give each "not modified" result its stored body, so that it can be read again."""
    numbers = [n for n, p in enumerate(pages) if p.fetched.not_modified and not p.fetched.body]
    priors = [pages[number].fetched.prior for number in numbers]
    for number, stored in zip(numbers, stored_pages(log, priors), strict=True):
        record, fetched, *_ = pages[number]
        if stored:
            fetched.body, fetched.body_hash = stored.body, stored.body_hash
            del fetched.headers[:]
            fetched.headers.extend(stored.headers)
        else:  # Fetch it again, as if it had redirected to itself.
            fetched.outcome, fetched.reason = SKIPPED, Reason.REDIRECT
            fetched.redirect = fetched.link.url
        position = fetched.prior.position
        pages[number] = Page(record, fetched, position.partition, position.offset)
    return pages


def add_replaced_pages(log: Log, pages: list[Page]) -> None:
    """Give each new body the stored one, where `editions` may have to compare the two."""
    new = [page.fetched for page in pages if _needs_replaced_page(page.fetched)]
    priors = [fetched.prior for fetched in new]
    for fetched, stored in zip(new, stored_pages(log, priors), strict=True):
        if stored:
            fetched.replaced.CopyFrom(stored)


def _needs_replaced_page(fetched: Fetched) -> bool:
    is_new_body = fetched.HasField("prior") and not fetched.not_modified and bool(fetched.body)
    return is_new_body and bool(fetched.prior.content_hash) and not fetched.prior.markdown_hash
