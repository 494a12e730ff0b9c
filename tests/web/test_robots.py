import base64
import json
import random
import re

import can_ada
import pytest

from tests.web.public_sets import public_set
from trawline_fetcher.politeness.robots import MAX_ROBOTS_BYTES, Robots

SITE = "http://site.test"
CONTRADICTED_BY_RFC = {
    **dict.fromkeys([110, 112], "2.2.2: non-ASCII octets are escaped before comparison"),
    113: "2.2.2: escapes of unreserved characters are decoded before comparison",
    **dict.fromkeys([193, 199, 203, 344], "2.2.2: /robots.txt is always allowed"),
}


def parse(text, agent="Trawline"):
    return Robots.parse(text.encode(), agent, f"{SITE}/robots.txt")


def allowed(rules, path):
    url = can_ada.parse(SITE + path).href
    return parse(f"User-agent: *\n{rules}").forbidding_rule(url) is None


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_bom_does_not_hide_the_first_group(newline):
    robots = parse(newline.join(["\ufeffUser-agent: *", "", "disallow : /staff # private"]))
    assert robots.forbidding_rule(f"{SITE}/staff") == "line 3: Disallow: /staff"


@pytest.mark.parametrize(
    ("path", "expected"),
    [("/a?sort=1", False), ("/?preview=1", False), ("/", True), ("/list/sort=az", True)],
)
def test_wildcards_and_queries(path, expected):
    rules = "Disallow: /*sort=\nDisallow: /?preview\nAllow: /list/sort=az$"
    assert allowed(rules, path) is expected


@pytest.mark.parametrize(
    ("pattern", "blocked", "free"),
    [
        ("/go/a%2Fb", "/go/a%2fb", "/go/a/b"),
        ("/go/a/b", "/go/a/b", "/go/a%2Fb"),
        ("/a%3Fb", "/a%3Fb", "/a?b"),
        ("/a%2A", "/a*", "/ab"),
        ("/a%24", "/a$b", "/a"),
        ("/a$b", "/a$b", "/a"),
        ("/%7Eme", "/~me", "/%257Eme"),
        ("/café", "/caf%c3%a9", "/caf%E9"),
        ("/a b", "/a%20b", "/a"),
        ("/?q='", "/?q='", "/?q="),
        ("/a?", "/a?", "/a#?"),
    ],
)
def test_escapes_keep_their_meaning(pattern, blocked, free):
    assert not allowed(f"Disallow: {pattern}", blocked)
    assert allowed(f"Disallow: {pattern}", free)


def test_sitemap_lines_are_resolved():
    listed = ["/maps/a.xml", f"{SITE}/b.xml", "b.xml", "//other.test/c", "http://[", "file:///x"]
    robots = parse("".join(f"Sitemap: {url}\n" for url in listed))
    assert robots.sitemaps == [f"{SITE}/maps/a.xml", f"{SITE}/b.xml", "http://other.test/c"]


def test_robots_txt_is_not_its_own_sitemap():
    assert parse("Sitemap: /robots.txt\nSitemap:").sitemaps == []


@pytest.mark.parametrize(
    ("name", "ours"),
    [("TRAWLINE", True), ("Trawline/1.0", True), ("trawl", False), ("trawline-x", False)],
)
def test_a_group_must_name_the_whole_token(name, ours):
    robots = parse(f"User-agent: *\nDisallow: /\nUser-agent: {name}\nDisallow:")
    assert (robots.forbidding_rule(f"{SITE}/") is None) is ours


@pytest.mark.parametrize(
    ("value", "delay"),
    [("2.5", 2.5), ("0", 0), ("-1", None), ("nan", None), ("1e999", None), ("soon", None)],
)
def test_crawl_delay_is_finite_and_our_own(value, delay):
    robots = parse(f"User-agent: *\nCrawl-delay: {value}\nUser-agent: other\nCrawl-delay: 99")
    assert robots.crawl_delay == delay


def test_a_rule_cut_by_the_size_limit_is_dropped():
    start, cut = "User-agent: *\nDisallow: /a\n", "\nDisallow: /"
    robots = parse(start.ljust(MAX_ROBOTS_BYTES - len(cut), "#") + cut + "private")
    assert robots.forbidding_rule(f"{SITE}/a")
    assert not robots.forbidding_rule(f"{SITE}/private")


def test_many_wildcards_do_not_backtrack():
    assert allowed("Disallow: /" + "*a" * 5000 + "*b", "/" + "a" * 50_000)


def test_matching_agrees_with_regular_expressions():
    rng = random.Random(1)
    for _ in range(3000):
        path = "/" + "".join(rng.choices("ab/", k=rng.randrange(6)))
        rules, matches = [], [(0, True)]
        for verb in rng.choices(["Allow", "Disallow"], k=4):
            pattern = "/" + "".join(rng.choices("ab/*", k=rng.randrange(5))) + rng.choice(["", "$"])
            rules.append(f"{verb}: {pattern}")
            if re.match(pattern.replace("*", ".*"), path):
                matches.append((len(pattern), verb == "Allow"))
        assert allowed("\n".join(rules), path) is max(matches)[1], (rules, path)


def test_googles_standard_cases_pass_unless_the_rfc_contradicts_them():
    cases = json.loads((public_set("robotstxt-spec-test") / "cases.json").read_bytes())
    failed = set()
    for index, case in enumerate(cases):
        if case["kind"] == "standard":
            body = base64.b64decode(case["robots_txt_base64"])
            robots = Robots.parse(body, case["user_agent"], f"{SITE}/robots.txt")
            if (robots.forbidding_rule(can_ada.parse(case["url"]).href) is None) != case["allowed"]:
                failed.add(index)
    assert failed == set(CONTRADICTED_BY_RFC)
