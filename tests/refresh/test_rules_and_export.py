"""Rules and exports from end to end, through the command line."""

import csv
import gzip
import io
import json
import secrets

import duckdb
import pytest
from warcio import ArchiveIterator

from tests.site import Reply, Site, page

QUOTES = """<!doctype html><title>=Quotes</title><nav><a href="/">Menu</a></nav>
<main><h1>Quotes</h1><img src="/logo.png">
<div class=quote><q>Less is more</q> <b>Mies</b></div>
<div class=quote><q>Ça ira</q> <b>Ladré</b></div></main>"""
RECORDS = [{"text": "Less is more", "by": "Mies"}, {"text": "Ça ira", "by": "Ladré"}]
RULE = 'fields.quotes = { css = ".quote", fields = { text = "q", by = { xpath = ".//b" } } }'


class Quotes:
    def __init__(self, deployment, folder):
        routes = {"/": page("home", "/quotes", "/notes.txt"), "/quotes": QUOTES}
        self.site = Site(routes | {"/notes.txt": Reply("plain notes", type="text/plain")})
        self.deployment, self.file = deployment, folder / "crawl.toml"
        self.collection = f"c{secrets.token_hex(4)}"
        self.urls = set(map(self.site.url, self.site.routes))
        self.write(RULE)
        self.job = deployment.cli_json("crawl", "--file", self.file)

    def write(self, rule):
        head = f'seeds = ["{self.site.url()}"]\ncollection = "{self.collection}"\nrate = "max"'
        self.file.write_text(f'{head}\n[[rules]]\nmatch = "/quotes"\n{rule}\n')

    def export(self, format, to="-", *more):
        named = ("--format", format) if format else ()
        options = ("--collection", self.collection, *named, "-o", to, *more)
        result = self.deployment.cli("export", *options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def fields(self, **options):
        pages = self.deployment.client.pages(self.collection, **options)
        return {p.url: json.loads(p.fields_json) for p in pages if p.fields_json}


@pytest.fixture
def quotes(deployment, tmp_path):
    made = Quotes(deployment, tmp_path)
    yield made
    made.site.close()


def test_every_format(quotes, tmp_path):
    url = quotes.site.url("/quotes")
    rows = {row["url"]: row for row in map(json.loads, quotes.export(None).splitlines())}
    assert (set(rows), rows[url]["fields"]) == (quotes.urls, {"quotes": RECORDS})
    assert rows[url]["markdown"].startswith("# Quotes")
    assert ("Menu" in rows[url]["text"], "Menu" in rows[url]["markdown"]) == (True, False)
    assert rows[quotes.site.url("/notes.txt")]["markdown"].strip() == "plain notes"

    cells = {row["url"]: row for row in csv.DictReader(io.StringIO(quotes.export("csv")))}
    assert (set(cells), cells[url]["title"]) == (quotes.urls, "'=Quotes")

    quotes.export(None, tmp_path / "p.parquet")
    table = dict(duckdb.read_parquet(str(tmp_path / "p.parquet")).select("url, fields").fetchall())
    assert (set(table), json.loads(table[url])) == (quotes.urls, {"quotes": RECORDS})

    quotes.export(None, tmp_path / "p.warc.gz")
    with gzip.open(tmp_path / "p.warc.gz") as archive:
        bodies = {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in ArchiveIterator(archive, check_digests="raise")
            if record.rec_type == "response"
        }
    assert (set(bodies), bodies[url]) == (quotes.urls, QUOTES.encode())

    for format in ("sitemap-xml", "sitemap-html"):
        site_map = quotes.export(format)
        assert all(listed in site_map for listed in [*quotes.urls, quotes.site.url("/logo.png")])

    folder = tmp_path / "markdown"
    quotes.export("markdown", folder)
    assert len(list(folder.rglob("*.md"))) == 3
    quotes.site.routes["/quotes"] = Reply(status=404)
    quotes.deployment.crawl(quotes.site.url(), collection=quotes.collection)
    quotes.export("markdown", folder, "--since", quotes.job["id"])
    assert ["Mies" in path.read_text() for path in folder.rglob("*.md")] == [False, False]


def test_rules_are_tried_replayed_and_kept(quotes):
    deployment, url = quotes.deployment, quotes.site.url("/quotes")
    quotes.write('fields.authors = { css = "b", many = true }')
    authors = {"authors": ["Mies", "Ladré"]}
    tried = deployment.cli_json("try", url, "--file", quotes.file)
    assert (tried["fields"], tried["links"]) == (authors, [quotes.site.url()])
    assert "Less is more" in tried["text"]
    assert quotes.fields() == {url: {"quotes": RECORDS}}

    quotes.site.requests.clear()
    assert deployment.cli_json("replay", "--file", quotes.file)["pages"] == 3
    assert (quotes.fields(), quotes.site.requests) == ({url: authors}, [])

    again = deployment.crawl(quotes.site.url(), collection=quotes.collection)
    assert (again.job.counts.unchanged, quotes.fields()) == (3, {url: authors})

    quotes.write('fields.heading = "h1"')
    job = deployment.cli_json("crawl", "--file", quotes.file, "--force")
    assert job["changes"]["changed"] == 1
    assert quotes.fields(since=again.id) == {url: {"heading": "Quotes"}}

    quotes.write('fields.heading = "h1["')
    refused = deployment.cli("replay", "--file", quotes.file)
    assert (refused.returncode, "heading" in refused.stderr) == (2, True)
