import csv
import gzip
import json
import os
import random
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

import duckdb
import pytest
import turbohtml
import yaml
from markdown_it import MarkdownIt
from warcio.archiveiterator import ArchiveIterator

from tests.export.pages import FORMATS, many_pages, page, removed, write
from trawline.errors import InvalidInput
from trawline.export import export
from trawline.v1.api_pb2 import PageParts
from trawline.v1.crawl_pb2 import Header

GONE = "https://example.com/gone"
HOSTILE = '"\n---\n<script>alert(1)</script> ![](http://a.test/x) \x00\x85\u2028\x7f 😀: &'
SITEMAP = {"": "http://www.sitemaps.org/schemas/sitemap/0.9", "t": "urn:trawline:sitemap:1"}


@pytest.mark.parametrize(
    ("format", "parts"),
    [
        ("jsonl", PageParts(markdown=True)),
        ("csv", PageParts()),
        ("parquet", PageParts(markdown=True)),
        ("markdown", PageParts(markdown=True)),
        ("warc", PageParts(raw=True)),
        ("sitemap", PageParts(links=True)),
        ("sitemap-html", PageParts(links=True)),
    ],
)
def test_asks_once_for_the_parts_it_needs_and_writes_an_empty_collection(tmp_path, format, parts):
    asked = []
    assert export(lambda p: asked.append(p) or iter([]), format, str(tmp_path / "out")) == 0
    assert asked == [parts]
    assert (tmp_path / "out").exists()


def test_jsonl(tmp_path):
    pages = [page(text=HOSTILE, fields_json='{"tags":\n["a"]}'), removed(GONE)]
    assert write(pages, "jsonl", tmp_path / "out.gz") == 2
    lines = gzip.decompress((tmp_path / "out.gz").read_bytes()).decode().splitlines()
    kept, gone = map(json.loads, lines)
    assert (kept["title"], kept["text"], kept["markdown"]) == ("Café", HOSTILE, "# Hello")
    assert kept["fields"] == {"tags": ["a"]}
    assert kept["fetch_time"] == "2027-01-15T08:00:00.500Z"
    assert (gone["url"], gone["removed"], gone["fields"]) == (GONE, True, {})


