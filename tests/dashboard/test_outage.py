from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.dashboard.relay import Relay
from tests.deployment import Deployment
from tests.site import page
from trawline.settings import Settings
from trawline_ui.launch import dashboard


@pytest.fixture
def relayed_cluster(servers, tmp_path, serve):
    """The dashboard of a cluster with one page, and the relays to its Redis and OpenSearch."""
    settings, relays = {"TRAWLINE_PARTITIONS": 1, "TRAWLINE_FRONTIER_PARTITIONS": 1}, []
    with ExitStack() as stack:
        for name in ("TRAWLINE_REDIS", "TRAWLINE_OPENSEARCH"):
            address = urlsplit(servers[name]).netloc
            relays.append(stack.enter_context(Relay(address)))
            settings[name] = servers[name].replace(address, relays[-1].address)
        cluster = stack.enter_context(Deployment(tmp_path, servers, **settings))
        cluster.crawl(serve({"/": page("high tide")}).url())
        url = stack.enter_context(dashboard(Settings(ui_listen="127.0.0.1:0"), cluster.address))
        yield url, *relays


def test_a_server_that_is_down_is_named_and_nothing_is_lost(browser, relayed_cluster):
    url, redis, opensearch = relayed_cluster
    with browser.new_context(base_url=url) as profile:
        tab = profile.new_page()
        with opensearch.cut():
            tab.goto("/?q=tide&case=1")
            expect(tab.get_by_role("alert")).to_contain_text("OpenSearch")
        tab.get_by_role("link", name="Try again").click()
        expect(tab.locator(".hit mark")).to_have_text("tide")
        expect(tab.get_by_label("Match case")).to_be_checked()

        workers = tab.locator(".figures div", has_text="Workers").locator("dd")
        with redis.cut():
            tab.get_by_role("link", name="Jobs").click()
            expect(tab.get_by_role("alert")).to_contain_text("Redis")
            tab.get_by_role("link", name="See the system's health").click()
            expect(tab.locator("tr", has_text="Redis")).to_contain_text("Failing")
            expect(workers).to_have_text("Unknown")
        expect(tab.locator("h1 .badge")).to_have_text("Healthy")
