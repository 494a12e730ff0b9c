"""What is embedded of a page, and what is embedded again."""

import pytest

from trawline.page.model import content_from, sections
from trawline.page.readers.by_media_type import read
from trawline.storage.compression import compress
from trawline.v1.pipeline_pb2 import Document, Fetched, Link
from trawline_embedder.pages import page_vectors
from trawline_embedder.passages import MAX_PASSAGES, passages_of


def content(html):
    fetched = Fetched(link=Link(url="http://a.test/"))
    fetched.headers.add(name="content-type", value="text/html; charset=utf-8")
    return content_from(read(fetched, html.encode(), "text/html", "trawline"))


def document(html):
    return Document(url="http://a.test/", content=compress(content(html).SerializeToString()))


@pytest.mark.parametrize("sentence", ["The tide turns at {}. ", "潮は{}時に変わる。", "x{}"])
def test_a_long_section_is_covered_by_short_passages_that_carry_its_headings(sentence):
    text = "".join(map(sentence.format, range(600)))
    found = passages_of(content(f"<title>Tides - Site</title><h1>Tides</h1><h2>Times</h2>{text}"))
    contexts, parts = zip(*(passage.text.split("\n") for passage in found), strict=True)
    assert set(contexts) == {"Tides: Times"}
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")
    assert max(len(part.encode()) for part in parts) < 1000


def test_every_section_of_a_huge_page_keeps_a_passage_and_menus_have_none():
    huge = "word " * 200 * MAX_PASSAGES
    page = content(f"<nav>Billing</nav><main><h2>A</h2><p>{huge}<h2>B</h2><p>Last words</main>")
    found = passages_of(page)
    assert len(found) == MAX_PASSAGES
    [last] = [passage for passage in found if "Last words" in passage.text]
    assert list(sections(page))[last.section].headings == ("B",)
    assert not any("Billing" in passage.text for passage in found)


def test_only_changed_sections_are_embedded_again():
    asked = []

    def embed(texts):
        asked.append(texts)
        return [text[-3:].encode() for text in texts]

    before = page_vectors("s", document("<title>T</title><h2>A</h2>one<h2>B</h2>two"), None, embed)
    edited = document("<title>T</title><h2>N</h2>new<h2>A</h2>one<h2>B</h2>six")
    after = page_vectors("s", edited, before, embed)
    assert asked == [["T: A\none", "T: B\ntwo"], ["T: N\nnew", "T: B\nsix"]]
    assert (after.vectors, after.sections) == (b"newonesix", [0, 1, 2])
