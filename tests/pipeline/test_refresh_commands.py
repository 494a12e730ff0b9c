"""`refresh`, and the commands for what it changes or holds back."""

import json

from tests.deployment import run_cli
from tests.site import Reply, page


def lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_held_changes_are_listed_confirmed_dropped_and_fed(deployment, serve):
    pages = {f"/{side}{n}": page(f"{side} number {n}") for side in "ab" for n in range(5)}
    site = serve({"/": page("front", *pages), **pages})
    name = deployment.crawl(site.url()).collection
    start = lines(deployment.cli("changes", "--collection", name))
    assert {(c["op"], c["url"]) for c in start} == {("put", site.url(t)) for t in ("/", *pages)}
    assert all(
        change["markdown"].strip() == change["text"]
        for change in start
        if change["url"] != site.url()
    )

    site.routes |= dict.fromkeys(pages, Reply(status=404))
    result = deployment.cli("refresh", name, "--json")
    job = json.loads(result.stdout)
    assert (result.returncode, job["verdict"], job["changes"]["held_back"]) == (3, "incomplete", 10)
    held = lines(deployment.cli("held", job["id"], "--json"))
    assert {(h["action"], h["url"]) for h in held} == {("remove", site.url(t)) for t in pages}
    assert deployment.cli_json("confirm", job["id"], "--match", "/a*")["changes"]["held_back"] == 5
    assert deployment.cli_json("drop", job["id"])["changes"]["held_back"] == 0
    assert deployment.cli_json("delete", "--collection", name, "--match", "/b0") == {"removed": 1}

    later = lines(deployment.cli("changes", "--collection", name, "--after", start[-1]["cursor"]))
    gone = {site.url(target) for target in pages if target < "/b1"}
    assert {(c["op"], c["id"]) for c in later} == {
        ("delete", c["id"]) for c in start if c["url"] in gone
    }


def test_a_refresh_signs_in_again_from_the_callers_environment(embedded, serve, tmp_path):
    site = serve({"/": Reply(page("members"), headers={"ETag": '"1"'})})
    file = tmp_path / "crawl.toml"
    file.write_text(
        f'seeds = "{site.url()}"\nrate = "max"\ncredentials.cookies.id = "${{SESSION}}"'
    )

    def run(*command, **variables):
        return run_cli({"TRAWLINE_SERVER": embedded.address, **variables}, *command)

    assert run("crawl", "-f", file, "--header", "X-Key: k", SESSION="one").returncode == 0
    refused = run("refresh", site.host)
    assert (refused.returncode, "SESSION" in refused.stderr) == (1, True)
    assert run("refresh", site.host, "--full", SESSION="two").returncode == 0
    assert run("refresh", site.host, "--cookie", "id=three").returncode == 0
    sent = [r.headers for r in site.requests if r.target == "/"]
    assert [(h["Cookie"], h["X-Key"], h["If-None-Match"]) for h in sent] == [
        ("id=one", "k", None),
        ("id=two", "k", None),
        ("id=three", "k", '"1"'),
    ]


def test_a_crawl_that_keeps_nothing_is_no_success_and_is_not_reused(embedded, serve):
    site = serve({"/": page("hidden", head='<meta name="robots" content="noindex">')})
    for _ in range(2):
        result = embedded.cli("crawl", site.url(), "--rate", "max")
        assert (result.returncode, "No page was kept" in result.stdout) == (3, True)
    assert site.hits()["/"] == 2
    assert "incomplete" in embedded.cli("jobs", "--collection", site.host).stdout


def test_listed_seeds_do_not_lift_the_address_guard(serve, tmp_path):
    typed, listed = serve({"/": page("typed")}), serve({"/": page("listed")})
    folder = {"TRAWLINE_DATA": tmp_path, "TRAWLINE_READERS": 1}
    command = ("crawl", typed.url(), "--from", "-", "--rate", "max", "--json")
    job = json.loads(run_cli(folder, *command, input=listed.url()).stdout)
    assert (job["counts"]["indexed"], job["reasons"][0]["reason"]) == (1, "private_address")
    assert listed.most_connections == 0


def test_a_command_names_a_failing_sink_before_it_ends(serve, tmp_path):
    folder = {"TRAWLINE_DATA": tmp_path, "TRAWLINE_READERS": 1, "TRAWLINE_SINKS": "math:sqrt"}
    result = run_cli(folder, "crawl", serve({"/": page("quince")}).url(), "--rate", "max")
    assert "the sink math:sqrt is behind" in result.stderr
