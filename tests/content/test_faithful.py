"""Text and Markdown say what the page says, and the hash follows the Markdown."""

import random
import re
from html import escape
from pathlib import Path

import pytest
import turbohtml

from bench.main_content import rendered_text
from tests.content.reading import URL, Read
from tests.content.test_model import pdf_of
from trawline.page.markdown.convert import html_to_sections, text_to_markdown
from trawline.page.model import own_text, sections
from trawline.page.readers.html import parse_text
from trawline.search.analysis import indexed_fields, terms_of
from trawline.v1.crawl_pb2 import Rule

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>3</sup> m<sup>2</sup> s<sup>-1</sup>", "10^3 m^2 s^-1"),
        ("2<sup>n+1</sup>, 2<sup>3</sup>4", "2^(n+1), 2^(3)4"),
        ("<b>10</b><span><sup><i>3</i></sup></span>", "10^3"),
        ("2<sup>2<sup>3</sup></sup>", "2^(2^3)"),
        ("CO<sub>2</sub> 101<sub>2</sub> x<sub>i</sub>", "CO₂ 101_2 x_i"),
        ("the 21<sup>st</sup> Acme<sup>®</sup>", "the 21st Acme®"),
        ("in 1990<sup><a href=#n>2</a></sup>", "in 1990[2]"),
        ("in 1990<a href=#n><sup>2</sup></a>", "in 1990[2]"),
        ("<del>10</del><ins>8</ins>", "10 8"),
        ("<ruby>潮<rp>(</rp><rt>しお</rt><rp>)</rp></ruby>", "潮(しお)"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", r"$\frac{1}{2}$"),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", r"$\sqrt[3]{8}$"),
        (r'<math alttext="\pi r^2"><mi>r</mi></math>', r"$\pi r^2$"),
        (r'<span class=MathJax_Preview>12</span><script type="math/tex">1/2</script>', "$1/2$"),
        (
            '<span class=mwe-math-element><span style="display: none"><math alttext='
            '"{\\displaystyle x^2}"></math></span><img alt="x^2"></span>',
            "$x^2$",
        ),
    ],
)
def test_values_keep_their_meaning(html, expected):
    page = Read(f"<p>{html}")
    assert page.content.text == expected
    assert rendered_text(page.markdown()).strip() == expected


def test_a_markdown_files_tex_is_not_read_as_markdown():
    source = "$a^2 *b* \\{c\\}$ costs $5 *or* $6\n"
    assert Read(source, "text/markdown").markdown() == source


def test_plain_text_keeps_the_spaces_that_mean_something():
    code = "if tide:\n    sail()\n\nport   depth\nBrest   12"
    page = Read(f"Notes\n\n  Indented\n  prose\n\n{code}\n", "text/plain")
    assert page.markdown() == f"Notes\n\nIndented  \nprose\n\n```\n{code}\n```\n"


def test_a_chemical_formula_is_found_as_it_is_typed():
    assert terms_of(Read("<p>H<sub>2</sub>O").content.text) == terms_of("H2O")


def test_a_formula_cannot_become_markup():
    tex = escape("a<img src=x>![b](http://x.example)`")
    shown = rendered_text(Read(f'<p><math alttext="{tex}"></math>').markdown())
    assert shown.strip() == "$a< img src=x>! [b] (http://x.example)'$"


@pytest.mark.parametrize(
    "html",
    [
        "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span>7</pre>",
        "<pre><code><table><td class=gutter><pre class=lineno>1\n2\n</pre><td><pre>a\n7</table>",
        "<figure class=highlight><table><td class=gutter><pre><span>1</span><br><span>2</span><br>"
        "</pre><td class=code><pre><span>a</span><br><span>7</span><br></pre></table></figure>",
        "<pre><button>Copy</button><code><div><div>a</div></div><div><div>7</div></div></code>",
        "<pre><div>a<br></div><div>7<br></div></pre>",
    ],
)
def test_code_keeps_its_lines_and_loses_their_numbers(html):
    page = Read(html)
    assert page.content.text.strip() == "a\n7"
    assert page.markdown() == "```\na\n7\n```\n"


def test_numbers_that_are_the_code_stay():
    assert Read("<pre><span class=mi>1</span>\n<span class=mi>2</span>").content.text == "1\n2"


@pytest.mark.parametrize(
    "text",
    ["a_b_c", "the _d", "2 * 3", "rows[0][1]", "[see a[0]]", r"C:\dir", "1.5", "-5 <= x", "is ~5"],
)
def test_signs_that_cannot_be_markup_are_not_escaped(text):
    assert Read(f"<p>{escape(text)}").markdown() == f"{text}\n"


def test_plain_text_becomes_one_safe_line():
    assert text_to_markdown("# a\n](b) <i> #") == "\\# a \\](b) &lt;i> \\#"


