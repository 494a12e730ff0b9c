"""How a page is divided into chunks."""

import os
import random
import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from tests.chunks.writing import page_of, paragraph, words
from tests.content.reading import URL

PARSER = MarkdownIt().enable("table")


def changed(old, new):
    """The chunks that went or changed, and those that came or changed."""
    return [c for c in old.chunks if c not in new.chunks], [
        c for c in new.chunks if c not in old.chunks
    ]


def test_a_section_is_a_chunk_with_its_headings_and_anchor():
    page = page_of(
        "<h1 id=top>Guide</h1><h2 id=a>Install</h2><p>Run it."
        "<h3 id=b>On <code>arm</code></h3><pre># not a heading</pre><h2>Empty</h2>"
    )
    assert [(c.url.removeprefix(URL), list(c.headings), c.markdown) for c in page.chunks] == [
        ("#a", ["Guide", "Install"], "## Install\n\nRun it."),
        ("#b", ["Guide", "Install", "On arm"], "### On `arm`\n\n```\n# not a heading\n```"),
        ("", ["Guide", "Empty"], "## Empty"),
    ]
    assert {(chunk.title, chunk.page_url) for chunk in page.chunks} == {("Tides", URL)}
    assert [section.url.removeprefix(URL) for section in page.sections] == ["#top", "#a", "#b", ""]


def test_sections_keep_their_ids_whatever_is_put_between_them():
    rng = random.Random(1)
    sections = [f"<h2>{name}</h2>{paragraph(rng)}" for name in ["Example", "Use", "Example"] * 2]
    sections += ["<h2>Same</h2><p>Twice."] * 2
    old = page_of("".join(sections))
    assert len({chunk.id for chunk in old.chunks}) == len(sections)
    for at in range(len(sections)):
        new = page_of("".join([*sections[:at], "<h2>Example</h2><p>New.", *sections[at:]]))
        gone, come = changed(old, new)
        assert (gone, [chunk.markdown for chunk in come]) == ([], ["## Example\n\nNew."])


def test_an_edited_section_keeps_its_id_and_changes_its_hash():
    [old], [new] = changed(*(page_of(f"<h2>A</h2><p>{n} knots<h2>B</h2><p>Calm") for n in (1, 2)))
    assert old.id == new.id
    assert old.hash != new.hash


def test_an_insertion_in_a_long_section_leaves_the_other_chunks_alone():
    rng, counts = random.Random(2), Counter()
    paragraphs = [paragraph(rng) for _ in range(80)]
    old = page_of("<h1>Log</h1>" + "".join(paragraphs), 1500)
    assert len(old.chunks) > 10
    for at in range(0, 80, 2):
        body = "".join([*paragraphs[:at], paragraph(rng), *paragraphs[at:]])
        gone, _ = changed(old, page_of(f"<h1>Log</h1>{body}", 1500))
        counts[len(gone)] += 1
    # Where a cut is there only to meet the size, an insertion near it can move it.
    assert counts[0] + counts[1] >= 35
    assert max(counts) <= 4


def random_block(rng, depth=0):
    def some(make, most):
        return "".join(make() for _ in range(rng.randint(1, most)))

    def inline():
        text = words(rng, rng.choice([1, 4, 30]))
        forms = ["{}. ", "<a href=/to>{}</a> ", "<code>&lt;b> {}</code> ", "- {} # ", "{}<br>"]
        return rng.choice(forms).format(text)

    def inner():
        return some(lambda: random_block(rng, depth + 1), 2)

    def row():
        return f"<tr><td>{words(rng, 1)}<td>{words(rng, rng.choice([1, 3, 60]))}"

    def line():
        return (
            rng.choice(["", "  ", "``` ", "# ", "- "]) + words(rng, rng.choice([0, 4, 50])) + "\n"
        )

    return rng.choice(
        [
            lambda: f"<p>{some(inline, 8)}</p>",
            lambda: f"<pre class=language-sh>{some(line, 12)}</pre>",
            lambda: f"<table><tr><th>Port<th>Note{some(row, 9)}</table>",
            lambda: f"<ol>{some(lambda: f'<li>{inner()}', 3)}</ol>",
            lambda: f"<blockquote>{inner()}</blockquote>",
        ][: 5 if depth < 2 else 3]
    )()


def placed_words(markdown):
    """Each word in order, with whether it is in a code block or in which column of a table."""
    column = None
    for token in PARSER.parse(markdown):
        assert "html" not in token.type
        assert not any("html" in child.type for child in token.children or ())
        if token.type in ("tr_open", "table_close"):
            column = 0 if token.type == "tr_open" else None
        elif token.type == "td_open":
            column += 1
        place = token.info if token.type == "fence" else column
        yield from ((word, place) for word in re.findall(r"\b[a-z]{7}\b", token.content))


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 12))))
def test_chunks_fit_lose_nothing_and_keep_code_and_tables_valid(seed):
    rng = random.Random(seed)
    size = rng.choice([100, 180, 400, 1000])
    page = page_of("<h1>Log</h1>" + "".join(random_block(rng) for _ in range(6)), size)
    assert len({chunk.id for chunk in page.chunks}) == len(page.chunks)
    assert all(len(chunk.markdown) <= size for chunk in page.chunks)
    found = [each for chunk in page.chunks for each in placed_words(chunk.markdown)]
    assert found == list(placed_words(page.markdown))


def test_each_part_of_a_long_block_reopens_its_fence_or_repeats_its_header():
    code = "".join(f"step({number})\n" for number in range(200))
    parts = [c.markdown for c in page_of(f"<pre class=language-py>{code}</pre>", 300).chunks]
    assert all(part.startswith("```py\n") and part.endswith("\n```") for part in parts)
    assert "".join(part[6:-3] for part in parts) == code
    rows = "".join(f"<tr><td>{number}<td>m" for number in range(200))
    chunks = page_of(f"<table><tr><th>Depth<th>Unit{rows}</table>", 300).chunks
    assert len(chunks) > 5
    assert all(chunk.markdown.startswith("| Depth | Unit |\n| --- | --- |\n| ") for chunk in chunks)


@pytest.mark.parametrize(
    "html",
    [
        "<p>" + "潮" * 3000,
        "<p>" + "&lt;i>*" * 600,
        "<pre>" + "`" * 500 + "</pre>",
        "<h1>" + "long " * 150 + "</h1><p>text",
        "<p><a href=/" + "x" * 900 + ">far</a>",
        "<table><tr>" + "<th>wide" * 30 + "<tr>" + "<td>cell" * 30 + "</table>",
        "<p>same" * 500,
    ],
    ids=lambda html: ascii(html[:16]),
)
def test_what_has_no_good_place_to_cut_still_fits(html):
    page = page_of(html, 100)
    assert all(0 < len(chunk.markdown) <= 100 for chunk in page.chunks)
    assert len({chunk.id for chunk in page.chunks}) == len(page.chunks) > 1
    assert not any("<i>" in PARSER.render(chunk.markdown) for chunk in page.chunks)
