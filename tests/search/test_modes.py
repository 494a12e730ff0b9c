import pytest

from trawline.errors import InvalidInput, NotFound

# Query, options, and the pages found.
CASES = [
    ("art", "", "/lower"),
    ("GLENN", "", "/glenn /lower"),
    ("fox bears nowhere", "", "/fox /bear"),
    ("quick brown", "all_words", "/fox /bear"),
    ("flight pilot", "all_words", "/glenn"),
    ("fox bears", "all_words", ""),
    ("quick brown", "phrase", "/fox"),
    ("brown quick", "phrase", ""),
    ('"quick brown" gallery', "", "/fox /lower"),
    ("Glenn", "match_case", "/glenn"),
    ("glenn", "match_case", "/lower"),
    ("glenn Art", "match_case all_words", "/lower"),
    ("Glenn art", "match_case all_words", ""),
    ("modern Art", "match_case phrase", "/lower"),
    ("modern art", "match_case phrase", ""),
    ("art", "whole_word", "/lower"),
    ("art", "regex", "/glenn /lower /essay/original"),
    ("art", "regex whole_word", "/lower"),
    ("Art", "regex match_case", "/lower"),
    ("mart|fox", "regex whole_word", "/fox"),
    (".*Martin$", "regex", "/glenn"),
    ("^Martin l", "regex", "/glenn"),
    ("^John", "regex", ""),
    (r"flew\.\s+Pilot", "regex", ""),
    ("ick bro", "regex", "/fox"),
    ("qu.ck be.rs", "regex all_words", "/bear"),
    ("qu.ck br.wn", "regex all_words phrase", "/fox"),
    ("^Gall", "regex", "/lower"),
    (r"\Qos.path\E\.\Qjoin in C++", "regex", "/code"),
    (r"see [\w-:/]+ for", "regex", "/code"),
    (r"os\b[.]path", "regex", "/code"),
    (r"\b[.]path", "regex", "/code"),
    ("AAhaystackBB", "regex", "/blob"),
    ("(a*)*(a|aa)+haystack!", "regex", ""),
    ("join", "", "/code"),
    ("path.join", "", "/code"),
    ("snake", "", ""),
    ("a-b", "", "/code"),
    ("http://x", "", "/code"),
    ("C++", "", "/code"),
    ("c#", "", "/c"),
    ("::", "", "/code"),
    ('"', "", "/c"),
    ("'", "", "/code /counts"),
    ("100%", "", "/c"),
    ("(maybe", "", "/c"),
    ("title:fox AND* NOT^2 ~", "all_words", ""),
    ("café", "", "/fr"),
    ("cafe\u0301", "", "/fr"),
    ("caféine", "", "/fr"),
    ("ÉCOLE", "", "/fr"),
    ("кот", "", "/ru"),
    ("котле", "", ""),
    ("кот", "match_case", ""),
    (r"\b(пёс|кот)\b", "regex", "/ru"),
    (r"\bлета?\b", "regex", ""),
    (r"котл\w+ СТ", "regex", "/ru"),
    ("οδος", "", "/el"),
    ("بالعالم", "", "/ar"),
    ("软件", "", "/zh"),
    ("debian软件", "", "/zh"),
    ("debian", "", "/zh"),
    ("包管", "", ""),
    ("管理", "", "/zh /ja"),
    ("装D.*件包", "regex", "/zh"),
    ("パッケージ", "", "/ja"),
    ("패키지", "", "/ko"),
    ("दुनिया", "", "/hi"),
    ("🚀", "", "/emoji"),
    ("walrus", "", "/twin"),
    ("tides", "", "/essay/original"),
    ("tides", "regex", "/essay/original"),
    ("volcanoes", "", "/unlike"),
]


def flags(options):
    return dict.fromkeys(options.split(), True)


def test_what_each_exact_query_finds(library):
    found = {case[:2]: set(library.paths(case[0], exact=True, **flags(case[1]))) for case in CASES}
    assert found == {(query, options): set(paths.split()) for query, options, paths in CASES}


def test_any_text_is_a_query(library):
    many_words = " ".join(f"x{number}" for number in range(200))
    odd = [
        "\\",
        "\0",
        "|",
        "*",
        "{}",
        '""',
        "' UNION 1=1 --",
        "\u202e",
        "\ufe0f",
        "\u0301",
        "+long",
    ]
    for query in [*odd, "z" * 1000, "龘 " * 500, many_words]:
        for options in ("", "exact", "prefix", "all_words", "phrase match_case"):
            response = library.search(query, **flags(options))
            assert (response.total, response.complete) == (0, True), query


def test_title_then_heading_then_text(library):
    assert library.paths("heron") == ["/in-title", "/in-heading", "/in-text"]
    assert library.paths("quick brown")[:2] == ["/fox", "/bear"]


def marks(text, ranges):
    return [text[mark.start : mark.end] for mark in ranges]


