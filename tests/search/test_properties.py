"""Seeded queries over seeded pages must find what reading every page finds."""

import random
from html import escape

import pytest
import regex

from tests.search.queries import MODES, random_queries
from tests.site import Site, page

VOCABULARY = """
    art Art Martin martin start cart a I the The concurrent ConcurrentHashMap hash_map os.path.join
    x86-64 3.14 2027 it's (note) f(x) [1] a|b $5 what? C:\\dir naïve École straße STRASSE ΟΔΟΣ οδός
    Кот кот котлета мир مرحبا بالعالم 软件包 管理 包管理器。 安装Debian软件
    東京、京都 パッケージ 패키지를 สวัสดี 😀 — ... internationalization internationalisation
""".split()  # noqa: SIM905


def random_page(generator):
    def line():
        words = generator.choices(VOCABULARY, k=generator.randint(1, 6))
        return escape("".join(word + generator.choice([" "] * 5 + ["", ", "]) for word in words))

    return page("<p>".join(line() for _ in range(generator.randint(1, 5))), title=line())


@pytest.fixture(scope="module")
def corpus(deployment):
    generator = random.Random(4)
    site = Site({f"/{number}": random_page(generator) for number in range(60)})
    crawl = deployment.crawl(*map(site.url, site.routes))
    site.close()
    pages = sorted(deployment.client.pages(crawl.collection), key=lambda page: page.url)
    assert len(pages) == 60
    return crawl.collection, pages


def shown_marks(hit):
    yield from (hit.title[mark.start : mark.end] for mark in hit.title_ranges)
    yield from (s.text[mark.start : mark.end] for s in hit.snippets for mark in s.ranges)


@pytest.mark.parametrize(
    ("modes", "count"), [(MODES, 180), ([mode for mode in MODES if "regex" in mode], 200)]
)
def test_search_agrees_with_a_scan(deployment, corpus, modes, count):
    collection, pages = corpus
    selective = 0
    for query in random_queries(random.Random(count), pages, count, modes):
        options = {"collection": collection, "limit": 100, "budget_seconds": 60, **query.options}
        response, expected = (
            deployment.client.search(query.text, exact=True, **options),
            query.scan(pages),
        )
        assert sorted(hit.url for hit in response.hits) == sorted(expected), query
        assert (response.total, response.complete) == (len(expected), True), query
        selective += 0 < len(expected) < len(pages)
        if "regex" not in query.modes:
            check_marks(query, response.hits)
    assert selective > count / 2


def check_marks(query, hits):
    """Every hit has a mark, and every mark holds a match and starts and ends in a word."""
    patterns = query.patterns()
    for hit in hits:
        marks = list(shown_marks(hit))
        assert marks, (query, hit)
        for mark in marks:
            assert any(pattern.search(mark) for pattern in patterns), (query, mark)
            assert regex.fullmatch(r"\w(.*\w)?", mark), (query, mark)