def csv_rows(pages, path):
    write(pages, "csv", path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_csv_holds_no_formula(tmp_path, title):
    (row,) = csv_rows([page(title=title, text='a,"b"\nc')], tmp_path / "out.csv")
    assert (row["title"], row["text"], row["truncated"]) == (f"'{title}", 'a,"b"\nc', "")


def test_csv_cuts_cells_that_a_spreadsheet_cannot_hold_and_says_so(tmp_path):
    long, gone = csv_rows([page(text="a" + "😀" * 40_000), removed(GONE)], tmp_path / "out.csv")
    assert long["text"] == "a" + "😀" * 15_999
    assert (long["truncated"], long["removed"], gone["removed"]) == ("text", "false", "true")


def test_duckdb_reads_parquet(tmp_path):
    first = page(text=HOSTILE, fields_json='{"price": "3"}', headings=["A", "B"])
    path = tmp_path / "out.parquet"
    assert write([first, removed(GONE), *many_pages(30, 100_000)], "parquet", path) == 32
    table = duckdb.read_parquet(str(path))
    rows = table.select("text, fields->>'price', headings, removed, epoch(fetch_time)").fetchall()
    assert len(rows) == 32
    assert rows[:2] == [
        (HOSTILE, "3", ["A", "B"], False, 1_800_000_000.5),
        ("", None, [], True, None),
    ]


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_warc(tmp_path, name):
    sent = {
        "Content-Encoding": "br",
        "Content-Length": "3",
        "ETag": "a\r\nX: y",
        "Link": "é",
        "a b": "",
    }
    body = bytes(range(256)) + b"\r\n\r\nWARC/1.1\r\n"
    headers = [Header(name=name, value=value) for name, value in sent.items()]
    path = tmp_path / name
    assert (
        write([page(body=body, headers=headers), page(body=b""), removed(GONE)], "warc", path) == 3
    )
    check = [sys.executable, "-m", "warcio.cli", "check", "-v", path]
    assert subprocess.check_output(check, text=True).count("digest pass") == 4
    assert path.read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")
    with path.open("rb") as file:
        _, full, empty, gone = [(r, r.content_stream().read()) for r in ArchiveIterator(file)]
    assert (full[1], empty[1], gone[1]) == (body, b"", b"removed: true\r\n")
    http = full[0].http_headers
    assert (http.get_statuscode(), http["Content-Type"], http["X"]) == ("200", "text/html", None)
    assert http["Content-Length"] == str(len(body))
    assert full[0].rec_headers["WARC-Date"] == "2027-01-15T08:00:00.500Z"


def test_sitemap_xml(tmp_path):
    pages = [
        page(
            "https://a.test/?a=1&b=|", links=["https://a.test/<\x01"], assets=["https://a.test/i"]
        ),
        removed(GONE),
    ]
    assert write(pages, "sitemap-xml", tmp_path / "map.xml") == 1
    (url,) = ElementTree.parse(tmp_path / "map.xml").findall("url", SITEMAP)
    assert [url.findtext(name, None, SITEMAP) for name in ("loc", "t:link", "t:asset")] == [
        "https://a.test/?a=1&b=%7C",
        "https://a.test/%3C%01",
        "https://a.test/i",
    ]
    changed = datetime.fromisoformat(url.findtext("lastmod", None, SITEMAP))
    assert changed == datetime.fromtimestamp(1_700_000_000, UTC)


@pytest.mark.parametrize(
    ("count", "size", "split"), [(50_001, 0, [50_000, 1]), (51, 10**6, [49, 2])]
)
def test_a_large_sitemap_becomes_an_index_and_parts(tmp_path, count, size, split):
    assert write(many_pages(count, size), "sitemap", tmp_path / "map.xml") == count
    index = ElementTree.parse(tmp_path / "map.xml").findall("sitemap/loc", SITEMAP)
    assert [loc.text for loc in index] == [f"https://example.com/map-{n}.xml" for n in (1, 2)]
    parts = [ElementTree.parse(tmp_path / f"map-{n}.xml") for n in (1, 2)]
    assert [len(part.findall("url", SITEMAP)) for part in parts] == split


def test_each_host_gets_a_sitemap_of_its_own(tmp_path, capsys):
    urls = ["https://b.test/", "https://a.test/1", "http://b.test:81/", "https://a.test/2"]
    assert write(map(page, urls), "sitemap", tmp_path / "map.xml") == 4
    assert {
        path.name: [loc.text for loc in ElementTree.parse(path).findall("url/loc", SITEMAP)]
        for path in tmp_path.iterdir()
    } == {"map.xml": urls[1::2], "map-b.test.xml": urls[:1], "map-http_b.test_81.xml": urls[2:3]}
    with pytest.raises(InvalidInput, match="one host"):
        write(map(page, urls), "sitemap", "-")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("format", ["jsonl", "csv", "sitemap-xml", "sitemap-html"])
def test_no_control_code_reaches_standard_output(format, capsys):
    codes = "a\x1b]0;x\x07\x9b2J\x7f"
    texts = dict.fromkeys(("title", "description", "text", "markdown"), codes)
    write([page(**texts, links=[codes], fields_json=json.dumps({"a": codes}))], format, "-")
    shown = capsys.readouterr().out
    assert "example.com" in shown
    assert not set(shown) & set("\x1b\x07\x9b\x7f")
    assert format != "jsonl" or json.loads(shown)["title"] == codes


@pytest.mark.parametrize("format", ["warc", "parquet"])
def test_raw_bytes_are_not_written_to_a_terminal(format, monkeypatch):
    main, other = os.openpty()
    with os.fdopen(main), os.fdopen(other, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", terminal)
        for to in ("-", os.ttyname(other)):
            with pytest.raises(InvalidInput, match="terminal"):
                write([page()], format, to)


def test_sitemap_html_lists_links_and_assets_as_text_and_links_only(tmp_path):
    links = ['https://a.test/"><img src=x>', "javascript:alert(1)"]
    hostile = page(title=HOSTILE, links=links, assets=["https://a.test/app.js"])
    write([hostile], "sitemap-html", tmp_path / "map.html")
    document = turbohtml.parse((tmp_path / "map.html").read_bytes())
    assert [item.text for item in document.select("li")] == [*links, *hostile.assets]
    targets = [link.attr("href") for link in document.select("[href]")]
    assert targets == [hostile.url, links[0], *hostile.assets]
    assert not document.select("script, img, link, [src]")


def test_markdown_front_matter_stays_text(tmp_path):
    fields = {HOSTILE: [{"a": HOSTILE}, None]}
    write([page(title=HOSTILE, fields_json=json.dumps(fields))], "markdown", tmp_path)
    (path,) = tmp_path.glob("example.com/docs/intro-*.md")
    _, front, body = re.split(r"(?m)^---$", path.read_text("utf-8"))
    assert (yaml.safe_load(front)["title"], yaml.safe_load(front)["fields"]) == (HOSTILE, fields)
    assert body == "\n\n# Hello\n"
    assert not turbohtml.parse(MarkdownIt().render(front)).select("script, img")


def test_markdown_names_are_distinct_and_safe_everywhere(tmp_path):
    rng = random.Random(6)
    bits = ["a", "A", "a.md", "con", "NUL.txt", "com%C2%B9", "..", "%2e%2e%2f", "%5C", "%00", "%0A"]
    bits += [*":*?é///", "a.", "e%CC%81"]
    bits += ["x" * 300, "%E6%97%A5" * 99]
    hosts = ["http://a.test", "https://a.test", "http://[::1]:80", "http://aux.test", "http://.."]
    urls = {
        f"{rng.choice(hosts)}/{''.join(rng.choices(bits, k=rng.randrange(9)))}" for _ in range(900)
    }
    write(map(page, urls), "markdown", tmp_path / "out")
    names = [path.relative_to(tmp_path / "out") for path in tmp_path.rglob("*") if path.is_file()]
    assert len({str(name).casefold() for name in names}) == len(urls)
    assert max(len(str(name)) for name in names) < 180
    for part in {part for name in names for part in name.parts}:
        assert re.fullmatch(r"\w[\w.-]*(?<!\.)", part)
        assert not PureWindowsPath(part).is_reserved()


def test_markdown_changes_update_a_folder(tmp_path):
    old = "https://example.com/old/page"
    write([page(), page(old), page("https://example.com/same")], "markdown", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert write([page(markdown="New"), removed(old), removed(GONE)], "markdown", tmp_path) == 3
    names = {re.sub(r"-\w{12}", "", path.name) for path in tmp_path.rglob("*")}
    assert names == {"notes.txt", "example.com", "docs", "intro.md", "same.md"}
    assert next(tmp_path.rglob("intro-*")).read_text("utf-8").endswith("New\n")


MEASURE = """
import sys, psutil
from tests.export.pages import many_pages, write

def watched(pages):
    for page in pages:
        sizes.append(psutil.Process().memory_info().rss)
        yield page

for count in (150, 1500):
    sizes = []
    write(watched(many_pages(count, 40_000)), *sys.argv[1:])
    print(max(*sizes, psutil.Process().memory_info().rss))
"""


@pytest.mark.parametrize("format", FORMATS)
def test_ten_times_the_pages_take_no_more_memory(tmp_path, format):
    command = [sys.executable, "-c", MEASURE, format, tmp_path / "out"]
    few, many = map(int, subprocess.check_output(command, cwd=Path(__file__).parents[2]).split())
    # Holding even one field of each page would take 54 MB more.
    assert many - few < 20e6
