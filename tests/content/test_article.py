"""Articles are narrowed by their shape, with no English names. Other pages stay whole."""

import json
import random
import re

import pytest
import turbohtml

from bench.main_content import rendered_text
from trawline.page.markdown.convert import html_to_markdown

TITLE = "<title>Os barcos voltam ao mar - Diário</title>"
H1 = "<h1>Os barcos voltam ao mar</h1>"
CALLED = f'{TITLE}<meta property="og:type" content="article">'
CALLED += "<link rel=canonical href=https://site.example/a>"
DATED = f'{CALLED}<meta property="article:published_time" content="2020-01-01">'
SENTENCE = "O porto reabriu na terça-feira, depois de uma semana de tempestades na costa. "


def text(mark, sentences=3):
    return f"<p>{mark} {SENTENCE * sentences}</p>"


def repeated(template, count=6):
    return "".join(template.format(n=n, text=SENTENCE * 4) for n in range(count))


def linked_data(kind):
    return (
        f'<script type="application/ld+json">{json.dumps({"@graph": [{"@type": kind}]})}</script>'
    )


def marks(html):
    """The words in capitals that the Markdown has."""
    markdown = html_to_markdown(turbohtml.parse(html), "https://site.example/a")
    return re.findall(r"\b[A-Z]{3,}\d*\b", rendered_text(markdown))


TEASERS = repeated(
    '<div class="c"><h3><a href="/{n}">ITEM{n} e outras notícias</a></h3><p>{text}</div>'
)
POSTS = repeated('<div class="m"><div><a href="/u/{n}">ITEM{n}</a></div><div><p>{text}</div></div>')
CATEGORIES = repeated('<li><a href="/{n}">ITEM{n} e assuntos da região</a> (12)', 40)
ITEMS = [f"ITEM{n}" for n in range(6)]


@pytest.mark.parametrize("head", [DATED, TITLE + linked_data("BlogPosting")])
@pytest.mark.parametrize("others", [TEASERS, POSTS, f"<ul>{CATEGORIES}</ul>"])
@pytest.mark.parametrize("order", ["{0}{1}", "{1}{0}"])
def test_a_short_post_beats_the_longer_lists_around_it(head, others, order):
    post = f"<div>{H1}<div class=texto>{text('ONE', 1)}<p>TWO linhas.</div></div>"
    assert marks(head + order.format(post, f"<div>{others}</div>")) == ["ONE", "TWO"]


@pytest.mark.parametrize(
    "opening",
    [
        f"<div class='parte a'>{text('ONE', 1)}</div><div><a href=/x>MORE</a></div>",
        f"<div class=abertura>{text('ONE')}</div>",
    ],
)
def test_opening_paragraphs_in_a_box_of_their_own_are_kept(opening):
    description = f'<meta name=description content="ONE {SENTENCE}">'
    rest = f"<div class='parte b'>{text('') * 20}<p>TWO"
    assert marks(f"{DATED}{description}<article>{H1}{opening}{rest}") == ["ONE", "TWO"]


def test_the_text_goes_on_after_the_part_that_holds_the_headline():
    parts = f"<div class=parte>{H1}{text('ONE', 9)}</div><div class=parte>{text('TWO')}</div>"
    assert marks(f"{DATED}<article>{parts}</article>") == ["ONE", "TWO"]


def test_paragraphs_before_a_fold_are_kept():
    html = f"{DATED}{H1}<div>{text('ONE', 1)}<div class=resto>{text('TWO') * 5}</div></div>"
    assert marks(html) == ["ONE", *["TWO"] * 5]


@pytest.mark.parametrize(
    ("part", "is_kept"),
    [
        ("<div><img src=a.png><div>PART do porto, vista do farol. Foto: Ana</div></div>", False),
        ("<p><img src=a.png></p><p><em>PART do porto</em></p>", False),
        ("<div>PART</div>", False),
        ("<ul><li><a href=/a>PART</a><li><a href=/b>Outra</a></ul>", False),
        ("<ul><li><a href=https://other.example/>PART</a></ul>", True),
        ("<h2 class=subheader>PART</h2>", True),
        ("<figure><blockquote>PART</blockquote></figure>", True),
        ("<div><table><tr><td><a href=/a>PART</a><td>Três vitórias</table></div>", True),
        ("<div class=overflow-hidden><h2>PART</h2></div>", True),
        ("<p><em>PART</em></p>", True),
        ("<aside class=warning><p>PART do barco</aside>", True),
        ("<aside><p>PART do barco</aside>", False),
    ],
)
def test_what_stands_between_the_paragraphs(part, is_kept):
    html = f"{DATED}<article>{H1}<div>{text('ONE')}{text('TWO')}{part}{text('END')}</div>"
    assert marks(html) == ["ONE", "TWO", *["PART"] * is_kept, "END"]


@pytest.mark.parametrize(
    "step",
    [
        "<div class=s><img src=a.png><p>ITEM{n} {text}</div>",
        "<div class=s><h2>ITEM{n} dos melhores barcos</h2><p>{text}<p><a href=/{n}>Ver</a></div>",
        "<div class=s><h2><a href=//loja.example>ITEM{n} dos melhores barcos</a> (novo, em madeira)"
        "</h2><p>{text}</div>",
        "<div class=s><blockquote><p>ITEM{n} {text}</p><a href=/{n}>Ana</a></blockquote></div>",
    ],
)
def test_an_article_in_steps_keeps_them_all(step):
    assert marks(f"{DATED}<article>{H1}{text('ONE')}{repeated(step)}") == ["ONE", *ITEMS]


