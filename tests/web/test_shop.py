"""A shop with typed fields, structured data and files to download, from end to end."""

import csv
import gzip
import json
from secrets import token_hex
from urllib.parse import urlencode

from tests.content.test_office import sample, zipped
from tests.content.test_structured_data import PRODUCT
from tests.search.test_http import request
from tests.site import Reply
from tests.web.crawling import crawl_each
from tests.web.test_content import PDF
from trawline.crawl.written_rules import read_rules
from trawline.page.signatures import DOCX

BINARY = "application/octet-stream"
RULES = {"match": "/p/*", "fields": {"price": {"css": ".price", "type": "number"}}}


def test_fields_and_files(deployment, serve, tmp_path):
    # Reading all of this would end in an error, since the rest is not there.
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\nContent-Length: 999999\r\n\r\n"
    gzipped = {"Content-Encoding": "gzip"}
    replies = {
        "/p/pot": (f"{PRODUCT}<p class=price>1.299,50 €", "indexed"),
        "/p/cup": ("<h1>Cup</h1><p class=price>1,299", "indexed: field_type"),
        "/get?id=1": (Reply(sample("fees.xlsx"), type="application/vnd.ms-excel"), "indexed"),
        "/get?id=2": (Reply(gzip.compress(PDF), type=BINARY, headers=gzipped), "indexed"),
        "/talk.html": (Reply(sample("talk.odp")), "indexed"),
        "/locked": (Reply(sample("locked.docx"), type=DOCX), "failed: encrypted"),
        "/app.zip": (Reply(raw=head + zipped({"app": "x"}).ljust(200)), "skipped: media_type"),
    }
    site = serve({target: reply for target, (reply, _) in replies.items()})
    crawl, client = crawl_each(deployment, site, rules=read_rules(RULES)), deployment.client
    assert crawl.outcomes(site) == {"/": "indexed"} | {t: own for t, (_, own) in replies.items()}
    [row] = client.urls(crawl.id, reason="field_type")
    assert row.detail.startswith("price: '1,299' is ambiguous")

    query = urlencode({"url": site.url("/p/pot"), "collection": crawl.collection})
    pot = request(deployment, "GET", f"/v1/GetPage?{query}")[1]["page"]
    assert pot["fields"] == {"price": 1299.5}
    assert pot["structured_data"]["open_graph"]["og:title"] == "Tea pot"
    client.export(crawl.collection, "csv", path := tmp_path / "shop.csv")
    rows = {row["title"]: row for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())}
    assert (rows["Pot"]["price"], rows["Cup"]["price"]) == ("1299.5", "")
    assert json.loads(rows["Pot"]["structured_data"]) == pot["structured_data"]

    [hit] = client.search("waiting list", collection=crawl.collection).hits
    assert hit.section.url == site.url("/talk.html#slide=2")


def test_a_seed_that_is_a_document_of_no_stated_type(embedded, serve):
    site = serve({"/download": Reply(sample("report.epub"), type=BINARY)})
    crawl = embedded.crawl(site.url("/download"))
    assert crawl.outcomes(site) == {"/download": "indexed"}


def test_a_replay_counts_the_pages_whose_values_do_not_fit(embedded, serve):
    site = serve({"/p/pot": "<p class=price>$5", "/p/cup": "<p class=price>Ask"})
    collection = crawl_each(embedded, site).collection
    assert embedded.client.replay(collection, rules=read_rules(RULES)).pages_with_field_errors == 1


def test_going_back_to_earlier_rules_crawls_again(embedded, serve):
    client, seed = embedded.client, serve({"/": "<h1>Pot</h1>"}).url("/")
    collection, rules = f"rules-{token_hex(4)}", {"fields": {"name": "h1"}}
    client.crawl(seed, collection=collection, rules=rules)
    assert client.submit(seed, collection=collection, rules=rules).reused
    client.replay(collection, rules={"fields": {"other": "h1"}})
    client.crawl([seed], collection=collection, rules=rules)
    assert client.page(seed, collection).fields_json == '{"name":"Pot"}'
