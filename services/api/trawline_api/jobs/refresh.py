"""Crawls a collection again as it was last crawled."""

from trawline.crawl.options import DEFAULTS
from trawline.errors import WrongState
from trawline.rpc.json_format import from_plain
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.crawl_pb2 import CrawlOptions, Webhook
from trawline.v1.pipeline_pb2 import SavedCrawl
from trawline_api.jobs import submit
from trawline_api.jobs.saved_crawls import restore_secrets, variables_of


def describe_saved_crawl(stores: Stores, name: str) -> api.GetSavedCrawlResponse:
    saved = saved_crawl_of(stores, name)
    return api.GetSavedCrawlResponse(
        seeds=saved.seeds.urls[: submit.SEEDS_SHOWN],
        seed_count=len(saved.seeds.urls),
        options=saved.options,
        variables=variables_of(saved),
    )


def refresh(
    stores: Stores, request: api.RefreshCollectionRequest, at_terminal: bool, resume: bool
) -> api.RefreshCollectionResponse:
    """`resume` is as for `submit`."""
    draft = draft_refresh(stores, request, at_terminal)
    response = submit.submit_draft(stores, draft, force=True, resume=resume)
    return api.RefreshCollectionResponse(job=response.job, reused=response.reused)


def draft_refresh(
    stores: Stores, request: api.RefreshCollectionRequest, at_terminal: bool
) -> submit.Draft:
    saved = saved_crawl_of(stores, request.collection)
    secrets, references = restore_secrets(
        stores.settings, saved, request.credentials, request.variables
    )
    crawl = api.SubmitUrlRequest(collection=request.collection, references=references)
    # A key has been confirmed already if the last crawl was signed in too.
    crawl.publish_signed_in = request.publish_signed_in or saved.has_credentials
    crawl.options.CopyFrom(_chosen(saved.options))
    crawl.webhook.CopyFrom(Webhook(url=saved.webhook_url, secret=secrets.webhook_secret))
    # With headers of its own, a remote caller could ask a private host for other things.
    trust_seeds = saved.trust_seeds and (at_terminal or not request.credentials.ByteSize())
    draft = submit.draft_for_seeds(stores, crawl, saved.seeds, secrets, trust_seeds)
    draft.record.full = request.full
    latest = stores.catalog.collection(request.collection).latest_job_id
    if earlier := stores.catalog.find_job(latest):
        submit.check_processors(draft.record.job, earlier.job)
    return draft


def saved_crawl_of(stores: Stores, name: str) -> SavedCrawl:
    if saved := stores.catalog.saved_crawls.get(stores.catalog.collection(name).id):
        return saved
    raise WrongState(f"how {name} was crawled is not known; crawl it once with `trawline crawl`")


def _chosen(saved: CrawlOptions) -> CrawlOptions:
    """Without the defaults, which an operator's cap lowers where it would refuse a choice."""
    defaults = from_plain(CrawlOptions(), DEFAULTS)
    fields = saved.ListFields()
    return CrawlOptions(
        **{f.name: value for f, value in fields if value != getattr(defaults, f.name)}
    )