def test_the_headline_is_the_heading_that_agrees_with_the_title():
    html = f"{DATED}<h1>Diário</h1><div><h3>Os barcos voltam ao mar</h3><div>{text('ONE')}</div>"
    markdown = html_to_markdown(turbohtml.parse(html), "")
    assert markdown.startswith("# Os barcos voltam ao mar\n\nONE")


@pytest.mark.parametrize("head", [CALLED, TITLE + linked_data("WebSite")])
@pytest.mark.parametrize("items", [TEASERS, POSTS])
def test_a_listing_or_a_thread_keeps_its_introduction_and_every_item(head, items):
    assert marks(f"{head}<main>{H1}<div>{text('ONE')}</div><div>{items}</div>") == ["ONE", *ITEMS]


@pytest.mark.parametrize(
    "head",
    [
        linked_data("Product"),
        linked_data("QAPage"),
        '<meta name=generator content="Docusaurus v3">',
        "<link rel=canonical href=https://site.example/docs/a>",
    ],
)
def test_a_shop_a_forum_and_a_manual_stay_whole_though_called_articles(head):
    html = f"<main>{H1}<div>PRICE</div><div>{text('ONE') * 5}</div><ul><li><a href=/b>NEXT</a></ul>"
    assert marks(head + CALLED + html) == ["PRICE", *["ONE"] * 5, "NEXT"]


def random_markup(rng, numbers, depth=0):
    if depth > 4 or rng.random() < 0.25:
        return f" WORD{next(numbers)} {SENTENCE * rng.randint(0, 3)}" + "<img>" * rng.randint(0, 1)
    tag = rng.choice(["div", "div", "p", "li", "h1", "h2", "a", "em", "figure", "article", "table"])
    name = rng.choice(["", "", "a", "b", "comments", "share", "author", "header"])
    inner = "".join(random_markup(rng, numbers, depth + 1) for _ in range(rng.randint(1, 3)))
    return f'<{tag} class="{name}" href=/a>{inner}</{tag}>'


def test_narrowing_any_markup_repeats_no_word():
    rng = random.Random(3)
    for _ in range(150):
        numbers = iter(range(10_000))
        found = marks(DATED + "".join(random_markup(rng, numbers) for _ in range(3)))
        assert len(found) == len(set(found))


GRID = repeated("<li class=p><a href=/{n}><h3>ITEM{n} de corda de cânhamo</h3></a><b>€ 9</b>")


@pytest.mark.parametrize("head", [CALLED, TITLE + linked_data("WebSite")])
@pytest.mark.parametrize(
    "rest",
    [
        f"<ul>{GRID}</ul>",
        f"<div>{TEASERS}</div>",
        repeated("<div class=plano><h2>Plano</h2><div>ITEM{n}</div><a href=/a>Comprar</a></div>"),
        f"<ul>{repeated('<li><a href=/{n}>ITEM{n}</a>')}</ul>",
    ],
)
def test_a_long_introduction_with_no_date_or_author_is_no_article(head, rest):
    html = f"{head}<main>{H1}<div>{text('ONE', 5) * 9}</div>{rest}"
    assert marks(html) == [*["ONE"] * 9, *ITEMS]


def test_a_dateline_makes_an_article_of_it():
    html = f"{CALLED}<main>{H1}<div>3 de maio de 2020</div><div>{text('ONE', 5) * 9}</div>"
    assert marks(f"{html}<div>{TEASERS}</div>") == ["ONE"] * 9


def test_a_long_question_keeps_its_answers():
    html = f"{CALLED}<main>{H1}<time>Ontem</time><div>{text('ONE', 5) * 9}</div><div>{POSTS}</div>"
    assert marks(html) == [*["ONE"] * 9, *ITEMS]


@pytest.mark.parametrize(
    "box",
    [
        "<div><hr><ol><li><p>PART da nota <a href=#r>↩</a></ol></div>",
        "<div><h2>Receita</h2><ul><li>PART<li>2 ovos</ul><a href=/p>Ver</a></div>",
    ],
)
def test_footnotes_and_boxes_of_facts_after_the_text_are_kept(box):
    html = f"{DATED}<article>{H1}<div>{text('ONE') * 5}</div>{box}</article><div>{TEASERS}</div>"
    assert marks(html) == [*["ONE"] * 5, "PART"]


def test_a_formula_between_the_paragraphs_is_kept():
    formula = "<math display=block alttext=PART></math>"
    assert marks(f"{DATED}{H1}<div>{text('ONE') * 3}{formula}{text('END')}")[3:] == ["PART", "END"]


def test_a_header_that_holds_the_pages_own_heading_and_summary_is_kept():
    html = "<title>ls(1)</title><div id=header><h1>ls(1) Manual</h1><p>PART</div>"
    assert marks(f"{html}<div id=content><h2>Uso</h2>{text('ONE')}") == ["PART", "ONE"]
