import re
import socket
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from tests.dashboard.steps import (
    assert_fits_the_width,
    box,
    expect_result,
    expect_state,
    follow,
    press,
)
from tests.site import page, redirect
from trawline.crawl.options import OPTIONS
from trawline.crawl.reasons import Reason
from trawline.errors import InvalidField
from trawline.v1.crawl_pb2 import CrawlOptions
from trawline_ui.advice import error_in_words, remedy
from trawline_ui.forms import split_items
from trawline_ui.labels import LABELS


def login(request):
    if parse_qs(request.body) == {b"who": [b"ann"], b"password": [b"a b"]}:
        return redirect("/a", **{"Set-Cookie": "id=1"})
    return '<form method="post"><input name="who"><input name="password" type="password">'


def members_page(request):
    if "id=1" not in request.headers.get("Cookie", ""):
        return redirect("/login")
    return "<title>Tides</title><main>Slack water<aside>Buy now</aside></main>"


def test_quick_input_on_a_slow_connection_reaches_the_job(slow_tab, client, serve):
    tab, robots = slow_tab, "User-agent: *\nDisallow: /"
    site = serve({"/a": members_page, "/b": page("b"), "/login": login, "/robots.txt": robots})
    tab.goto("/crawl")
    box(tab, "Start at").fill(f"{site.url('/a')}, {site.url('/b')}")
    box(tab, "Depth").fill("0")
    press(tab, "Start crawl")
    box(tab, "Collection").press_sequentially("typed-while-waiting")
    for group in ("Which links", "Content", "Signing in"):
        tab.get_by_text(group, exact=True).click()
    tab.get_by_text(LABELS["ignore_robots"]).click()
    values = {"Sign-in page": site.url("/login"), "User": "ann", "Name of the user field": "who"}
    for label, value in (values | {"Password": "a b", "Parts to leave out": "aside"}).items():
        box(tab, label).fill(value)
    tab.get_by_text("No page", exact=True).click()
    expect_result(tab, "“Depth” must be a whole number from 1")
    box(tab, "Depth").fill("1")
    press(tab, "Start crawl")
    expect_state(tab, "Finished")
    [job] = client.jobs("typed-while-waiting")
    assert job.seeds == [site.url("/a"), site.url("/b")]
    assert (job.options.depth, job.options.render) == (1, CrawlOptions.NEVER)
    assert client.page(site.url("/a")).markdown.strip() == "Slack water"


def test_a_dead_port_is_named_plainly_and_the_form_keeps_its_values(phone, client):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        phone.goto("/crawl")
        press(phone, "Start crawl")
        expect_result(phone, "Enter the address of a page in “Start at”")
        assert_fits_the_width(phone)
        box(phone, "Start at").fill(url)
        box(phone, "Collection").fill("dead-port")
        press(phone, "Start crawl")
        expect(phone.locator(".notice")).to_contain_text("nothing is listening on that port")
    phone.go_back()
    expect(box(phone, "Start at")).to_have_value(url)
    phone.go_forward()
    follow(phone, "Change the settings")
    expect(box(phone, "Collection")).to_have_value("dead-port")
    assert "dead-port" not in [collection.name for collection in client.collections()]
    phone.go_back()
    press(phone, "Delete")
    press(phone, "Delete the job")
    expect_result(phone, "Deleted job")


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("a.org, b.org;", ["a.org", "b.org"]),
        ("a.org,b.org", ["a.org", "b.org"]),
        ("https://a.org/x,https://b.org/", ["https://a.org/x", "https://b.org/"]),
        ("https://a.org/map?at=1,2", ["https://a.org/map?at=1,2"]),
        ("*/old/*,*.pdf", ["*/old/*", "*.pdf"]),
    ],
)
def test_items_are_split_at_commas_between_them(text, items):
    assert split_items(text) == items


def test_all_advice_names_fields_and_no_flag_or_command():
    assert OPTIONS.keys() <= LABELS.keys()
    advice = [remedy(reason) for reason in Reason]
    assert [text for text in advice if re.search(r"--|`trawline|\[login\]", text)] == []


@pytest.mark.parametrize(
    ("given", "start"),
    [
        ({"user_agent": "é"}, "“User agent” must start with a letter"),
        ({"rules": {"content": "p["}}, "“The page's own content” is not valid CSS: 'p['"),
    ],
)
def test_a_field_that_the_api_refuses_is_named_by_its_label(client, given, start):
    with pytest.raises(InvalidField) as refused:
        client.submit("http://127.0.0.1/", **given)
    assert error_in_words(refused.value).startswith(start)
