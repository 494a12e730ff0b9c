import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.deployment import run_cli, wait_until
from tests.refresh.conftest import Shelf
from tests.site import Reply, page
from trawline.v1.api_pb2 import GetPageRequest


def test_processors_clean_drop_and_fail_pages_and_sinks_get_every_change(
    own_deployment, serve, tmp_path
):
    database = tmp_path / "pages.db"
    hooks = {
        "TRAWLINE_PROCESSORS": "examples.redact:redact,tests.refresh.hooks:measure",
        "TRAWLINE_SINKS": "tests.refresh.hooks:unreliable,examples.sqlite_sink:store",
        "PYTHONPATH": Path(__file__).parents[2],
        "PAGES_DB": database,
    }

    def received(column="text"):
        with closing(sqlite3.connect(database)) as table, suppress(sqlite3.OperationalError):
            rows = table.execute(f"SELECT url, {column} FROM pages")
            return {url.removeprefix(books.site.origin): value for url, value in rows}

    with own_deployment(**hooks) as deployment:
        books = Shelf(deployment, serve(), 7)
        books.site.routes |= {
            "/0": page("write ada@example.org"),
            "/1": page("unfinished", "/behind", title="Draft: plans"),
            "/2": page("poison"),
            "/3": page("forget"),
            "/behind": page("linked from a draft"),
        }
        crawl = deployment.crawl(books.site.url())
        wait_until(lambda: "the warehouse is shut" in deployment.log(), "the sink to fail")
        books.collection = crawl.collection
        assert {p: o for p, o in crawl.outcomes(books.site).items() if o != "indexed"} == {
            "/1": "skipped: dropped",
            "/2": "failed: processor_error",
            "/3": "failed: processor_error",
        }
        assert "measure: ValueError: cannot digest it" in crawl.rows[books.site.url("/2")].detail
        assert (books.found("ada"), books.found("address draft")) == (set(), {"/0", "/behind"})
        wait_until(lambda: received() == books.texts(), "the sink beside the failing one")
        database.with_suffix(".open").touch()
        late = database.with_suffix(".late")
        wait_until(lambda: late.exists() and len(set(late.read_text().split())) == 6, "catching up")
        assert json.loads(received("fields")["/0"]) == {"words": ["write", "[address]"]}
        assert deployment.client.try_url(books.site.url("/0")).page.text == "write [address]"
        request = GetPageRequest(url=books.site.url("/0"), parts={"markdown": True}, mark={})
        shown = deployment.client.calls.GetPage(request)
        assert "address" in shown.page.markdown
        assert "ada@" not in shown.page.markdown + shown.saved_copy

        books.site.routes |= {
            "/0": page("edited"),
            "/4": Reply(status=404),
            "/5": page("original5", title="Draft: withdrawn"),
            "/6": page("poison"),
        }
        books.crawl()
        assert books.texts(since=crawl.id) == {"/0": "edited", "/4": None, "/5": None}
        wait_until(lambda: received() == books.texts(), "the sink")
        assert received()["/6"] == "original6"


@pytest.mark.parametrize("setting", ["TRAWLINE_PROCESSORS", "TRAWLINE_SINKS"])
def test_a_hook_that_cannot_be_loaded_is_named(setting, serve, tmp_path):
    site = serve({"/": page("home")})
    result = run_cli({"TRAWLINE_DATA": tmp_path, setting: "absent:hook"}, "crawl", site.url())
    assert result.returncode == 2
    assert f"{setting}: cannot load absent:hook" in result.stderr


def test_a_hook_may_set_a_default_timeout_for_sockets(serve, tmp_path):
    (tmp_path / "hook.py").write_text(
        "import socket\nsocket.setdefaulttimeout(30)\ndef keep(page): return page"
    )
    site = serve({"/": page("home")})
    settings = {"TRAWLINE_DATA": tmp_path / "data", "PYTHONPATH": tmp_path}
    result = run_cli(settings | {"TRAWLINE_PROCESSORS": "hook:keep"}, "crawl", site.url())
    assert result.returncode == 0, result.stderr
    assert "1 indexed" in result.stdout
