"""A command's settings take effect, or it says that they cannot."""

import json
import signal
import subprocess
import threading

import psutil
import pytest

from tests.deployment import TRAWLINE, environment, run_cli, wait_until
from tests.site import page
from trawline import Client
from trawline.errors import WrongState
from trawline.runtime.worker_settings import is_met, note_settings, values_of
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Task
from trawline_cli.pipeline import Pipeline
from trawline_cli.settings_checks import Superseded
from trawline_cli.wiring import handlers_for

REDACT = {"TRAWLINE_PROCESSORS": "examples.redact:redact"}


@pytest.fixture
def folder(tmp_path):
    return {"TRAWLINE_DATA": tmp_path / "data", "TRAWLINE_READERS": 1}


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("through_api", [False, True])
def test_a_setting_that_the_running_pipeline_lacks_is_refused(deployment, serve, through_api):
    site = serve({"/": page("write to ann@example.com")})
    place = {"TRAWLINE_SERVER": deployment.address} if through_api else deployment.settings
    command = ["replay"] if through_api else ["crawl", site.url()]
    result = run_cli(place | REDACT, *command)
    assert (result.returncode, result.stdout) == (1, "")
    assert "TRAWLINE_PROCESSORS has no effect here" in result.stderr
    assert site.host not in [collection.name for collection in deployment.client.collections()]


def test_settings_that_it_has_pass_and_one_for_speed_gets_a_warning(embedded, serve):
    own = {"TRAWLINE_ALLOW_NETWORKS": "127.0.0.1/32", "TRAWLINE_CONCURRENCY": 7}
    result = run_cli(embedded.settings | own, "crawl", serve({"/": page("fig")}).url())
    assert result.returncode == 0, result.stderr
    assert [line.split()[1] for line in result.stderr.splitlines() if "no effect" in line] == [
        "TRAWLINE_CONCURRENCY"
    ]


def test_a_job_is_not_carried_on_or_repeated_without_its_processors(folder, serve, gate):
    site = serve({"/": lambda _: gate.wait(100) and page("write to ann@example.com")})
    crawl = [TRAWLINE, "crawl", site.url(), "--rate", "max", "--json"]
    first = subprocess.Popen(crawl, env=environment(**folder | REDACT), stdout=subprocess.PIPE)
    wait_until(lambda: site.hits()["/"])
    first.send_signal(signal.SIGINT)
    job = json.loads(first.communicate(timeout=30)[0])
    assert job["state"] == "paused"

    def assert_refused(*command):
        result = run_cli(folder, *command)
        assert result.returncode == 1
        assert "TRAWLINE_PROCESSORS set to examples.redact:redact" in result.stderr

    assert_refused("resume", job["id"])
    asked = site.hits()["/"]
    second = subprocess.Popen(crawl, env=environment(**folder | REDACT))
    wait_until(lambda: site.hits()["/"] > asked)
    second.kill()
    second.wait()
    assert_refused("status", job["id"], "--watch")
    assert_refused("crawl", serve().url())
    gate.set()
    assert run_cli(folder | REDACT, "status", job["id"], "--watch").returncode == 0
    assert_refused("refresh", site.host)
    assert "ann@" not in json.loads(run_cli(folder, "export").stdout)["text"]


def test_a_job_keeps_the_processors_of_the_pipeline_that_took_it(tmp_path):
    stores = Stores(Settings(data=str(tmp_path)))
    note_settings(stores.state, Settings(processors="a:b"), ["parser"])
    job = Client(handlers_for(stores)).submit("127.0.0.1:1").job
    assert job.settings == {"processors": "a:b"}
    with pytest.raises(WrongState, match=f"set that again, or `trawline pause {job.id}`"):
        Pipeline(stores).lead_or_agree()


def test_only_another_replay_takes_over_one_that_had_other_processors(tmp_path):
    stores = Stores(Settings(data=str(tmp_path)))
    note_settings(stores.state, Settings(processors="a:b"), ["parser"])
    stores.catalog.tasks.put("replay-1", Task(replay={"starts": [0], "ends": [1]}))
    with pytest.raises(WrongState, match="a replay was started with TRAWLINE_PROCESSORS"):
        Pipeline(stores).lead_or_agree()
    assert Pipeline(stores, superseded=Superseded(replays_of="")).lead_or_agree()


def test_detached_crawls_share_one_process_with_enough_open_files(folder, serve, gate):
    site = serve(default=lambda request: gate.wait(100) and page(f"elder {request.target}"))
    for name in "abc":
        command = f"ulimit -Sn 256; {TRAWLINE} crawl {site.url('/')}{name} --rate max --detach"
        subprocess.run(command, shell=True, env=environment(**folder), check=True)

    def background():
        ours = [
            p
            for p in psutil.process_iter(["cmdline", "environ"])
            if "trawline_cli.background" in (p.info["cmdline"] or ())
        ]
        data = str(folder["TRAWLINE_DATA"])
        return [p for p in ours if (p.info["environ"] or {}).get("TRAWLINE_DATA") == data]

    [process] = {p for p in background() if p.parent() not in background()}
    wait_until(lambda: site.requests)
    if psutil.LINUX:
        assert process.rlimit(psutil.RLIMIT_NOFILE)[0] > 256
    gate.set()
    wait_until(lambda: not background(), "its end")
    jobs = json.loads(run_cli(folder, "jobs", "--json").stdout)
    assert [job["state"] for job in jobs] == ["finished"] * 3


def test_noted_settings_hold_no_secret():
    settings = Settings(proxy="http://ann:hunter2@127.0.0.1:1/", secret_key="hunter2" * 5)
    noted = values_of(settings, ["fetcher", "call"])
    assert noted["proxy"] == "http://127.0.0.1:1"
    assert "hunter2" not in str(noted)


@pytest.mark.parametrize(
    ("name", "wanted", "actual", "met"),
    [
        ("sinks", "", "a:b", True),
        ("sinks", "a:b", "c:d,a:b", True),
        ("sinks", "a:b,c:d", "a:b", False),
        ("proxy", "http://a.test", "", False),
        ("allow_networks", "10.1.0.0/16,::1", "::1/128,10.0.0.0/8", True),
        ("allow_networks", "10.0.0.0/8", "10.1.0.0/16", False),
    ],
)
def test_a_list_is_met_by_one_that_includes_it(name, wanted, actual, met):
    assert is_met(name, wanted, actual) == met
