"""Default search: a word in all its forms, corrections, own content, sections and prefixes."""

import pytest

from tests.search.conftest import Library
from tests.site import page
from trawline.errors import InvalidInput
from trawline.v1.api_pb2 import SearchRequest
from trawline_api.search.matcher import is_scan

MENU = "<nav><a href=#a>Billing</a> <a href=#b>Imprint</a></nav>"
FILLER = "Some more words fill this page, and say little. " * 12
GUIDE = (
    f"<h1>Guide</h1><p>{'Python is a language. ' * 30}"
    f"<h2 id=syntax>Syntax</h2><p>Python has blocks. {FILLER}"
    f"<h3 id=assignment>Assignment</h3><p>Python {FILLER} It has the walrus operator."
)


def framed(title, body, language="en"):
    return f"<!doctype html><html lang={language}><title>{title}</title>{MENU}<main>{body}</main>"


ROUTES = {
    "/hooks": framed("Events", "<p>Webhooks tell you of events"),
    "/hook": framed("Event", "<p>A webhook tells you of one event"),
    "/city": framed("Trips", "<p>Málaga has ﬁbre in every Straße"),
    "/names": framed("Errors", "<p>ReadTimeoutError follows max_retry_count in os.path.join"),
    "/lists": framed("Lists", "<p>A list comprehension in C++ has no path to join"),
    "/c": framed("Plain", "<p>Plain C is what it is, in version2"),
    "/pay": framed("Paying", f"<p>{FILLER * 5} Billing is monthly."),
    "/tax": framed("Tax", f"<p>{FILLER * 4} Your billing address counts."),
    "/guide": framed("Guide", GUIDE),
    "/de": framed("Stadt", "<p>Die Häuser und die Kinder", "de"),
    "/kind": framed("Manners", "<p>Be kind"),
    "/zh": framed("安装", "<p>安装Debian软件包。管理系统", "zh"),
    **{f"/{number}": framed(f"Note {number}", f"<p>Python note {number}") for number in range(60)},
}


@pytest.fixture(scope="module")
def site(deployment):
    with Library(deployment, ROUTES) as library:
        yield library


def marks(hit):
    return [s.text[mark.start : mark.end] for s in hit.snippets for mark in s.ranges]


def test_a_word_is_found_in_its_other_forms(site):
    expected = {
        "webhook": ["/hook", "/hooks"],
        "webhooks": ["/hooks", "/hook"],
        "malaga": ["/city"],
        "fibre": ["/city"],
        "strasse": ["/city"],
        "timeout": ["/names"],
        "retries": ["/names"],
        "retry_count": ["/names", "/tax"],
        "haus": ["/de"],
        "kinder": ["/de"],
        "debian": ["/zh"],
        "如何安装软件": ["/zh"],
        "os.path.join": ["/names"],
        "C++": ["/lists"],
        '"webhook"': ["/hook"],
        "what is a comprehension?": ["/lists"],
    }
    assert {query: site.paths(query) for query in expected} == expected
    assert site.paths("what it is")[0] == "/c"
    assert marks(site.search("timeout retry").hits[0]) == ["ReadTimeoutError", "max_retry_count"]
    assert site.paths("malaga timeout", exact=True) == []


def test_only_unknown_words_are_corrected(site):
    expected = {
        "list comprehention": "list comprehension",
        "Python wlarus!": "Python walrus!",
        "malgaa": "málaga",
        "webhooks": "",
        '"wlarus"': "",
        "version3": "",
        "imprint": "",
        "zzzzzz": "",
    }
    assert {query: site.search(query).corrected_query for query in expected} == expected
    assert site.paths("python wlarus", all_words=True) == ["/guide"]
    assert site.search("wlarus", exact=True).total == 0


def test_the_frame_counts_only_for_words_that_are_nowhere_else(site):
    assert sorted(site.paths("billing")) == ["/pay", "/tax"]
    assert site.search("billing", exact=True).total == site.search("imprint").total == len(ROUTES)


@pytest.mark.parametrize("exact", [False, True])
def test_a_hit_is_the_section_with_the_rarest_word(site, exact):
    [hit] = site.search("python walrus", all_words=True, exact=exact).hits
    assert hit.section.url == site.site.url("/guide#assignment")
    assert hit.section.headings == ["Guide", "Syntax", "Assignment"]
    assert marks(hit)[0] == "walrus"


def test_the_last_word_may_be_unfinished(site):
    assert site.paths("python wal", prefix=True, all_words=True) == ["/guide"]
    assert site.paths("mala", prefix=True) == ["/city"]
    assert site.paths("timeo", prefix=True) == ["/names"]
    assert site.paths("wal ", prefix=True) == site.paths("wal") == []
    assert site.search("comrpeh", prefix=True).corrected_query == "comprehension"
    with pytest.raises(InvalidInput, match="prefix"):
        site.search("wal", prefix=True, regex=True)


def test_paging_goes_past_the_pages_that_are_ranked_again(site):
    everything = site.search("python", limit=100)
    pages = [site.search("python", offset=offset, limit=13) for offset in range(0, 65, 13)]
    assert [hit.url for each in pages for hit in each.hits] == [h.url for h in everything.hits]
    assert len({hit.url for hit in everything.hits}) == everything.total == pages[-1].total == 61
    scores = [hit.score for hit in everything.hits]
    assert scores == sorted(scores, reverse=True)


def test_a_vocabulary_is_its_collections_own_and_follows_its_pages(site, deployment, serve):
    before = [(hit.url, hit.score) for hit in site.search("webhook walrus").hits]
    other = serve({"/a": page("quokkas and a webhook"), "/b": page("another webhook")})
    collection = deployment.crawl(other.url("/a"), other.url("/b")).collection

    def correction(**where):
        return deployment.client.search("quokaks", **where).corrected_query

    assert correction(collection=collection) == "quokkas"
    assert correction(collection=site.collection) == ""
    assert [(hit.url, hit.score) for hit in site.search("webhook walrus").hits] == before
    deployment.client.delete_pages(collection, "*/a")
    assert correction(collection=collection) == ""


def test_the_command_line_shows_the_correction_and_the_section(site):
    shown = site.deployment.cli("search", "wlarus", "--collection", site.collection).stdout
    assert "Showing results for: walrus" in shown
    assert "/guide#assignment\n  Syntax > Assignment\n" in shown


def test_which_searches_are_scans():
    def scans(query, **options):
        return is_scan(SearchRequest(query=query, **options))

    assert not any([scans("C++"), scans("::"), scans("a", exact=True), scans("a", prefix=True)])
    assert all([scans("a", regex=True), scans("a", match_case=True), scans("::", exact=True)])
    assert all([scans("a", offset=5000), scans("a", cursor="5000-5000")])