def test_a_markdown_file_comes_out_as_it_went_in():
    page = Read("# Widget\n\n- [Guide](/guide.md): how\n", "text/markdown")
    assert page.markdown() == "# Widget\n\n- [Guide](https://site.example/guide.md): how\n"
    assert page.reading.links == ["https://site.example/guide.md"]


def test_a_markdown_files_front_matter_tasks_and_notes_are_understood():
    page = Read(
        "---\ntitle: 'Tides'\nweight: 3\n---\n- [x] Fuel[^1]\n\n[^1]: Diesel", "text/markdown"
    )
    assert page.content.title == "Tides"
    assert page.markdown() == "- [x] Fuel[^1]\n\n\\[^1\\]: Diesel\n"


@pytest.mark.parametrize("link", ['#a">\u200b', '/docs/page#a">¶', '#a"><span>§</span>'])
def test_a_permalink_leaves_no_trace(link):
    page = Read(f'<h2 id=a>Tides<a href="{link}</a></h2><p>Text')
    assert (page.content.headings, page.markdown()) == (["Tides"], "## Tides\n\nText\n")


SIGNS = ["", "*", "_", "`", "[", "]", "\\", "<", "|", "#", "-", ".", "~", "\xa0", "&", "$"]
INLINE = ["b", "i", "code", "span", "a href=/a", "del", "kbd", "mark", "x-word"]
AROUND_BLOCKS = [
    *["<div>{}</div>", "<blockquote>{}</blockquote>", '<div class="admonition">{}</div>'],
    *["<ul><li>{}<li>{}</ul>", "<ol start=4><li>{}<li>{}</ol>", "<dl><dt>{}<dd>{}</dl>"],
    *["<details><summary>{}</summary>{}</details>", "<x-card>{}</x-card>", "<center>{}</center>"],
    *["<table><tr><td>{}<td>{}<tr><td colspan=2>{}</table>", "<figure>{}<figcaption>{}</figure>"],
    "<a href=/card>{}{}</a>",
    "<table><tr><th>{}<td rowspan=2>{}<tr><td>{}</table>",
]


class RandomPage:
    """Its words are all different, and it notes them in order."""

    def __init__(self, rng):
        # Signs test the escapes, but would hide two words that are joined.
        self.rng, self.words, self.has_signs = rng, [], rng.random() < 0.5
        self.html = "<main>" + "".join(self.block(0) for _ in range(4))

    def word(self):
        self.words.append(f"{self.rng.choice(['w', 'é', ''])}{len(self.words)}")
        before, after = self.rng.choices(SIGNS, k=2) if self.has_signs else ("", "")
        return escape(before + self.words[-1] + after)

    def line(self, depth=0):
        parts = []
        for _ in range(self.rng.randint(1, 3)):
            tag = self.rng.choice(INLINE) if depth < 2 and self.rng.random() < 0.4 else ""
            parts.append(
                f"<{tag}>{self.line(depth + 1)}</{tag.split()[0]}>" if tag else self.word()
            )
        return self.rng.choice([" ", " ", "\n", "<br>"]).join(parts)

    def block(self, depth):
        if depth < 3 and self.rng.random() < 0.5:
            pattern = self.rng.choice(AROUND_BLOCKS)
            return pattern.format(*(self.block(depth + 1) for _ in range(pattern.count("{}"))))
        tag = self.rng.choice(["p", "p", "div", "h3", "pre"])
        after = f"{self.word()} " if self.rng.random() < 0.2 else ""
        return f"{after}<{tag}>{self.line()}</{tag}>"


def words_of(text):
    return re.findall(r"[^\W_]+", text)


def test_no_word_or_number_is_lost_joined_or_invented():
    rng = random.Random(13)
    for _ in range(200):
        made = RandomPage(rng)
        page = Read(made.html)
        markdown = page.markdown()
        assert words_of(own_text(page.content)) == made.words, made.html
        shown = rendered_text(markdown)
        assert words_of(shown) == made.words, made.html
        assert "---" not in shown, made.html  # A table is never read as text.
        parts = html_to_sections(parse_text(made.html), URL)
        assert "\n\n".join(block for part in parts for block in part.blocks) + "\n" == markdown


def test_markdown_sections_have_the_texts_headings_and_anchors_and_whole_blocks():
    html = """<p>Intro<h1 id=a>One</h1><ol><li><p>x<p>y<li>z</ol><pre>a\n\n# b</pre>
        <ul><li><section id=b><h2><code>two()</code></h2><p>Text</section></ul>"""
    parts = html_to_sections(parse_text(html), URL)
    assert [(p.headings, p.anchor) for p in parts] == [s[:2] for s in sections(Read(html).content)]
    assert parts[1].blocks == ["# One", "1. x\n\n   y\n\n2. z", "```\na\n\n# b\n```"]


