"""Exports, changes and a page's parts over HTTP."""

import io
import json
import socket
import threading
import zipfile
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead
from types import SimpleNamespace
from urllib.parse import quote

import pyarrow.parquet as parquet
import pytest

from tests import site as sites
from tests.deployment import wait_until
from tests.export.pages import failing_after, many_pages, page, removed
from trawline.errors import Unavailable
from trawline.export.download import download
from trawline.export.formats import FORMATS
from trawline.settings import Settings
from trawline.v1.api_pb2 import ExportResponse
from trawline_api.transport.access import Access
from trawline_api.transport.http_server import serve_http


def get(address, target, **headers):
    with closing(HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", target, headers=headers)
        response = connection.getresponse()
        return SimpleNamespace(
            status=response.status, headers=response.headers, body=response.read()
        )


@pytest.fixture(scope="module")
def crawled(deployment):
    site = sites.Site(
        {"/": sites.page("ebb", "/a", title="Tides"), "/a": "<h1 id=f>Flood</h1><p>up"}
    )
    with closing(site):
        return deployment.crawl(site.url()).collection, site


def test_a_download_is_the_export_of_its_format(deployment, crawled, tmp_path):
    collection, _ = crawled
    for format in sorted(FORMATS.keys() - {"warc", "markdown"}):
        reply = get(deployment.http, f"/v1/Export?collection={collection}&format={format}")
        name = reply.headers.get_filename()
        assert name == FORMATS[format].download_name.format(collection)
        deployment.client.export(collection, format, str(tmp_path / name))
        assert reply.body == (tmp_path / name).read_bytes(), format
    folder = tmp_path / "folder"
    deployment.client.export(collection, "markdown", str(folder))
    reply = get(deployment.http, f"/v1/Export?collection={collection}&format=markdown")
    with zipfile.ZipFile(io.BytesIO(reply.body)) as archive:
        files = {folder / name: archive.read(name) for name in archive.namelist()}
    assert files == {path: path.read_bytes() for path in folder.rglob("*.md")} != {}
    reply = get(deployment.http, f"/v1/Export?collection={collection}&format=warc")
    assert reply.body.count(b"WARC-Type: response") == 2


def test_changes_come_as_lines_from_a_cursor(deployment, crawled):
    for chunks in ("true", "false"):
        target = f"/v1/ListChanges?collection={crawled[0]}&chunks={chunks}"
        first, last = map(json.loads, get(deployment.http, target).body.splitlines())
        assert {first["markdown"].strip(), last["markdown"].strip()} == {"ebb", "# Flood\n\nup"}
        assert json.loads(get(deployment.http, f"{target}&after={first['cursor']}").body) == last
        assert get(deployment.http, f"{target}&after={last['cursor']}").body == b""


def test_a_page_comes_with_its_markdown_or_the_parts_that_are_asked_for(deployment, crawled):
    collection, site = crawled

    def fetched(query):
        target = f"/v1/GetPage?collection={collection}&url={quote(site.url('/a'))}{query}"
        return json.loads(get(deployment.http, target).body)

    for query in ("", "&parts.markdown=true", "&parts.markdown=&mark.query="):
        assert fetched(query)["page"]["markdown"] == "# Flood\n\nup\n"
    [chunk] = fetched("&parts.chunks=true&parts.chunk_size=100")["page"]["chunks"]
    assert (chunk["url"], chunk["headings"]) == (site.url("/a#f"), ["Flood"])
    assert "did you mean markdown" in fetched("&parts.markdwon=true")["error"]
    assert "from 100 to" in fetched("&parts.chunks=true&parts.chunk_size=1")["error"]


def test_a_download_is_refused_as_any_other_call_is(deployment, crawled):
    key = deployment.client.create_key([crawled[0]], ["https://site.test"])
    for call in ("Export", "ListChanges"):
        target = f"/v1/{call}?collection={crawled[0]}"
        for address in (deployment.http, deployment.search_port):
            assert get(address, target, Authorization=f"Bearer {key.key}").status == 403
            assert get(address, target, Authorization="Bearer wrong").status == 401
        assert get(deployment.search_port, target).status == 401
        assert get(deployment.http, target, Origin="https://site.test").status == 403
        assert get(deployment.http, target + "x").status == 404
        assert get(deployment.http, target + "&chunk_size=500").status == 400
    deployment.client.revoke_key(key.key)
    assert b"the formats are" in get(deployment.http, "/v1/Export?format=pdf").body


@pytest.fixture
def served():
    """The HTTP server, in front of whatever pages a test gives it."""
    settings = Settings.from_environment({"TRAWLINE_HTTP_LISTEN": "127.0.0.1:0"})
    calls = SimpleNamespace(Export=lambda _: (ExportResponse(pages=[p]) for p in calls.pages()))
    with serve_http(settings, Access(SimpleNamespace(settings=settings), calls)) as url:
        calls.address = url.removeprefix("http://")
        yield calls


def get_by_http_1_0(address):
    with socket.create_connection(tuple(address.split(":"))) as connection:
        connection.sendall(b"GET /v1/Export HTTP/1.0\r\nHost: localhost\r\n\r\n")
        with connection.makefile("rb") as reply:
            return reply.read().split(b"\r\n\r\n", 1)


def test_a_failure_midway_is_never_a_whole_response(served):
    served.pages = lambda: failing_after(30, 10_000)
    with pytest.raises((IncompleteRead, ConnectionResetError)):
        get(served.address, "/v1/Export")
    assert get_by_http_1_0(served.address)[0].startswith(b"HTTP/1.0 503")
    served.pages = lambda: failing_after(1)
    assert get(served.address, "/v1/Export").status == 503
    served.pages = lambda: many_pages(30, 10_000)
    head, body = get_by_http_1_0(served.address)
    assert b"Content-Length: %d\r\n" % len(body) in head
    assert body == get(served.address, "/v1/Export").body


def test_an_export_stops_when_its_reader_leaves(served):
    stopped = threading.Event()

    def endless():
        try:
            yield from many_pages(10**9, 10_000)
        finally:
            stopped.set()

    served.pages = endless
    with closing(HTTPConnection(served.address, timeout=60)) as connection:
        connection.request("GET", "/v1/Export")
        with connection.getresponse() as response:
            assert response.read(100)
    wait_until(stopped.is_set, "the export to stop")


def test_an_archive_that_breaks_off_cannot_be_opened():
    received = io.BytesIO()
    with pytest.raises(Unavailable):
        received.writelines(download(lambda _: failing_after(40, 10_000), "markdown").blocks)
    assert received.tell()
    assert not zipfile.is_zipfile(received)


def downloaded(pages, format):
    file = download(lambda _: iter(pages), format)
    return file.name, io.BytesIO(b"".join(file.blocks))


def test_an_archive_lists_removed_pages_and_holds_the_site_maps_of_several_hosts():
    pages = [removed("https://example.com/old"), page(), page("https://other.test/")]
    with zipfile.ZipFile(downloaded(pages, "markdown")[1]) as archive:
        assert archive.read("removed.txt").startswith(b"example.com/old-")
    name, file = downloaded(pages, "sitemap")
    with zipfile.ZipFile(file) as archive:
        assert archive.namelist() == ["sitemap-other.test.xml", "sitemap.xml"]
    assert name == "docs-sitemaps.zip"


def test_a_download_has_a_safe_name_and_may_be_empty():
    assert downloaded([page(collection='../a"\r\nb é')], "csv")[0] == "a-b.csv"
    name, file = downloaded([], "parquet")
    assert (name, parquet.read_table(file).num_rows) == ("pages.parquet", 0)
