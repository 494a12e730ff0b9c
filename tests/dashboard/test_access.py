import http.client
from contextlib import closing

import pytest
import trustme
from playwright.sync_api import expect

from tests.dashboard.running import trawline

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


def test_only_the_health_check_answers_without_the_password(locked):
    assert status(locked, "/_stcore/health") == 200
    assert status(locked, "/jobs") == status(locked, "/_stcore/host-config") == 401
    assert status(locked, "/_stcore/stream", **WEBSOCKET) == 403


def test_other_hosts_and_origins_are_refused(up):
    assert status(up, "/", Host="localhost:1") == 200
    assert status(up, "/", Host="rebound.test") == 403
    assert status(up, "/_stcore/stream", Origin=up.url, **WEBSOCKET) == 101
    assert status(up, "/_stcore/stream", Origin="http://127.0.0.1:1", **WEBSOCKET) == 403
