"""The search port behind nginx, in front of an API that has no token."""

import gzip
import re

import pytest

from tests.deploy.nginx import nginx
from tests.deploy.tools import ROOT
from tests.keys.calls import ORIGIN, search, send
from trawline.errors import TrawlineError
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline_api.transport.access import Access, Caller
from trawline_cli.wiring import handlers_for

# Beside the documented block is a careless one: it lets `..` through, and hides the browser.
CARELESS = """
location /careless {{
    proxy_pass http://{upstream}/;
    proxy_set_header Origin ""; proxy_set_header Sec-Fetch-Site "";
}}
"""


@pytest.fixture(scope="module")
def proxy(embedded, tmp_path_factory):
    [block] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/search-box.md").read_text(), re.S)
    documented = block.replace("127.0.0.1:8051", embedded.search_port)
    assert embedded.search_port in documented
    directives = documented + CARELESS.format(upstream=embedded.search_port)
    with nginx(tmp_path_factory.mktemp("nginx"), directives) as address:
        yield address


@pytest.mark.parametrize("prefix", ["/trawline/", "/careless"])
def test_a_proxy_exposes_only_the_script_and_searches_with_a_key(
    embedded, collections_in, proxy, prefix
):
    key = embedded.client.create_key(collections_in(embedded).birds, ORIGIN).key
    assert send(proxy, "GET", f"{prefix}search.js").status == 200
    assert send(proxy, "GET", f"{prefix}v1/Search?query=heron", key=key).json()["total"] == 3
    assert send(proxy, "GET", f"{prefix}v1/Search?query=heron").status == 401
    others = ["", "docs", "openapi.json", "metrics", "v1/ListCollections", "v1/ListKeys"]
    for step in ("", "/", "../", "%2e%2e/", "..%2f", "v1/Search/../../", "search.js/../"):
        for path in others:
            for token in ("", key):
                answer = send(proxy, "GET", prefix + step + path, key=token)
                assert answer.status in (400, 401, 403, 404), (step, path)


def test_one_visitor_behind_the_proxy_cannot_pose_as_many(embedded, collections_in, proxy):
    key = embedded.client.create_key(collections_in(embedded).birds, ORIGIN, rate=0.3).key
    target = "/trawline/v1/Search?query=heron"
    claims = [send(proxy, "GET", target, key=key, X_Forwarded_For=f"8.8.8.{n}") for n in range(2)]
    assert [answer.status for answer in claims] == [200, 429]
    another = {"X_Forwarded_For": "8.8.4.4"}
    assert search(embedded.search_port, key, another, query="heron").status == 200


def test_the_whole_api_refuses_a_proxy_while_it_has_no_token(embedded):
    assert send(embedded.http, "GET", "/v1/ListJobs", X_Forwarded_For="8.8.8.8").status == 403


def test_malformed_requests_get_400_and_stay_out_of_the_log(embedded, collections_in):
    key, logged = (
        embedded.client.create_key(collections_in(embedded).birds, ORIGIN).key,
        embedded.log(),
    )
    for body, headers in (
        (b"not gzip", {"Content_Encoding": "gzip"}),
        (gzip.compress(b" " * 5_000_000), {"Content_Encoding": "gzip"}),
        (b"zz\r\n", {"Transfer_Encoding": "chunked"}),
        (b"[" * 8000, {}),
        (b"{}", {"Cookie": "x" * 9000}),
    ):
        assert send(embedded.search_port, "POST", "/v1/Search", body, key, **headers).status == 400
    assert "Traceback" not in embedded.log().removeprefix(logged)


def test_an_outage_is_not_described_to_the_holder_of_a_key(tmp_path, caplog):
    stores = Stores(Settings(data=str(tmp_path)))
    stores.state.check()
    stores.close()
    for path in (tmp_path / "state").iterdir():
        path.write_bytes(b"damaged" * 1000)
    stores = Stores(stores.settings)
    caller = Caller([f"Bearer tlk_{'0' * 12}_{'0' * 32}"], "127.0.0.1", [], [])
    with pytest.raises(TrawlineError) as error:
        Access(stores, handlers_for(stores)).key_of(caller)
    assert (str(tmp_path) in str(error.value), str(tmp_path) in caplog.text) == (False, True)


def test_the_script_is_small_and_cacheable(embedded):
    foreign = {"Host": "search.site.test", "Sec_Fetch_Site": "cross-site"}
    plain = send(embedded.http, "GET", "/search.js", **foreign)
    packed = send(embedded.search_port, "GET", "/search.js", Accept_Encoding="gzip")
    assert gzip.decompress(packed.data) == plain.data
    assert len(packed.data) < 15_000
    assert "max-age" in plain.headers["Cache-Control"]
    again = send(embedded.http, "GET", "/search.js", If_None_Match=plain.headers["ETag"])
    assert again.status == 304
