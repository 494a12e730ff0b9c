"""How often an adaptive schedule asks about one page."""

import random
from itertools import pairwise

import pytest

from trawline.crawl.adaptive import is_due
from trawline.crawl.sitemaps import read_sitemap
from trawline.v1.pipeline_pb2 import Document, JobRecord, LastSeen

HOUR, START = 3600, 1_800_000_000
WEEK = 168


def hours_asked(changes, hours, dated=False):
    """Under an hourly schedule, for a page that changes just before these hours."""
    document = Document(fetch_time=START, change_time=START, added_by_job="0", changed_by_job="0")
    seen, asked = LastSeen(), [0]
    for hour in range(1, hours):
        now = START + hour * HOUR
        record = JobRecord(overdue_time=now + HOUR - WEEK * HOUR)
        record.job.submit_time = now
        changed = max((each for each in changes if each <= hour), default=-10_000)
        date = (START + changed * HOUR - 60) * dated
        if is_due(record, date, document, seen):
            if changed > asked[-1]:
                document.fetch_time = document.change_time = now
                document.changed_by_job = str(hour)
            seen = LastSeen(seen_time=now, sitemap_time=date)
            asked.append(hour)
    return asked


def test_a_page_that_never_changes_is_asked_ever_less_often():
    gaps = [after - before for before, after in pairwise(hours_asked([], 1500))]
    assert gaps == sorted(gaps)
    assert (gaps[0], gaps[-1]) == (1, WEEK)


def test_a_page_that_keeps_changing_is_always_asked():
    assert hours_asked(range(50), 50) == list(range(50))


def test_an_old_date_in_the_sitemap_counts_as_history():
    assert hours_asked([], 200, dated=True) == [0, 1, 1 + WEEK]


@pytest.mark.parametrize("seed", range(3))
def test_no_change_waits_past_the_longest_wait_and_none_at_all_with_a_date(seed):
    changes = random.Random(seed).sample(range(1, 1000), 3)
    assert max(b - a for a, b in pairwise(hours_asked(changes, 1200))) <= WEEK
    assert set(changes) <= set(hours_asked(changes, 1200, dated=True))


def test_a_sitemaps_dates_are_read_and_bad_ones_ignored():
    dates = ["1970-01-02", "1970-01-01T02:00:00+01:00", "yesterday"]
    entries = "".join(
        f"<url><loc>/{n}</loc><lastmod>{d}</lastmod></url>" for n, d in enumerate(dates)
    )
    sitemap = read_sitemap(f"<urlset>{entries}</urlset>".encode(), "http://a.test/")
    assert len(sitemap.pages) == 3
    assert sitemap.times == {"http://a.test/0": 86_400, "http://a.test/1": 3600}
