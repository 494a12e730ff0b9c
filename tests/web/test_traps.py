"""Endless URL spaces end with a reason, and large finite ones are crawled whole."""

import calendar
import datetime
import random
import secrets
import string
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.site import Reply, Site, page
from tests.web.crawling import ROUTINE, having

THIS_MONTH = datetime.date.today().year * 12
GERMAN = "Jänner Feber März April Mai Juni Juli August September Oktober November Dezember"


def prose(seed):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(8))


def query_of(target):
    return parse_qsl(target.partition("?")[2])


def soft_404(_):
    return page("Welcome", "help/")


def soft_404_with_a_menu(_):
    menu = ["help/", "about/us", "shop/", "news/", "v2/"]
    return page("Welcome", *menu, head=f"<meta name=token content={secrets.token_hex()}>")


def growing_path(target):
    return page(f"You are at {target}", "a/b/")


def months(names, link):
    def answer(target):
        month = int(target.rpartition("=")[2]) if "=" in target else THIS_MONTH
        links = [link.format(m // 12, m % 12 + 1) + f"n={m}" for m in (month - 1, month + 1)]
        return page(f"{names[month % 12]} {month // 12}: no events", *links)

    return answer


def facets(target):
    chosen = query_of(target)
    offers = [(name, value) for name in ("colour", "size", "brand", "fit") for value in "ab"]
    links = [f"/?{urlencode(sorted([*chosen, offer]))}" for offer in offers if offer not in chosen]
    return page(prose(target), *links)


def facets_in_one_parameter(target):
    chosen = dict(query_of(target)).get("tags", "").split(",")
    tags = [",".join(sorted({*chosen, tag} - {""})) for tag in "abcdefghij"]
    return page(prose(target), *(f"/?{urlencode({'tags': own})}" for own in tags))


def pagination(target):
    number = int(dict(query_of(target)).get("page", 1))
    return page(f"Results {number}0 to {number}9", f"/?sort=new&q=x&page={min(number + 1, 45)}")


def forum(target):
    """One script, whose query grows with each step from the front page to a thread's last page."""
    names = ["mod", "category", "board", "thread", "start"]
    chosen = query_of(target)
    onward = [[*chosen, (name, n)] for name in names[len(chosen) :][:1] for n in (1, 2)]
    back = [chosen[:n] for n in range(1, len(chosen))]
    return page(prose(target), *(f"/?{urlencode(link)}" for link in onward + back))


def blog(target):
    if target.endswith("post"):
        return page(prose(target))
    year, month = map(int, target.strip("/").split("/")) if target != "/" else (2020, 12)
    older = f"/{year - (month == 1)}/{(month - 2) % 12 + 1:02}/"
    return page(f"Archive: {prose(target)}", f"{target}post", *[older] * (year > 2016))


def numbered_issues(target):
    """Its pages differ only in numbers, but each month has an issue of its own."""
    if "issue" in target:
        return page(target)
    month = int(target[1:5]) * 12 + int(target[6:8]) - 1 if target != "/" else 2020 * 12
    older = f"/{(month - 1) // 12}/{(month - 1) % 12 + 1:02}/"
    return page(f"Issue {month}", f"issue-{month}", *[older] * (month > 2020 * 12 - 44))


def days(target):
    today = datetime.date.today()
    day = datetime.date.fromisoformat(target[1:]) if target != "/" else today
    links = [f"/{day + datetime.timedelta(step)}" for step in (-1, 1)]
    return page(f"{day:%A, %d %B %Y}: nothing planned", *links)


def folders(target):
    return page(f"Index of {target}", *["src/", "test/"] * (target.count("/") < 4))


# With the most pages that each may cost.
ENDLESS = {
    "soft_404": (soft_404, 5),
    "soft_404_with_a_menu": (soft_404_with_a_menu, 40),
    "growing_path": (growing_path, 5),
    "calendar": (months(calendar.month_name[1:], "/events/{}/{:02}?"), 80),
    "german_calendar": (months(GERMAN.split(), "/termine?year={}&month={}&"), 110),
    "days": (days, 85),
    "facets": (facets, 40),
    "facets_in_one_parameter": (facets_in_one_parameter, 60),
}
# With the number of pages in each.
FINITE = {
    "pagination": (pagination, 45),
    "forum": (forum, 63),
    "blog": (blog, 98),
    "numbered_issues": (numbered_issues, 90),
    "folders": (folders, 15),
}


def answering(answer):
    return lambda request: (
        Reply(status=404) if request.target in ROUTINE else answer(request.target)
    )


@pytest.fixture(scope="module")
def crawled(embedded):
    """One crawl of all these sites."""
    sites = {name: Site(default=answering(own[0])) for name, own in (ENDLESS | FINITE).items()}
    try:
        urls = [site.url() for site in sites.values()]
        yield embedded.crawl(*urls, max_pages_per_host=120), sites
    finally:
        for site in sites.values():
            site.close()


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_space_ends_with_a_reason(crawled, name):
    crawl, sites = crawled
    outcomes = crawl.outcomes(sites[name])
    assert outcomes["/"] == "indexed"
    assert set(outcomes.values()) == {"indexed", "skipped: trap"}
    assert len(sites[name].hits()) <= ENDLESS[name][1]
    assert all(row.detail for row in crawl.rows.values() if row.reason == "trap")


@pytest.mark.parametrize("name", FINITE)
def test_an_ordinary_site_is_crawled_whole(crawled, name):
    crawl, sites = crawled
    assert list(crawl.outcomes(sites[name]).values()) == ["indexed"] * FINITE[name][1]


def test_session_and_tracking_parameters_make_no_new_pages(embedded, serve):
    def answer(_):
        token = f"a1{secrets.token_hex(15)}"
        noise = [f"PHPSESSID={token}", f"sid={token}", f"utm_source={token}&fbclid={token}"]
        links = [f"/cat;jsessionid={token}.node2?p=1", *(f"/cat?p=1&{own}" for own in noise)]
        return page("shop", *links, "/cat?sid=7")

    site = serve(default=answering(answer))
    assert having("indexed", embedded.crawl(site.url()), site) == {"/", "/cat?p=1", "/cat?sid=7"}


def test_traps_are_followed_on_request(embedded, serve):
    site = serve(default=answering(soft_404))
    assert embedded.crawl(site.url(), follow_traps=True, depth=6).job.counts.indexed == 6
