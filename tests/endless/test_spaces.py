"""Endless spaces end, finite ones are crawled whole, and no order of answers changes either."""

import random

import pytest

from tests.endless import sites
from tests.endless.simulation import crawl
from tests.endless.sites import Shop, calendar, listing, tree
from trawline_parser.endless import offers

CALENDARS = {
    "offset": calendar("/cal?calparms=Diary,2027,1,{n}", "{d:%B %Y}"),
    "bare_offset": calendar("/cal?offset={n}", "{ru} {d.year} г."),
    "with_year_steps": calendar(
        "/cal?y={d.year}&m={d.month}", "{de} {d.year}", steps=(-12, -1, 1, 12)
    ),
    "month_names": calendar("/termine/{d.year}/{de}", "Termine im {de} {d.year}"),
    "japanese": calendar("/c/{n}", "{d.year}年{d.month}月"),
    "thai": calendar("/c?m={n}", "{ru} {thai}"),
    "with_links_of_its_own": calendar(
        "/c?m={n}", "{de} {d.year}", more=lambda n: [f"/login?next=/c?m={n}", f"/c?m={n}&print=yes"]
    ),
    "with_days_by_offset": calendar(
        "/c?m={n}", "{de} {d.year}", more=lambda n: [f"/day?d={n * 30 + k}" for k in range(3)]
    ),
    "printing_its_offset": calendar("/c?m={n}", "Offset {n}\n{de} {d.year}"),
    "with_a_token": calendar(
        "/c?m={n}", "{de} {d.year}", footer=lambda n: random.Random(n).randbytes(16).hex()
    ),
    "with_the_time": calendar(
        "/c/{d:%Y-%m}", "{de} {d.year}", footer=lambda n: f"9:{n % 49 + 10}:07, {abs(n)} ms"
    ),
    "with_a_visitor_count": calendar(
        "/c/{d:%Y-%m}", "{de} {d.year}", footer=lambda n: f"visitor {5000 + n}"
    ),
    "days": calendar("/tag?n={n}", "{w}, {d.day}. {de} {d.year}", "day"),
    "spelt_days": calendar("/{d.day}-{de}-{d.year}", "{w}, {d.day}. {de} {d.year}", "day"),
    "timestamps": calendar("/day/{stamp}", "{w} {d:%d.%m.%Y}", "day", (-7, -1, 1, 7)),
}
# With the number of pages in each.
FINITE = {
    "numbered_pages": (listing(90, "Page {}"), 91),
    "same_text_with_items": (listing(80, "Results", items=1), 161),
    "ids_like_years": (listing(80, "© 2027", "/list/{}", 1, first_id=1950), 161),
    "pictures_alone": (listing(90, "Photo <img src=/photo.jpg?id={}>"), 91),
    "numbers_beside_a_year": (listing(90, "Screw M{}0 © 2026"), 91),
    "chosen_by_three_parameters": (sites.selected(), 160),
    "identical_pages_above_documents": (sites.wrappers, 90),
    "codes_beside_a_date": (listing(90, "Notice AB-100000{} of 2020-03-04"), 91),
    "threads": (sites.threads, 104),
    "thin_archive": (sites.thin_archive, 202),
    "same_items_twice": (sites.categories, 213),
    "translated": (
        sites.translated(lambda lang, name: f"/?doc={name}" + "&lang=de" * bool(lang)),
        162,
    ),
    "same_names_at_each_level": (tree(["a", "b", "c", "d"], 4, "Folder {}".format), 337),
    "numbered_tree": (tree(["part-{}-a", "part-{}-b", "part-{}-c"], 5), 364),
    "thin_graph": (sites.graph(300, 1900), 301),
}


@pytest.mark.parametrize(("number", "spelling"), list(enumerate(sites.SPELLINGS)))
def test_filters_end_however_they_are_written(stores, number, spelling):
    shop = Shop(spelling, is_sorted=bool(number % 2))
    requested = crawl(stores, shop)
    assert shop.items <= requested
    assert len(requested) < 200


def test_items_that_only_some_filters_show_are_reached(stores):
    shop = Shop("segments", shown=2)
    requested = crawl(stores, shop)
    assert shop.items <= requested
    assert len(requested) < 300


@pytest.mark.parametrize("defaults", [True, False])
def test_sort_orders_and_views_do_not_multiply(stores, defaults):
    requested = crawl(stores, sites.sorted_list(defaults))
    assert {f"/item/{n}" for n in range(30)} <= requested
    assert len(requested) < 300


@pytest.mark.parametrize("name", CALENDARS)
def test_an_empty_calendar_ends(stores, name):
    assert len(crawl(stores, CALENDARS[name])) < 200


@pytest.mark.parametrize("name", FINITE)
def test_a_site_of_thin_or_similar_pages_is_crawled_whole(stores, name):
    site, pages = FINITE[name]
    assert len(crawl(stores, site)) == pages


def test_a_calendar_is_followed_through_three_empty_years(stores):
    events = {-36: ["/fair"], 36: ["/regatta"]}
    site = calendar("/c/{d:%Y-%m}", "{de} {d.year}", more=lambda n: events.get(n, []))
    assert {"/fair", "/regatta"} <= crawl(stores, site)


def test_a_counter_ends_and_a_longer_listing_of_items_does_not(stores, monkeypatch):
    monkeypatch.setattr(offers, "ROUNDS_OF_NUMBERS", 10)
    assert len(crawl(stores, listing(10**9, "Page {}"))) < 120
    assert len(crawl(stores, listing(100, "Page {}", items=1, first_id=500))) == 201


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_order_of_answers_nor_a_crash_changes_what_is_requested(stores, seed):
    rng = random.Random(seed)
    shop = Shop(rng.choice(list(sites.SPELLINGS)), seed, rng.randint(5, 20), rng.randint(3, 8))
    parts = [shop, rng.choice(list(CALENDARS.values())), listing(20, "Page {}")]

    def site(target):
        if target in sites.MENU:
            return sites.prose(target), [link for part in parts for link in part(target)[1]]
        is_shop, is_list = target.startswith(("/shop", "/item")), target.startswith("/list")
        return parts[0 if is_shop else 2 if is_list else 1](target)

    depth = rng.choice([-1, -1, 8])
    assert crawl(stores, site, 1, depth) == crawl(stores, site, 2, depth, crashes=0.2)


def test_a_host_that_goes_ahead_of_another_is_asked_for_the_same(stores):
    shop = Shop("commas", shown=3)
    origins = ["http://a.test", "http://b.test"]
    assert crawl(stores, shop, origins=origins) == crawl(stores, shop)
