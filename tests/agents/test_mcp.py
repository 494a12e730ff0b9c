"""The MCP server, through the SDK's client."""

import re
import subprocess

import pytest

from tests.agents.talking import over_http, over_streams
from tests.deployment import TRAWLINE, environment
from tests.keys.calls import ORIGIN, send
from tests.site import Site, page, redirect

STEPS = [f"step{n}" for n in range(150)]
GUIDE = f"""<!doctype html><title>Lamp guide</title><main>
<h1 id=top>Lamp guide</h1><p>All about wicks, and <a href=/old>oil</a>.</p>
<h2 id=care>Care</h2>
<h3 id=trim>Trimming</h3><p>Trim the wick with scissors.</p>
<h3 id=rengöring>Cleaning</h3>{"".join(f"<p>Polish the glass in {s}.</p>" for s in STEPS)}
<h2 id=storage>Storage</h2><p>Keep it in a cupboard.</p>
<h2>Repairs</h2><p>Solder the tank.</p></main>"""
APP = """<main><h2 id=store><a href="#/?id=store">Store</a></h2><p>In a cupboard
<h2 id=burn><a href="#/?id=burn">Burn</a></h2><p>Paraffin"""
PING = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
AS_JSON = {"Content_Type": "application/json", "Accept": "application/json"}


@pytest.fixture(scope="module")
def site():
    oil = page("Paraffin burns well", title="Oil")
    site = Site({"/guide": GUIDE, "/old": redirect("/oil", 301), "/oil": oil, "/app": APP})
    yield site
    site.close()


@pytest.fixture(scope="module")
def lamps(deployment, site):
    return deployment.crawl(site.url("/guide"), site.url("/app"), render="never").collection


@pytest.fixture(scope="module")
def agent(deployment, lamps):
    with over_http(deployment.http) as agent:
        yield agent


def read_to_the_end(agent, budgets, **arguments):
    texts, cursor = [], ""
    for budget in budgets:
        texts.append(agent.call("read_page", max_characters=budget, cursor=cursor, **arguments))
        assert len(texts[-1]) <= budget
        if not (more := re.search(r'cursor="(.*)"', texts[-1])):
            return texts
        cursor = more[1]
    raise AssertionError("the page does not end")


def test_by_default_an_agent_can_only_read(agent, site):
    tools = agent.tools()
    assert list(tools) == ["search", "read_page", "list_collections"]
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert tools["search"].input_schema["required"] == ["query"]
    assert "Unknown tool" in agent.error("crawl", url=site.url())


def test_a_search_leads_to_a_section(agent, lamps, site):
    assert f"- {lamps} (3 pages)" in agent.call("list_collections")
    found = agent.call("search", query="scisors", collection=lamps)
    assert "corrected query 'scissors'" in found
    assert f"Lamp guide > Care > Trimming\n{site.url('/guide#trim')}\n> Trim the wick" in found
    text = agent.call("read_page", url=site.url("/guide#trim"))
    assert "### Trimming\n\nTrim the wick with scissors." in text
    assert "Polish" not in text


@pytest.mark.parametrize(
    ("target", "section", "expected"),
    [
        ("/guide#care", "", {"scissors", "Polish"}),
        ("/guide#reng%C3%B6ring", "", {"Polish"}),
        ("/guide", "repairs", {"Solder"}),
        ("/guide", "## Repairs", {"Solder"}),
        ("/guide", "#storage", {"cupboard"}),
        ("/app#/?id=burn", "", {"Paraffin"}),
        ("/guide", "Care > Trimming", {"scissors"}),
        ("/guide#top", "", {"scissors", "Polish", "cupboard", "Solder"}),
        ("/guide#gone", "", {"scissors", "Polish", "cupboard", "Solder", "whole page"}),
        ("/old", "", {"Paraffin"}),
    ],
)
def test_a_section_comes_with_its_subsections(agent, site, target, section, expected):
    text = agent.call("read_page", url=site.url(target), section=section)
    words = ("scissors", "Polish", "cupboard", "Solder", "Paraffin", "whole page")
    assert {word for word in words if word in text} == expected


def test_a_long_page_is_read_whole_within_any_budget(agent, site):
    url = site.url("/guide")
    steady = read_to_the_end(agent, [1000] * 40, url=url)
    assert len(steady) > 1
    assert re.findall(r"step\d+", "".join(steady)) == STEPS
    changing = "".join(read_to_the_end(agent, [2500, 2500, 500, 900, *[3000] * 9], url=url))
    assert set(re.findall(r"step\d+", changing)) == set(STEPS)
    assert "Solder" in changing