@pytest.mark.parametrize(
    ("query", "options", "in_title", "in_text"),
    [
        ("art", "", [], ["art", "Art"]),
        ("Art", "match_case", [], ["Art"]),
        ("quick brown", "phrase", [], ["quick brown"]),
        ("fox the", "all_words", ["Fox"], ["the", "fox"]),
        (r"J\w+ Martin$", "regex", [], ["John Martin"]),
        ("a?rt", "regex whole_word", [], ["art", "Art"]),
        ("path.join C++", "", [], ["path.join", "C++"]),
        ("rocket", "", ["Rocket"], ["rocket", "rocket"]),
        ("r.cket", "regex", ["Rocket"], ["rocket", "rocket"]),
        ("软件", "", [], ["软件"]),
        ("КОТ", "", [], ["Кот"]),
        ("gallery", "", ["Gallery"], []),
    ],
)
def test_highlights_mark_what_matched(library, query, options, in_title, in_text):
    [hit] = library.search(query, **flags(options)).hits
    assert marks(hit.title, hit.title_ranges) == in_title
    assert [mark for s in hit.snippets for mark in marks(s.text, s.ranges)] == in_text
    assert hit.snippets


def test_markup_in_a_page_stays_text(library):
    [hit] = library.search("rocket").hits
    assert hit.title == "😀 Rocket <i>"
    assert hit.snippets[0].text.endswith("<b>rocket</b>")


def test_neighbouring_snippets_do_not_overlap(library):
    [hit] = library.search("needle").hits
    words = [word for s in hit.snippets for word in s.text.split() if word != "needle"]
    assert len(hit.snippets) == 3
    assert words == sorted(set(words), key=lambda word: int(word[1:]))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("*.Martin$", "character 1: * has nothing before it to repeat; did you mean .*Martin$ ?"),
        ("f(x", r"character 2: this ( is never closed; did you mean f\(x ?"),
        ("ab)", r"character 3: this ) was never opened; did you mean ab\) ?"),
        ("a[b", r"character 2: missing ]: [b; did you mean a\[b ?"),
        ("C++", r"did you mean C\+\+ ?"),
        ("ab\\", r"did you mean ab\\ ?"),
        ("a(?=b)", "character 2: lookaround and backreferences cannot run in linear time"),
        (r"(a)\1", "character 4: lookaround and backreferences"),
    ],
)
def test_an_invalid_expression_is_explained(library, pattern, message):
    with pytest.raises(InvalidInput) as error:
        library.search(pattern, regex=True)
    assert message in str(error.value)


def test_a_mistake_among_several_expressions_is_located_in_the_whole_query(library):
    with pytest.raises(InvalidInput, match=r"character 8: .* did you mean gather \\\(foo \?"):
        library.search("gather (foo", regex=True, all_words=True)


def test_bad_requests_name_their_cause(library):
    for query, options, cause in [
        (" ", {}, "empty"),
        ("x" * 1001, {}, "1,000 characters"),
        ("x", {"limit": -1}, "limit"),
        ("x", {"offset": -1}, "offset"),
        ("x", {"cursor": "next"}, "cursor"),
        ("x", {"budget_seconds": 301}, "budget"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            library.search(query, **options)
    with pytest.raises(NotFound, match="no-such-collection"):
        library.deployment.client.search("x", collection="no-such-collection")


@pytest.mark.parametrize("options", ["", "regex"])
def test_filters_and_their_counts(library, options):
    def counts(query):
        facets = library.search(query, facets=True, limit=1, budget_seconds=60, **modes).facets
        return {facet.name: {v.value: v.count for v in facet.values} for facet in facets}

    modes = flags(options)
    assert counts("quick") == {
        "collection": {library.collection: 3},
        "host": {library.site.host: 3},
        "language": {},
        "media_type": {"text/html": 2, "text/plain": 1},
    }
    assert counts("管理")["language"] == {"ja": 1, "zh": 1}
    assert library.paths("管理", language="JA", **modes) == ["/ja"]
    assert library.paths("quick", media_type="text/plain", **modes) == ["/notes.txt"]
    assert library.paths("fox", host=library.site.host, **modes) == ["/fox"]
    assert library.paths("fox", host="elsewhere.example", **modes) == []


def test_duplicates_are_indexed_but_shown_once(library):
    site, client = library.site, library.deployment.client
    assert set(library.crawl.outcomes(site).values()) == {"indexed"}
    aliases = {p.url: list(p.aliases) for p in client.pages(library.collection) if p.aliases}
    assert aliases == {
        site.url("/twin"): [site.url("/twin-longer")],
        site.url("/essay/original"): [site.url("/e")],
    }


def test_the_command_line(library):
    deployment, within = library.deployment, ("--collection", library.collection)
    found = deployment.cli_json("search", "Art", "--regex", "--case", "--whole-word", *within)
    assert (found["total"], found["hits"][0]["url"]) == (1, library.site.url("/lower"))
    shown = deployment.cli("search", "quick", "--limit", 2, "--facets", *within).stdout
    assert "the quick brown fox" in shown
    assert "3 pages found. Add --page 2 for more." in shown
    refused = deployment.cli("search", "--regex", "*.Martin$")
    assert (refused.returncode, "did you mean .*Martin$" in refused.stderr) == (2, True)
