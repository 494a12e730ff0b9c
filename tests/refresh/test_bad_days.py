"""A site's bad day is not its new content."""

import json
from email.utils import parsedate_to_datetime

import pytest

from tests.refresh.magazine import (
    BAD_DAYS,
    NOINDEX,
    Magazine,
    challenge,
    framed,
    long_notice,
    prose,
)
from tests.site import Reply, page, redirect
from trawline.v1.crawl_pb2 import Job


def test_nothing_that_stands_in_for_every_page_replaces_one(magazine):
    site = magazine(8)
    for name, reply in BAD_DAYS.items():
        site.break_down(reply)
        crawl = site.crawl()
        assert site.stored() == site.articles, name
        assert crawl.job.verdict == Job.INCOMPLETE, name
        assert site.held(crawl.id).keys() - {"/wartung"} == site.articles.keys(), name
        assert crawl.job.changes.held_back == len(site.held()), name
    site.client.replay(site.collection)
    assert site.stored() == site.articles
    changed = site.client.pages(site.collection, since=site.first.id)
    assert {site.path(p.url): p.removed for p in changed} == {"/wartung": True}

    site.trouble = {}
    back = site.crawl()
    assert (back.job.verdict, back.job.counts.unchanged, site.held()) == (Job.COMPLETE, 9, {})


def test_a_few_challenged_pages_stay_and_a_retry_finds_them_again(magazine):
    site = magazine(12)
    challenged, edited = site.paths[:3], site.paths[5]
    site.break_down(challenge, challenged)
    site.articles[edited] = prose("a new article")
    crawl = site.crawl()
    assert site.stored() == site.articles
    assert site.held() == dict.fromkeys(challenged, "notice")
    assert {crawl.outcomes(site.site)[path] for path in challenged} == {"failed: notice"}
    assert "now say the same" in crawl.rows[site.site.url(challenged[0])].detail

    still = site.retry(crawl)
    assert (still.job.verdict, site.stored()) == (Job.INCOMPLETE, site.articles)
    site.trouble = {}
    assert (site.retry(still).job.verdict, site.held()) == (Job.COMPLETE, {})


def test_a_known_notice_is_recognised_on_one_page_and_on_a_new_one(magazine):
    site = magazine(4)
    site.break_down(long_notice, site.paths[:2])
    site.crawl()
    before = dict(site.articles)
    site.paths.append("/new")
    site.break_down(long_notice, [site.paths[2], "/new"])
    site.crawl()
    assert site.stored() == before
    assert site.held() == dict.fromkeys([site.paths[2], "/new"], "notice")


def test_one_collapsed_page_is_held_and_a_whole_rewrite_goes_through(magazine):
    site = magazine(6)
    site.articles = {path: prose(f"second edition {path}", 45) for path in site.articles}
    rewrite = site.crawl()
    assert (rewrite.job.verdict, rewrite.job.changes.changed) == (Job.COMPLETE, 7)
    site.break_down(framed("Fehler beim Aufbau der Datenbankverbindung"), site.paths[:1])
    site.crawl()
    assert (site.stored(), site.held()) == (site.articles, {site.paths[0]: "collapsed"})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Page {n} of the guide", "Second edition, sheet {n}"),
        ("Berth costs {n}.50 a night", "Berth costs 9{n}.75 a night"),
        ("original{n}", "rewritten{n}0"),
    ],
)
def test_pages_that_differ_only_in_numbers_can_still_change(embedded, serve, before, after):
    site = Magazine(embedded, serve(), 5)
    for text in (before, after):
        site.articles |= {path: text.format(n=n) for n, path in enumerate(site.paths)}
        assert site.crawl().job.verdict == Job.COMPLETE
        assert site.stored() == site.articles


def test_a_soft_404_counts_as_a_404(magazine):
    site = magazine(12)
    error = page("Sorry.", title="404 Page not found")
    site.paths += ["/direct", "/help/404"]
    site.break_down(redirect("/oops"), site.paths[:3])
    site.trouble |= {"/oops": error, "/direct": error, "/help/404": error}
    crawl = site.crawl()
    outcomes = crawl.outcomes(site.site)
    assert (outcomes["/oops"], outcomes["/direct"]) == ("failed: soft_404",) * 2
    assert site.stored().keys() == {"/", *site.paths[3:]} - {"/direct"}
    assert (crawl.job.verdict, crawl.job.changes.removed) == (Job.COMPLETE, 3)


def test_pages_that_redirect_to_a_failure_have_failed(magazine):
    site = magazine(5)
    site.break_down(redirect("/closed", 301), site.paths[:4])
    site.trouble["/closed"] = Reply("no", 403)
    crawl = site.crawl()
    assert crawl.outcomes(site.site)[site.paths[0]] == "failed: http_error"
    assert (crawl.job.verdict, site.stored(), site.held()) == (Job.INCOMPLETE, site.articles, {})


def dated(body, date):
    def answer(request):
        since = request.headers.get("If-Modified-Since")
        if since and parsedate_to_datetime(since) >= parsedate_to_datetime(date):
            return Reply(status=304)
        return Reply(body, headers={"Last-Modified": date})

    return answer


