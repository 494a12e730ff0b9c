import http.client
from contextlib import closing

import pytest
import trustme
from playwright.sync_api import expect
from websockets import ConnectionClosed
from websockets.sync.client import connect

from deploy.stack import ports
from tests.dashboard.running import trawline
from trawline.settings import Settings
from trawline_ui.launch import dashboard

PASSWORD = "pässword & more"
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """The API has a token, and a certificate from an unknown issuer for another name."""
    folder = tmp_path_factory.mktemp("locked")
    certificate = trustme.CA().issue_cert("trawline.test")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    with trawline(
        "up",
        folder,
        TRAWLINE_UI_PASSWORD=PASSWORD,
        TRAWLINE_TOKEN="token",
        TRAWLINE_TLS_CERT=folder / "cert.pem",
        TRAWLINE_TLS_KEY=folder / "key.pem",
    ) as running:
        yield running


def status(running, path, **headers):
    with closing(http.client.HTTPConnection(running.url.removeprefix("http://"))) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def sign_in(tab, password):
    tab.get_by_label("Password").fill(password)
    tab.get_by_role("button", name="Sign in").click()


def test_the_password_opens_the_dashboard(browser, locked, serve):
    with browser.new_context(base_url=locked.url) as profile:
        tab = profile.new_page()
        tab.goto("/?q=tide")
        sign_in(tab, "guess")
        expect(tab.get_by_role("alert")).to_have_text("That is not the password.")
        sign_in(tab, PASSWORD)
        expect(tab.get_by_text("Nothing to search yet")).to_be_visible()
        expect(tab.get_by_label("Search", exact=True)).to_have_value("tide")

        site = serve()
        tab.goto("/crawl")
        tab.get_by_label("Start at").fill(site.url())
        tab.get_by_role("button", name="Start crawl").click()
        expect(tab.get_by_role("alert")).to_contain_text("TRAWLINE_ALLOW_NETWORKS")
        assert site.requests == []


def test_a_restart_or_signing_out_asks_for_the_password_again(browser, up):
    settings = Settings(ui_listen=f"127.0.0.1:{ports.spare()}", ui_password=PASSWORD)
    with browser.new_context() as profile:
        tab = profile.new_page()
        with dashboard(settings, up.printed("gRPC API")) as url:
            tab.goto(f"{url}/?q=tide")
            sign_in(tab, PASSWORD)
            expect(tab.get_by_label("Search", exact=True)).to_have_value("tide")
        expect(tab.get_by_text("may be out of date")).to_be_visible()
        with dashboard(settings, up.printed("gRPC API")):
            sign_in(tab, PASSWORD)
            expect(tab.get_by_label("Search", exact=True)).to_have_value("tide")
            ticket = {"Cookie": "; ".join(f"{c['name']}={c['value']}" for c in profile.cookies())}
            with connect(
                f"ws://{settings.ui_listen}/_stcore/stream", additional_headers=ticket, proxy=None
            ) as left_open:
                tab.get_by_role("button", name="Sign out").click()
                expect(tab.get_by_label("Password")).to_be_visible()
                left_open.send(b"")
                with pytest.raises(ConnectionClosed):
                    left_open.recv(timeout=30)
            assert profile.request.get(url, headers=ticket).status == 401


def test_the_reference_page_sends_the_token(browser, locked):
    with browser.new_context(ignore_https_errors=True) as profile:
        tab = profile.new_page()
        tab.goto(locked.printed("HTTP API"))
        search = tab.locator("details", has=tab.get_by_text("/v1/Search", exact=True))
        search.locator("summary").click()
        search.get_by_label("query").fill("tide")
        search.get_by_label("facets").select_option("true")
        search.get_by_role("button").click()
        expect(search.get_by_role("status")).to_contain_text("401")
        tab.get_by_label("Token", exact=True).fill("token")
        search.get_by_role("button").click()
        expect(search.get_by_role("status")).to_contain_text("?query=tide&facets=true 200 OK")
        expect(search.get_by_role("status")).to_contain_text('"hits": []')


def test_only_the_health_check_answers_without_the_password(locked):
    assert status(locked, "/_stcore/health") == 200
    assert status(locked, "/jobs") == status(locked, "/_stcore/host-config") == 401
    assert status(locked, "/_stcore/stream", **WEBSOCKET) == 403


def test_other_hosts_and_origins_are_refused(up):
    assert status(up, "/", Host="localhost:1") == 200
    assert status(up, "/", Host="rebound.test") == 403
    assert status(up, "/_stcore/stream", Origin=up.url, **WEBSOCKET) == 101
    assert status(up, "/_stcore/stream", Origin="http://127.0.0.1:1", **WEBSOCKET) == 403