def test_reading_can_start_at_a_name(agent, site):
    for asked in (
        {"url": site.url("/guide#step140")},
        {"url": site.url("/guide"), "find": "STEP140"},
    ):
        text = agent.call("read_page", max_characters=1000, **asked)
        assert "step140." in text
        assert "step1." not in text
    assert "not there" in agent.error("read_page", url=site.url("/guide#storage"), find="step140")


def test_an_outline_has_headings_and_no_text(agent, site):
    outline = agent.call("read_page", url=site.url("/guide"), outline=True)
    assert "\n  - Care\n    - Trimming #trim (" in outline
    assert "scissors" not in outline


def test_errors_say_what_to_do(agent, lamps, site):
    url = site.url("/guide")
    assert "The collections are" in agent.error("search", query="wick", collection="no-such")
    assert "No page matches" in agent.call("search", query="qqqqzzzz", collection=lamps)
    assert "Use search" in agent.error("read_page", url=site.url("/never"))
    assert "outline=true" in agent.error("read_page", url=url, section="Prices")
    assert "not one that" in agent.error("read_page", url=url, cursor="2")
    assert "without a cursor" in agent.error("read_page", url=url, cursor="1-0-900-00000000")
    assert not site.hits()["/never"]


def test_a_key_only_searches_its_own_collections(deployment, lamps, site):
    other = deployment.crawl(site.url("/oil")).collection
    key = deployment.client.create_key(other, ORIGIN).key
    for address in (deployment.http, deployment.search_port):
        with over_http(address, key, mode="legacy") as agent:
            assert list(agent.tools()) == ["search", "list_collections"]
            assert agent.call("list_collections").splitlines()[1:] == [f"- {other}"]
            assert "1 to 1 of 1" in agent.call("search", query="paraffin wick")
            assert "may not search" in agent.error("search", query="wick", collection=lamps)
            assert "Unknown tool" in agent.error("read_page", url=site.url("/guide"))
    foreign = send(
        deployment.http, "POST", "/mcp", PING, key, Origin="https://else.test", **AS_JSON
    )
    deployment.client.revoke_key(key)
    revoked = send(deployment.http, "POST", "/mcp", PING, key, **AS_JSON)
    assert (foreign.status, revoked.status) == (403, 401)


def test_the_apis_access_rules_apply(embedded):
    def status(address=embedded.http, **headers):
        return send(address, "POST", "/mcp", PING, **AS_JSON, **headers).status

    assert status() == 200
    assert status(Host="rebound.test") == 403
    assert status(Origin="https://else.test") == 403
    assert status(X_Forwarded_For="192.0.2.1") == 403
    assert status(embedded.search_port) == 401


def test_with_no_server_an_agent_may_crawl_only_what_the_guard_allows(tmp_path, site, serve):
    private = serve({"/": page("secret")}, address="127.0.0.2")
    settings = {"TRAWLINE_DATA": tmp_path, "TRAWLINE_READERS": 1}
    with over_streams(
        settings | {"TRAWLINE_ALLOW_NETWORKS": "127.0.0.1"}, "--allow-crawl"
    ) as agent:
        assert not agent.tools()["crawl"].annotations.read_only_hint
        assert "Nothing has been crawled" in agent.call("search", query="paraffin")
        assert "not a public address" in agent.error("crawl", url=private.url(), wait_seconds=50)
        job_id = agent.call("crawl", url=site.url("/oil"), wait_seconds=0).split()[1]
        report = agent.call("crawl_status", job_id=job_id, wait_seconds=50)
        assert "(finished): 1 page in the collection agent-127.0.0.1" in report
        assert site.url("/oil") in agent.call("search", query="paraffin")
    assert not private.requests


def test_serves_http_by_itself_behind_the_token(tmp_path):
    settings = environment(TRAWLINE_DATA=tmp_path, TRAWLINE_TOKEN="sesame")
    command = [TRAWLINE, "mcp", "--http", "127.0.0.1:0"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split("/")[2]
            assert send(address, "POST", "/mcp", PING, **AS_JSON).status == 401
            assert send(address, "GET", "/v1/ListJobs", key="sesame").status == 404
            with over_http(address, "sesame") as agent:
                assert "Nothing has been crawled" in agent.call("list_collections")
        finally:
            server.terminate()
    assert server.returncode == 0
