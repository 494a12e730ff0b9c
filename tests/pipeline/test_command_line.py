"""The embedded `trawline` command, as a person uses it."""

import json
import signal
import socket
import subprocess
import threading

import pytest

from tests.deployment import TRAWLINE, environment, run_cli, wait_until
from tests.site import page


@pytest.fixture
def folder(tmp_path):
    return {"TRAWLINE_DATA": tmp_path / "data", "TRAWLINE_READERS": 1}


def start(folder, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([TRAWLINE, *arguments], env=environment(**folder), **pipes)


def data(folder, *arguments):
    result = run_cli(folder, *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def gated(serve):
    """A site whose last page answers only once the gate is open."""
    gate = threading.Event()
    routes = {"/": page("apple", "/a", "/last"), "/a": page("banana")}
    yield serve(routes | {"/last": lambda _: gate.wait(100) and page("cherry")}), gate
    gate.set()


def test_the_summary_says_what_happened_and_what_to_type_next(folder, serve):
    site = serve(
        {
            "/": page("home", "/a", "/broken", "/private"),
            "/a": page("marmalade \x1b[31m", "/deep", title="Jam\x1b]0;x\x07"),
            "/robots.txt": "User-agent: *\nDisallow: /private",
        }
    )
    command = ("crawl", site.host, "--depth", 2, "--rate", "max")
    result = run_cli(folder, *command)
    assert result.returncode == 0
    for expected in ("2 indexed, 2 skipped, 1 failed", "forbidden by robots.txt", "raise --depth"):
        assert expected in result.stdout
    [job] = data(folder, "jobs")
    assert f"trawline urls {job['id']} --outcome failed" in result.stdout
    counts = {
        "discovered": 5,
        "indexed": 2,
        "unchanged": 0,
        "skipped": 2,
        "failed": 1,
        "pending": 0,
    }
    assert (job["state"], job["counts"]) == ("finished", counts)
    broken = data(folder, "urls", job["id"], "--outcome", "failed")
    assert (broken["url"], broken["status"], broken["parent"]) == (
        site.url("/broken"),
        404,
        site.url(),
    )
    found = run_cli(folder, "search", "marmalade").stdout
    assert site.url("/a") in found
    assert "\x1b" not in found
    again = run_cli(folder, *command, "--json")
    assert json.loads(again.stdout)["id"] == job["id"]
    assert "--force" in again.stderr
    assert site.hits()["/"] == 1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_carries_on_after_an_interruption(folder, gated, how):
    site, gate = gated
    command = ("crawl", site.url(), "--rate", "max", "--force")
    first = start(folder, *command)
    wait_until(lambda: site.hits()["/last"] and data(folder, "jobs")[0]["counts"]["indexed"] == 2)
    first.send_signal(how)
    assert "Traceback" not in first.communicate(timeout=30)[1]
    assert first.returncode != 0
    gate.set()
    job = data(folder, *command)
    assert (job["counts"]["indexed"], len(data(folder, "jobs"))) == (3, 1)
    assert (site.hits()["/"], site.hits()["/a"]) == (1, 1)
    assert data(folder, "search", "apple banana cherry")["total"] == 3


def test_other_terminals_search_and_submit_while_a_crawl_runs(folder, gated, serve):
    site, gate = gated
    first = start(folder, "crawl", site.url(), "--rate", "max")
    wait_until(lambda: data(folder, "search", "banana")["total"] == 1)
    other = serve({"/": page("damson")})
    assert data(folder, "crawl", other.url(), "--rate", "max")["state"] == "finished"
    assert first.poll() is None
    gate.set()
    assert first.wait(60) == 0
    assert data(folder, "search", "cherry damson")["total"] == 2


def test_help_does_not_import_protobuf():
    result = run_cli({"PYTHONPROFILEIMPORTTIME": 1}, "crawl", "--help")
    assert "--max-pages N" in result.stdout
    assert "trawline.crawl.options" in result.stderr
    assert "protobuf" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["crawl", "ftp://site.test/"], {}, "not an http or https URL"),
        (["crawl", "not a url"], {}, "not an http or https URL"),
        (["crawl"], {}, "at least one URL"),
        (["crawl", "localhost:1", "--depth", "0"], {}, "--depth"),
        (["crawl", "localhost:1", "--connections", "9999"], {}, "connections must be"),
        (["crawl", "--from", "missing.txt"], {}, "cannot read missing.txt"),
        (["refresh", "nope"], {}, "no collection 'nope'"),
        (["delete", "--collection", "c", "--match", ""], {}, "the pattern is empty"),
        (["delete", "job", "--match", "*"], {}, "takes --collection"),
        (["status", "nope"], {}, "no job 'nope'"),
        (["search", "x", "--collection", "nope"], {}, "no collection 'nope'"),
        (["serve", "fetcher"], {}, "TRAWLINE_KAFKA"),
        (["jobs"], {"TRAWLINE_SERVER": "{closed}"}, "cannot reach"),
        (["jobs"], {"TRAWLINE_DATA": "/dev/null/data"}, "TRAWLINE_DATA"),
        (["up", "--no-dashboard"], {"TRAWLINE_LISTEN": "{busy}"}, "already in use"),
        (["crawl", "{closed}"], {"TRAWLINE_SINKS": "no.such:sink"}, "TRAWLINE_SINKS"),
    ],
)
def test_bad_input_gets_one_clear_line(folder, arguments, settings, cause):
    with socket.create_server(("127.0.0.1", 0)) as busy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        sockets = {"busy": busy, "closed": closed}
        ports = {name: f"127.0.0.1:{s.getsockname()[1]}" for name, s in sockets.items()}
        settings = {name: value.format(**ports) for name, value in settings.items()}
        result = run_cli(folder | settings, *(word.format(**ports) for word in arguments))
    lines = [line for line in result.stderr.splitlines() if not line.startswith("Started job")]
    assert result.returncode != 0
    assert len(lines) == 1
    assert cause in lines[0]
