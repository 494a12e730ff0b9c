from collections import Counter

import pytest

from tests.search.brute_force import words_in
from tests.site import page
from trawline.errors import InvalidInput, NotFound


def pairs(response):
    return [(word.word, word.count) for word in response.words]


def test_a_page_by_count_and_alphabetically(library):
    client, url = library.deployment.client, library.site.url("/counts")
    by_count = client.words(url=url, collection=library.collection)
    assert pairs(by_count) == [("ant", 3), ("bee", 3), ("émile", 1), ("s", 1), ("zebra", 1)]
    top = client.words(url=url, collection=library.collection, limit=1)
    assert (pairs(top), top.total, top.distinct, top.pages) == ([("ant", 3)], 9, 5, 1)
    listed = library.deployment.cli_json("words", url, "--sort", "alpha")["words"]
    assert [word["word"] for word in listed] == ["ant", "bee", "émile", "s", "zebra"]


def test_korean_is_counted_in_words_and_chinese_in_characters(library):
    def words(path):
        response = library.deployment.client.words(
            url=library.site.url(path), collection=library.collection
        )
        return {word.word for word in response.words}

    assert words("/ko") == {"데비안은", "패키지를", "관리합니다"}
    assert words("/zh") == {"debian", *"安装软件包管理系统"}


def test_a_job_counts_its_pages_whether_or_not_they_changed(deployment, serve):
    texts = {f"/{n}": f"Shared shared, only{n} os.path.join Ключ " * n for n in range(1, 6)}
    site = serve({path: page(text) for path, text in texts.items()})
    expected = Counter(word.lower() for text in texts.values() for word in words_in(text))
    first = deployment.crawl(*map(site.url, texts))
    again = deployment.crawl(*map(site.url, texts), collection=first.collection)
    for crawl in (first, again):
        response = deployment.client.words(job_id=crawl.id, sort="alpha")
        assert pairs(response) == sorted(expected.items())
        assert (response.total, response.pages) == (expected.total(), 5)


def test_mistakes(library):
    client = library.deployment.client
    with pytest.raises(InvalidInput, match="either a job or a URL"):
        client.words()
    with pytest.raises(NotFound, match="not in the index"):
        client.words(url=library.site.url("/never"))
