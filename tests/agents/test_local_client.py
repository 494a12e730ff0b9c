"""`Client.local()`, in this process and in programs of its own."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import pyarrow.parquet
import pytest

from tests.deployment import environment, wait_until
from tests.site import Site, page
from trawline import Client
from trawline.errors import InvalidInput, NotFound, Unavailable
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import Job
from trawline_cli.locks import try_lock

RULES = {
    "fields": {
        "name": "h1",
        "tags": {"css": "li", "many": True},
        "price": {"css": "b", "type": "number"},
    }
}


@pytest.fixture(scope="module")
def shop():
    site = Site(
        {"/": page("A shop", "/lamp"), "/lamp": "<h1>Lamp</h1><li>brass<li>oil</li><b>1,250.50</b>"}
    )
    yield site
    site.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("local")


@pytest.fixture(scope="module")
def local(folder):
    with Client.local(folder, readers=1, allow_networks="") as client:
        yield client


@pytest.fixture
def held_site(serve):
    """Answers for its second page only once `release` is set."""
    release = threading.Event()
    site = serve({"/": page("first", "/b"), "/b": lambda _: release.wait(90) and page("second")})
    site.release = release
    yield site
    release.set()


@contextmanager
def program(folder, *arguments):
    settings = environment(TRAWLINE_DATA=folder / "data", TRAWLINE_READERS=1)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=settings, text=True, process_group=0, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def still_running(processes):
    running = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            running += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return running


def test_crawls_from_threads_and_under_an_event_loop(local, shop):
    def crawl(name):
        return local.crawl(shop.url(), collection=name, depth="all", rate="max")

    async def in_a_loop():
        return crawl("loop")

    with ThreadPoolExecutor() as threads:
        jobs = [
            *threads.map(crawl, ["one", "two"]),
            threads.submit(asyncio.run, in_a_loop()).result(),
        ]
    assert [(job.verdict, job.counts.indexed) for job in jobs] == [(Job.COMPLETE, 2)] * 3
    assert [hit.url for hit in local.search("brass", collection="two").hits] == [shop.url("/lamp")]
    local.delete_collection("two")
    with pytest.raises(NotFound, match="two"):
        local.search("brass", collection="two")


def test_rules_as_values_give_the_parquet_exports_table(local, shop, tmp_path):
    local.crawl(shop.url("/lamp"), collection="table", rate="max", rules=RULES)
    table = local.table("table")
    assert table.select(["name", "tags", "price"]).to_pylist() == [
        {"name": "Lamp", "tags": ["brass", "oil"], "price": 1250.5}
    ]
    local.export("table", "parquet", str(tmp_path / "pages.parquet"))
    assert table.equals(pyarrow.parquet.read_table(tmp_path / "pages.parquet"))


def test_only_typed_seeds_may_be_private(local, shop):
    listed = local.calls.SubmitUrl(SubmitUrlRequest(listed_urls=[shop.url()], collection="listed"))
    [row] = local.urls(local.wait(listed.job.id).id)
    assert "not a public address" in row.detail


def test_an_idle_client_leaves_the_pipeline_to_others(local, folder, shop):
    job = local.crawl(shop.url("/lamp"), collection="idle", rate="max")
    with (folder / "pipeline.lock").open("a") as lock:
        wait_until(lambda: try_lock(lock), "the pipeline to stop")
        assert local.search("brass", collection=job.collection).total == 1


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"name": "h1"}, r"rules\[1\]\.name"),
        ("h1", r"rules\[1\] must be a table"),
        ([RULES, {"fields": {"a": {"cs": "p"}}}], r"rules\[2\]\.fields\.a\.cs.*did you mean css"),
        ({"fields": {"a": {"css": "p", "many": 1}}}, "must be true or false"),
        ({"fields": {"a": "p["}}, "not valid CSS"),
    ],
)
def test_a_mistake_in_a_rule_is_named(local, shop, rules, message):
    with pytest.raises(InvalidInput, match=message):
        local.submit(shop.url(), rules=rules)


def test_wrong_settings_are_refused_at_once(tmp_path):
    with pytest.raises(InvalidInput, match="did you mean readers"):
        Client.local(tmp_path, reader=1)
    (tmp_path / "file").touch()
    with pytest.raises(InvalidInput, match="as the data folder"):
        Client.local(tmp_path / "file")


def test_shares_a_folder_with_a_running_server(embedded, shop):
    settings = {"allow_networks": ["127.0.0.0/8"], "host_patience_seconds": 3}
    with Client.local(embedded.settings["TRAWLINE_DATA"], **settings) as client:
        job = client.crawl(shop.url("/lamp"), collection="local-beside-up", rate="max")
    assert embedded.client.status(job.id).counts.indexed == 1
    with pytest.raises(Unavailable, match="closed"):
        client.collections()


SCRIPT = """
from trawline import Client
print("started", flush=True)
client = Client.local(processors="hooks:shout")
job = client.crawl({url!r}, rate="max")
print(client.page({url!r}).text, job.counts.indexed, flush=True)
input()
"""


def test_a_script_needs_no_main_guard_and_no_close(tmp_path, shop):
    (tmp_path / "hooks.py").write_text("def shout(d):\n    d.text = d.text.upper()\n    return d")
    (tmp_path / "script.py").write_text(SCRIPT.format(url=shop.url()))
    with program(tmp_path, tmp_path / "script.py") as script:
        assert [script.stdout.readline(), script.stdout.readline()] == ["started\n", "A SHOP 2\n"]
        family = psutil.Process(script.pid).children(recursive=True)
        assert script.communicate("\n", timeout=90) == ("", "")
    assert script.returncode == 0
    assert family
    wait_until(lambda: not still_running(family), "the processes to end", 20)


def test_a_killed_program_leaves_no_process_and_loses_no_job(tmp_path, held_site):
    code = f"import trawline; trawline.Client.local().crawl({held_site.url()!r}, rate='max')"
    with program(tmp_path, "-") as killed:
        killed.stdin.write(code)
        killed.stdin.close()
        wait_until(lambda: held_site.hits()["/b"], "the crawl")
        family = psutil.Process(killed.pid).children(recursive=True)
    wait_until(lambda: not still_running(family), "the processes to end", 20)
    held_site.release.set()
    with Client.local(tmp_path / "data", readers=1) as client:
        [job] = client.jobs()
        assert client.wait(job.id).counts.indexed == 2


INTERRUPTED = """
import signal, sys, trawline
signal.signal(signal.SIGINT, signal.default_int_handler)
with trawline.Client.local() as client:
    job = client.submit(sys.argv[1], rate="max").job
    try:
        client.wait(job.id)
    except KeyboardInterrupt:
        print(client.status(job.id).state, flush=True)
    print(client.wait(job.id).counts.indexed)
"""


def test_ctrl_c_pauses_the_job_and_waiting_again_resumes_it(tmp_path, held_site):
    with program(tmp_path, "-c", INTERRUPTED, held_site.url()) as interrupted:
        wait_until(lambda: held_site.hits()["/b"], "the crawl")
        os.killpg(interrupted.pid, signal.SIGINT)
        assert interrupted.stdout.readline() == f"{Job.PAUSED}\n"
        held_site.release.set()
        assert interrupted.communicate(timeout=90) == ("2\n", "")
