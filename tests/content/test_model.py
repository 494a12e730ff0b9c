"""Metadata, sections and links, from every reader."""

import json
import random
import subprocess
import sys

import pytest

from tests.content.reading import Read
from trawline.crawl.reasons import Reason
from trawline.crawl.urls import resolve
from trawline.page.media_types import readable_type
from trawline.page.model import Section, own_text, sections
from trawline.page.readers.by_media_type import read_links
from trawline.page.readers.reading import PageLink
from trawline.v1.page_pb2 import Content

MANUAL = """<nav><h3>Contents</h3><a href="/" rel=nofollow>Home</a></nav><main><p>Intro 😀
    <section id=tides><span id=old></span><h1>Ti&shy;des</h1><p>Cafe\u0301 ann@site.example
    <h2 id=spring>Spring <span class=sr-only>section</span></h2><p>High <button>Copy</button> water
    <h3><a name=neap></a>Neap</h3><table><tr><td>Low <a href="moon#full">the <b>moon</b></a></table>
    <h2></h2><a id=ebb></a><h2>Ebb</h2><img src=ebb.png alt=Chart><h2>Flow</h2></section></main>
    <footer>Built DATE by bob@site.example</footer>"""


def pdf_of(*pages):
    """Two pages, a bookmark to a heading on the second, and a link on each."""
    lines = [" ".join(f"({line}) Tj 0 -20 Td" for line in page) for page in pages]
    page = """<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents {} 0 R
        /Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://sea.example/a#b)>>>>]
        /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>"""
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 7 0 R>>",
        "<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2>>",
        *map(page.format, (5, 6)),
        *(f"<<>> stream\nBT /F 12 Tf 10 150 Td {shown} ET\nendstream" for shown in lines),
        "<</First 8 0 R/Last 8 0 R>>",
        "<</Title(Neap tides)/Parent 7 0 R/Dest[4 0 R/Fit]>>",
        "<</Title(Tides)/CreationDate(D:20260501120000Z)>>",
    ]
    body = "".join(f"{number} 0 obj {own} endobj\n" for number, own in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R/Info 9 0 R>>\n%%EOF".encode()


PDF = pdf_of(["First page"], ["Runs on", "2. Neap tides", "Are low"])


def links_of(page):
    return read_links(page.fetched, page.body, page.media_type)


def test_html_sections_have_a_heading_path_an_anchor_and_their_own_text():
    content = Read(MANUAL).content
    assert list(sections(content)) == [
        Section((), "", "Intro 😀"),
        Section(("Tides",), "#tides", "Café ann@site.example", 1),
        Section(("Tides", "Spring"), "#spring", "High\n\nwater", 2),
        Section(("Tides", "Spring", "Neap"), "#neap", "Low the moon", 3),
        Section(("Tides", "Ebb"), "#ebb", "", 2),
        Section(("Tides", "Flow"), "", "", 2),
    ]
    assert content.headings == ["Tides", "Spring", "Neap", "Ebb", "Flow"]


@pytest.mark.parametrize("wordless", ["", "&nbsp;", "&#xe001;", "<button>Open</button>"])
def test_a_heading_with_no_words_of_its_own_leaves_the_others_their_anchors(wordless):
    page = f"<main><h2 id=a>One</h2><h2 id=b>{wordless}</h2><h2 id=c>Two</h2></main>"
    anchors = {part.headings[-1]: part.anchor for part in sections(Read(page).content)}
    assert (anchors["One"], anchors["Two"]) == ("#a", "#c")


def test_markdown_sections_have_the_anchors_that_links_expect():
    content = Read("# Set up!\na\n## Run\nb\n## Run\nc", "text/markdown").content
    assert [(s.headings[-1], s.anchor, s.text) for s in sections(content)] == [
        ("Set up!", "#set-up", "a"),
        ("Run", "#run", "b"),
        ("Run", "#run-1", "c"),
    ]


def test_a_pdf_has_a_section_for_each_page_and_bookmark():
    page = Read(PDF, "application/pdf")
    assert list(sections(page.content)) == [
        Section((), "#page=1", "First page"),
        Section((), "#page=2", "Runs on"),
        Section(("2. Neap tides",), "#page=2", "Are low", 1),
    ]
    assert page.markdown() == "First page\n\nRuns on\n\n# 2. Neap tides\n\nAre low\n"
    assert page.content.metadata.published == "2026-05-01"
    found = links_of(page)
    assert found.links == [PageLink("https://sea.example/a", "b", in_own_content=True)] * 2
    assert found.anchors == ["page=1", "page=2"]


def test_plain_text_and_content_stored_without_sections_are_one_section():
    for content in (Read("One\n\ntwo", "text/plain").content, Content(text="One\n\ntwo")):
        assert list(sections(content)) == [Section((), "", "One\n\ntwo")]


def test_links_are_given_in_full_from_the_stored_page():
    page = Read(MANUAL)
    found = links_of(page)
    assert found.links == [
        PageLink("https://site.example/", "", "Home", nofollow=True),
        PageLink("https://site.example/docs/moon", "full", "the moon", in_own_content=True),
        PageLink("https://site.example/docs/ebb.png", "", "Chart", False, True, True),
    ]
    assert found.anchors == ["tides", "old", "spring", "neap", "ebb"]
    assert page.reading.links == ["https://site.example/docs/moon"]


def test_links_resolve_as_the_url_parser_has_them():
    rng = random.Random(3)
    parts = ["a", "B.html", "..", ".", "", "-x", "_", "a..", "%7e", "é", "a:b", "?q=1", ";x", "1"]
    for base in ("https://site.example/", "https://site.example/a/b/c?d=/e", "http://[::1]:8/a//b"):
        hrefs = ["/".join(rng.choices(parts, k=rng.randint(1, 4))) for _ in range(400)]
        html = "".join(f'<a href="{href}">x</a>' for href in hrefs)
        expected = dict.fromkeys(resolve(base, href) for href in hrefs if href)
        assert Read(html, url=base).reading.links == [url for url in expected if url]


def test_metadata_has_dates_json_ld_and_open_graph():
    thing = {"@graph": [{"@type": "Article", "dateModified": "2026-06-02"}]}
    html = f"""<meta property="og:image" content="a.png"><meta property="og:image" content="b.png">
        <meta name=date content=yesterday><meta name="DC.date" content="2026-05-01T08:00:00Z">
        <script type="application/ld+json">{{broken</script>
        <script type="application/ld+json">{json.dumps(thing)}</script><p>Text"""
    metadata = Read(html).content.metadata
    assert (metadata.published, metadata.modified) == ("2026-05-01T08:00:00+00:00", "2026-06-02")
    assert list(map(json.loads, metadata.json_ld)) == [thing]
    assert [(p.name, p.value) for p in metadata.open_graph] == [
        ("og:image", "a.png"),
        ("og:image", "b.png"),
    ]


def test_a_password_field_is_noticed():
    assert Read("<form><input type=PASSWORD></form>").reading.has_password_field
    assert not Read("<p>type=password<input type=text>").reading.has_password_field


def test_a_frame_around_an_empty_application_needs_javascript():
    html = (
        "<nav><a href=/a>Menu</a></nav><div id=root>{}</div><footer>Foot</footer><script></script>"
    )
    assert Read(html.format("")).reading.skip == Reason.NEEDS_JAVASCRIPT
    assert Read(html.format("Text")).reading.skip is None


def rewriting(change):
    def processor(page):
        page.text, page.headings = change(page.text), list(map(change, page.headings))
        return page

    return processor


def redact(text):
    for secret in ("ann@site.example", "bob@site.example", "Spring"):
        text = text.replace(secret, "[hidden]")
    return text


@pytest.mark.parametrize(
    "change", [redact, lambda text: redact(text).replace("Intro 😀", "Summary\n\nAdded")]
)
def test_rewritten_text_keeps_its_frame_and_sections_and_leaks_nothing(change):
    html = f'<meta property="og:title" content="ann@site.example">{MANUAL}'
    page = Read(html, processor=rewriting(change))
    stored = page.content.SerializeToString().decode(errors="ignore") + page.markdown()
    assert not any(word in stored.lower() for word in ("ann@", "bob@", "spring"))
    [neap] = [section for section in sections(page.content) if section.anchor == "#neap"]
    assert (neap.headings[-1], neap.text) == ("Neap", "Low the moon")
    assert page.hash == Read(html.replace("DATE", "May"), processor=rewriting(change)).hash
    assert page.hash != Read(html.replace("Low", "Slack"), processor=rewriting(change)).hash


@pytest.mark.parametrize(
    "change",
    [str.upper, lambda t: " ".join(t.split()), lambda t: t[:30], lambda t: f"New\n{t}\nEnd"],
)
def test_what_a_processor_makes_of_the_own_content_stays_own(change):
    content = Read(MANUAL, processor=rewriting(change)).content
    assert list(content.frame) == sorted(content.frame)
    assert "intro" in own_text(content).lower()
    parts = [
        (*section.headings[-1:] * bool(section.level), section.text)
        for section in sections(content)
    ]
    assert " ".join(" ".join(part) for part in parts).split() == own_text(content).split()


@pytest.mark.parametrize("declared", ["text/html", "application/force-download", ""])
def test_a_pdf_is_known_by_its_first_bytes(declared):
    assert readable_type(declared, "https://site.example/get", PDF) == "application/pdf"


def test_the_table_of_media_types_loads_no_reader():
    code = "import sys, trawline.page.media_types; print(list(sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "turbohtml" not in loaded.stdout
    assert "readers" not in loaded.stdout