@pytest.mark.parametrize("how", ["held", "confirmed", "met first"])
def test_a_notice_with_a_later_date_does_not_outlast_the_maintenance(deployment, serve, how):
    site = Magazine(deployment, serve(), 3)
    old, later = "Mon, 01 Jun 2026 00:00:00 GMT", "Fri, 01 Jan 2027 00:00:00 GMT"
    real = {path: dated(framed(text, *site.paths), old) for path, text in site.articles.items()}
    if how != "met first":
        site.trouble = real
        site.crawl()
    site.break_down(dated(page("Back soon"), later))
    crawl = site.crawl()
    if how == "confirmed":
        site.client.confirm_removals(crawl.id)
        assert set(site.stored().values()) == {"Back soon"}
    site.trouble = real
    site.crawl()
    assert site.stored() == site.articles


def test_a_seed_that_gives_nothing_is_no_success(deployment, serve):
    shell = '<div id="root"></div><script src="/app.js"></script>'
    for body, cause in ((page("x", head=NOINDEX), "not to index"), (shell, "JavaScript")):
        result = deployment.cli("crawl", serve({"/": body}).url(), "--rate=max", "--json")
        job = json.loads(result.stdout)
        assert (result.returncode, job["state"], job["verdict"]) == (3, "finished", "incomplete")
        assert cause in job["problems"][0]


def test_broken_links_are_no_shortfall_but_a_block_is(magazine):
    site = magazine(9)
    site.paths += [f"/missing{n}" for n in range(20)]
    assert site.crawl().job.verdict == Job.COMPLETE
    site.break_down(Reply("no", 403), site.paths[:4])
    assert list(site.crawl().job.problems) == [
        "4 of 10 pages could not be had, most often: the server answered with an error."
    ]


def titled(path, *paragraphs, header=""):
    title, body = prose(f"title {path}", 4), "".join(f"<p>{text}</p>" for text in paragraphs)
    return (
        f"<title>{title} | Harbour</title><header>{header}</header>"
        f"<main><div>Home / {title}</div><h1>{title}</h1>{body}</main>"
    )


def refreshed(embedded, serve, before, after):
    """A site whose pages change, its texts before that, and the job that met the change."""
    site = Magazine(embedded, serve(), 4)
    site.trouble = {path: before(path) for path in site.paths}
    site.crawl()
    texts = site.stored()
    site.trouble = {path: after(path) for path in site.paths}
    return site, texts, site.crawl()


APOLOGY = prose("apology", 30)
NOTICES = {
    "names the page": lambda p: titled(p, f"Sorry, {prose(f'title {p}', 4)} is away. {APOLOGY}"),
    "has an id of letters": lambda p: titled(p, f"{APOLOGY} {prose(f'id {p}', 1)}"),
    "has a tip of the day": lambda p: titled(p, APOLOGY, prose(f"tip {p}", 8)),
}


@pytest.mark.parametrize("notice", NOTICES.values(), ids=NOTICES)
def test_a_notice_that_differs_in_a_few_words_is_held(embedded, serve, notice):
    site, texts, crawl = refreshed(embedded, serve, lambda p: titled(p, prose(p, 40)), notice)
    assert (site.stored(), site.held()) == (texts, dict.fromkeys(site.paths, "notice"))
    site.trouble |= {path: titled(path, prose(path, 40)) for path in site.paths[1:]}
    site.retry(crawl)
    assert (site.stored(), site.held()) == (texts, {site.paths[0]: "notice"})


def test_stored_pages_that_answer_with_no_page_are_held(embedded, serve):
    site = Magazine(embedded, serve(), 4)
    site.crawl()
    replies = [Reply(status=204), Reply(status=202), Reply("{}", type="application/json")]
    site.trouble = dict(zip(site.paths, replies, strict=False))
    assert site.crawl().job.verdict == Job.INCOMPLETE
    assert (site.stored(), site.held().keys()) == (site.articles, site.trouble.keys())


def test_a_kept_heading_and_breadcrumb_hide_no_loss(embedded, serve):
    site, texts, _ = refreshed(
        embedded, serve, lambda p: titled(p, prose(p, 7)), lambda p: titled(p, "Unavailable")
    )
    assert (site.stored(), site.held()) == (texts, dict.fromkeys(site.paths, "notice"))


def chinese(path):
    return "".join(chr(0x4E00 + ord(letter) * n % 5000) for n, letter in enumerate(prose(path, 30)))


REAL_CHANGES = {
    "shorter": lambda p: titled(p, prose(f"summary {p}", 25)),
    "cut": lambda p: titled(p, prose(p, 60)),
    "translated": lambda p: titled(p, chinese(p)),
    "with a box to sign in": lambda p: titled(
        p, prose(f"new {p}", 140), header="<form><input type=password></form>"
    ),
}


@pytest.mark.parametrize("change", REAL_CHANGES.values(), ids=REAL_CHANGES)
def test_a_real_change_of_every_page_goes_through(embedded, serve, change):
    _, _, crawl = refreshed(
        embedded, serve, lambda p: titled(p, prose(p, 60), prose(f"more {p}", 80)), change
    )
    assert (crawl.job.verdict, crawl.job.changes.changed) == (Job.COMPLETE, 4)


def test_pages_that_move_with_their_content_are_not_held(magazine):
    site = magazine(6)
    for path in site.paths:
        site.articles[f"/new{path}"] = site.articles.pop(path)
        site.trouble[path] = redirect(f"/new{path}", 301)
    crawl = site.crawl()
    assert (crawl.job.verdict, site.stored()) == (Job.COMPLETE, site.articles)
