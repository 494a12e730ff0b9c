"""What a refresh is given: the calls on real stores, with no workers, so that jobs stay queued."""

import secrets
from contextlib import closing

import pytest

from bench.cluster import delete_namespace
from trawline import Client
from trawline.errors import InvalidInput, NotFound, WrongState
from trawline.settings import Settings
from trawline.storage.job_secrets import get_secrets, note_fetcher_key
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import Credentials, Job
from trawline.v1.pipeline_pb2 import Secrets
from trawline_api.jobs.saved_crawls import save_crawl
from trawline_cli.wiring import handlers_for

SEED = "http://127.0.0.1:1/"
KEY = "k" * 32
SIGNED_IN = Credentials(headers={"X-Token": "hunter2"}, cookies={"id": "hunter3"})


class Api:
    def __init__(self, settings, at_terminal=False):
        self.stores = Stores(Settings.from_environment(settings))
        self.catalog = self.stores.catalog
        self.client = Client(handlers_for(self.stores, at_terminal))

    def submit(self, **request):
        request = {"url": SEED, "collection": "c"} | request
        return self.client.calls.SubmitUrl(SubmitUrlRequest(**request))

    def refresh(self, **options):
        """The new job's record, seeds and secrets."""
        id_ = self.client.refresh("c", **options).job.id
        return self.catalog.job(id_), self.catalog.seeds.get(id_), get_secrets(self.stores, id_)

    def saved(self):
        return self.catalog.saved_crawls.get(self.catalog.collection("c").id)

    def end(self, job, verdict, failed=0):
        record = self.catalog.live_jobs.get(job.id)
        record.phase, record.job.end_time = record.ENDED, job.submit_time
        record.job.state, record.job.verdict = Job.FINISHED, verdict
        record.job.counts.failed = failed
        self.catalog.ended_jobs.put(job.id, record)
        self.catalog.live_jobs.delete(job.id)
        self.catalog.collections.update(
            record.collection_id, lambda own: setattr(own, "latest_job_id", job.id)
        )


@pytest.fixture(scope="module")
def namespace(servers):
    name = f"test-{secrets.token_hex(4)}"
    yield servers | {"TRAWLINE_NAMESPACE": name}
    delete_namespace(servers, name)


