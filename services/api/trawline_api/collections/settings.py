"""Reads and changes how a collection is crawled, without crawling it."""

from trawline.errors import InvalidInput, WrongState
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import GetSavedCrawlResponse, UpdateSavedCrawlRequest
from trawline.v1.crawl_pb2 import CrawlOptions
from trawline.v1.pipeline_pb2 import SavedCrawl, Secrets, Seeds
from trawline_api.jobs.own_hosts import own_hosts
from trawline_api.jobs.refresh import describe_saved_crawl, saved_crawl_of
from trawline_api.validation import checked_options, checked_seeds

# With these, a remote caller could ask a private host for other things than its terminal did.
_WIDENING = ("scope", "include", "ignore_robots", "user_agent")


def describe_settings(stores: Stores, name: str) -> GetSavedCrawlResponse:
    response, collection = describe_saved_crawl(stores, name), stores.catalog.collection(name)
    response.rules.extend(collection.rules)
    response.semantic = collection.semantic
    response.signs_in = saved_crawl_of(stores, name).has_credentials
    return response


def update_settings(stores: Stores, request: UpdateSavedCrawlRequest, at_terminal: bool) -> None:
    before = saved_crawl_of(stores, request.collection)
    options = checked_options(request.options, stores.settings)
    seeds = _seeds(request)
    if options.ignore_robots:
        own_hosts(stores.settings, seeds or before.seeds)

    def change(saved: SavedCrawl) -> None:
        if seeds and seeds.urls != saved.seeds.urls:
            _check_has_no_secrets(saved)
            saved.seeds.CopyFrom(seeds)
            saved.trust_seeds = at_terminal
        elif not at_terminal and _widens(options, saved.options):
            saved.trust_seeds = False
        saved.options.CopyFrom(options)

    stores.catalog.saved_crawls.update(stores.catalog.collection(request.collection).id, change)


def _seeds(request: UpdateSavedCrawlRequest) -> Seeds | None:
    if not request.urls:
        return None
    secrets = Secrets()
    seeds, refused = checked_seeds(request.urls, (), secrets)
    if refused:
        raise InvalidInput(refused[0])
    if secrets.logins:
        raise InvalidInput("a seed with user:password@ can be given only to a new crawl")
    return seeds


def _check_has_no_secrets(saved: SavedCrawl) -> None:
    if saved.has_credentials or saved.encrypted_secrets:
        raise WrongState(
            "this collection's secrets are kept for its present seeds alone; "
            "to change the seeds, start a new crawl of it and give the secrets again"
        )


def _widens(new: CrawlOptions, old: CrawlOptions) -> bool:
    return any(getattr(new, name) != getattr(old, name) for name in _WIDENING)