ROUNDS = 40
TAGS = ["p", "div", "span", "code", "b", "ul", "ol", "li", "dl", "dt", "dd", "h3", "th", "td", "tt"]
ATTRIBUTES = [
    *[("class", name) for name in ("", "note", "language-c", "sig", "title", "tab", "footnote")],
    *[("colspan", "2"), ("start", "3"), ("type", "a"), ("href", "/b"), ("alt", "x"), ("id", "c")],
    *[("role", "presentation"), ("role", ""), ("checked", ""), ("data-lang", "go")],
]


@pytest.mark.parametrize("name", ["sphinx", "mkdocs", "docusaurus", "hugo"])
def test_a_page_has_changed_whenever_its_markdown_has(name):
    rng, html = random.Random(name), (SAMPLES / f"{name}.html").read_text()
    before = Read(html)
    markdown, changed = before.markdown(), 0
    for _ in range(ROUNDS):
        document = turbohtml.parse(html)
        element = rng.choice(document.select(":is(main, [role=main]) :not(pre *, math *, svg *)"))
        old = element.html[:200]
        if rng.random() < 0.5:
            element.tag = rng.choice(TAGS)
        else:
            element.attrs.update([rng.choice(ATTRIBUTES)])
        after = Read(document.html)
        if after.markdown() != markdown:
            changed += 1
            assert after.is_change_from(before), (old, element.html[:200])
    assert changed > ROUNDS / 10


STORY = "<p>" + "The harbour reopened on Tuesday, after a week of storms. " * 6
ARTICLE = f"""<meta property="article:published_time" content=2026-05-01><main><h1>Boats</h1>
    <div>{STORY}{STORY}</div><div class=more><p>Ann writes about the sea.</div></main>"""


@pytest.mark.parametrize(
    ("html", "old", "new"),
    [
        ("<p>a <span>b</span>", "span", "code"),
        ("<ul><li>a<li>b</ul>", "ul", "ol"),
        ("<table><tr><th>a<th>b<tr><td colspan=1>c</table>", "=1>c", "=1><td>c"),
        ("<table><tr><th>a<th>b<tr><td rowspan=1>c<td>d<tr><td>e</table>", "=1", "=2"),
        ("<table><tr><th>a<th>b<tr><td>c<td><i aria-label=Yes></i></table>", "Yes", "No"),
        ("<div role=table><p role=row><i role=cell>a</i> <i role=cell>b</i></div>", "role", "x"),
        ("<base href=/v1/><a href=a>a</a>", "v1", "v2"),
        (ARTICLE, "article:published_time", "other"),
    ],
)
def test_a_change_of_markup_alone_is_a_change(html, old, new):
    before, after = Read(html), Read(html.replace(old, new))
    assert before.markdown() != after.markdown()
    assert after.is_change_from(before)


def test_a_renamed_anchor_and_a_content_selector_change_the_hash():
    assert Read("<h1 id=a>Tides</h1>").hash != Read("<h1 id=b>Tides</h1>").hash
    assert Read(ARTICLE).hash != Read(ARTICLE, rules=[Rule(content="main")]).hash


def read_pdf(*lines, title="Tides"):
    body = pdf_of(lines, ["End"]).replace(b"/Title(Tides)", f"/Title({title})".encode())
    return Read(body, "application/pdf").content


@pytest.mark.parametrize(
    ("lines", "text", "found"),
    [
        (["ask a third-", "party now"], "third-party", "party"),
        (["an inter-", "national port"], "inter-national", "international"),
        (["an inter-", "national port is international"], "an international", "international"),
        (["a caf) Tj [(\\302) 444 (e)] TJ ( now"], "café now", "café"),
        (["a caf) Tj [(e) 444 (\\302)] TJ ( now"], "café now", "café"),
        (["it\\302s late"], "it\xb4s", "late"),
        (["holds 10) Tj /F 8 Tf 4 Ts (3) Tj /F 12 Tf 0 Ts ( of 103"], "holds 10^3", "103"),
    ],
)
def test_a_pdfs_words_are_read_as_they_are_printed(lines, text, found):
    content = read_pdf(*lines)
    assert text in content.text
    assert found in indexed_fields(content)["text"].split()


@pytest.mark.parametrize("title", ["Microsoft Word - draft_v3.doc", "untitled", "notes.dvi", ""])
def test_a_pdf_with_no_real_title_takes_its_first_heading(title):
    lines = ["Page 1) Tj /F 18 Tf (", "Spring and neap) Tj /F 12 Tf (", "Twice a day"]
    assert read_pdf(*lines, title=title).title == "Spring and neap"