@pytest.fixture(params=["embedded", "cluster"])
def api(request, tmp_path, monkeypatch):
    """Makes an API, as often as a test likes, on the same stores."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    place = {"TRAWLINE_DATA": str(tmp_path / "data")}
    if request.param == "cluster":
        place = request.getfixturevalue("namespace")

    def make(at_terminal=False, **settings):
        return Api(place | {f"TRAWLINE_{n.upper()}": v for n, v in settings.items()}, at_terminal)

    with closing(make().stores) as stores:
        yield make
        for table in (
            "collection-names",
            "collections",
            "live-jobs",
            "requests",
            "service-settings",
        ):
            stores.state.drop(table)


def test_a_refresh_is_a_new_job_with_the_last_crawls_seeds_and_options(api):
    own = api()
    own.submit(options={"depth": 9})
    first = own.submit(listed_urls=[f"{SEED}a", SEED], options={"depth": 2, "exclude": ["*.pdf"]})
    record, seeds, _ = own.refresh(full=True)
    assert (record.job.options, record.full) == (first.job.options, True)
    assert (seeds.urls, seeds.listed) == ([SEED, f"{SEED}a"], 1)
    again = [own.refresh()[0] for _ in range(2)]
    assert len({first.job.id, record.job.id, *(r.job.id for r in again)}) == 4
    assert not again[0].full
    assert api(max_rate="1").refresh()[0].job.options.rate == 1
    with pytest.raises(NotFound):
        own.client.refresh("other")


def test_a_retry_does_not_change_what_is_remembered(api):
    own = api()
    first = own.submit(options={"depth": 1}).job
    own.end(first, Job.COMPLETE, failed=1)
    own.submit(options={"depth": 2})
    own.client.retry(first.id)
    assert own.client.saved_crawl("c").options.depth == 2


def test_only_a_complete_job_is_reused(api):
    own = api()
    own.end(own.submit().job, Job.INCOMPLETE)
    second = own.submit()
    own.end(second.job, Job.COMPLETE)
    assert (second.reused, own.submit().reused) == (False, True)
    own.end(own.refresh(full=True)[0].job, Job.INCOMPLETE)
    assert not own.submit().reused


def test_secrets_are_remembered_encrypted_and_for_their_own_seeds_only(api):
    own = api(secret_key=KEY)
    webhook = {"url": f"{SEED}hook", "secret": "hunter4"}
    job = own.submit(
        url="http://ann:hunter5@127.0.0.1:1/", credentials=SIGNED_IN, webhook=webhook
    ).job
    assert b"hunter" not in own.saved().SerializeToString()
    assert own.refresh()[2] == own.refresh()[2] == get_secrets(own.stores, job.id)
    with pytest.raises(WrongState, match="pass --basic-auth and --cookie and --header again"):
        api(secret_key=KEY.upper()).refresh()
    moved = own.saved()
    moved.seeds.urls[0] = "http://127.0.0.1:2/"
    own.catalog.saved_crawls.put(own.catalog.collection("c").id, moved)
    with pytest.raises(WrongState, match="no key"):
        own.refresh()


def test_with_no_key_set_a_folder_makes_one_and_a_cluster_asks_again(api, tmp_path):
    own, key = api(), tmp_path / "config/trawline/secret.key"
    own.submit(credentials=SIGNED_IN, webhook={"url": f"{SEED}hook", "secret": "hunter4"})
    assert b"hunter" not in own.saved().SerializeToString()
    assert key.exists() != own.stores.settings.is_cluster
    if key.exists():
        assert key.stat().st_mode & 0o777 == 0o600
        assert own.refresh()[2].credentials == SIGNED_IN
        key.unlink()
    with pytest.raises(WrongState, match="pass --header again"):
        own.refresh(credentials=Credentials(cookies={"id": "new"}))
    with pytest.raises(WrongState, match="TRAWLINE_WEBHOOK_SECRET"):
        own.refresh(credentials=SIGNED_IN, variables={})
    _, _, given = own.refresh(credentials=SIGNED_IN, variables={"TRAWLINE_WEBHOOK_SECRET": "new"})
    assert (given.credentials, given.webhook_secret) == (SIGNED_IN, "new")


def test_a_reference_is_filled_in_from_the_callers_variables_and_never_the_servers(
    api, monkeypatch
):
    own = api(secret_key=KEY)
    own.submit(
        credentials=SIGNED_IN, references={"credentials": {"headers": {"X-Token": "a ${T}"}}}
    )
    monkeypatch.setenv("T", "the server's")
    with pytest.raises(WrongState, match="variable T to sign in; set it, or pass --header"):
        own.refresh(variables={})
    for token in ("one", "two"):
        expected = Credentials(headers={"X-Token": f"a {token}"}, cookies={"id": "hunter3"})
        assert own.refresh(variables={"T": token})[2].credentials == expected


def test_a_crawl_whose_secrets_are_gone_is_not_repeated_signed_out(api):
    own = api(secret_key=KEY)
    job = own.submit(credentials=SIGNED_IN, webhook={"url": f"{SEED}hook", "secret": "old"}).job
    save_crawl(own.stores, own.catalog.job(job.id), own.catalog.seeds.get(job.id), Secrets())
    with pytest.raises(WrongState, match="pass --cookie, --header or --basic-auth again"):
        own.refresh()
    _, _, given = own.refresh(credentials=SIGNED_IN, variables={"TRAWLINE_WEBHOOK_SECRET": "new"})
    assert given == Secrets(credentials=SIGNED_IN, webhook_secret="new")


def test_new_credentials_replace_those_of_their_kind_from_then_on(api):
    own = api(secret_key=KEY)
    own.submit(credentials=SIGNED_IN)
    expected = Credentials(headers=SIGNED_IN.headers, cookies={"other": "new"})
    assert own.refresh(credentials=Credentials(cookies={"other": "new"}))[2].credentials == expected
    assert own.refresh()[2].credentials == expected


def test_a_remote_caller_gets_no_more_trust_than_the_crawl_had(api):
    terminal, remote = api(at_terminal=True, secret_key=KEY), api(secret_key=KEY)
    remote.submit()
    assert not terminal.refresh()[0].trust_seeds
    terminal.submit()
    assert remote.refresh()[0].trust_seeds
    assert terminal.refresh(credentials=SIGNED_IN)[0].trust_seeds
    assert not remote.refresh(credentials=SIGNED_IN)[0].trust_seeds


@pytest.mark.parametrize("match", [[], [""], ["*.pdf", ""]])
def test_deleting_pages_needs_a_pattern(api, match):
    own = api()
    own.submit()
    with pytest.raises(InvalidInput, match="pattern"):
        own.client.delete_pages("c", match)


def form_login(password):
    fields = {"username": "ann", "password": password}
    return Credentials(login={"url": f"{SEED}login", "fields": fields})


def test_a_form_login_by_reference_needs_no_key(api):
    own = api()
    references = {"credentials": {"login": {"fields": {"password": "${PASSWORD}"}}}}
    own.submit(credentials=form_login("hunter2"), references=references)
    assert b"hunter2" not in own.saved().SerializeToString()
    with pytest.raises(WrongState, match="variable PASSWORD to sign in"):
        own.refresh(variables={})
    for password in ("hunter3", "hunter4"):
        assert own.refresh(variables={"PASSWORD": password})[2].credentials == form_login(password)


def test_a_jobs_credentials_are_encrypted_with_a_key_that_its_fetchers_have(api):
    own = api(secret_key=KEY)
    for number, fetcher in enumerate((own, api())):
        note_fetcher_key(fetcher.stores)
        job = own.submit(credentials=form_login(f"hunter{number}")).job
        is_readable = b"hunter" in own.catalog.secrets.get(job.id).SerializeToString()
        assert is_readable == (fetcher is not own and own.stores.settings.is_cluster)
        assert get_secrets(fetcher.stores, job.id).credentials == form_login(f"hunter{number}")


@pytest.mark.parametrize(
    ("login", "problem"),
    [
        ({"fields": {"a": "b"}}, "login.url must be"),
        ({"url": SEED}, "login.fields must name"),
        ({"url": "ftp://a/", "fields": {"a": "b"}}, "login.url is not valid: .* not an http"),
        ({"url": "http://a:b@127.0.0.1:1/", "fields": {"a": "b"}}, "use basic_auth"),
        ({"url": SEED, "fields": {"a": "b"}, "hosts": ["*"]}, "login.hosts takes"),
    ],
)
def test_a_bad_form_login_is_refused(tmp_path, login, problem):
    own = Api({"TRAWLINE_DATA": str(tmp_path)})
    with closing(own.stores), pytest.raises(InvalidInput, match=problem):
        own.client.submit(SEED, login=login)
