"""When a schedule is due."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from trawline.errors import InvalidInput
from trawline.v1.api_pb2 import Schedule
from trawline_api.schedules.times import checked_schedule, next_due, seconds_in

BERLIN = ZoneInfo("Europe/Berlin")


def due_times(cron, start, count):
    schedule, now = (
        Schedule(cron=cron, time_zone=BERLIN.key),
        datetime.fromisoformat(start).timestamp(),
    )
    times = [now := next_due(schedule, now, now) for _ in range(count)]
    return [f"{datetime.fromtimestamp(each, BERLIN):%d %H:%M %Z}" for each in times]


def test_a_time_that_the_clocks_skip_is_due_right_after_the_gap():
    assert due_times("30 2 * * *", "2027-03-27T12:00Z", 2) == ["28 03:00 CEST", "29 02:30 CEST"]


def test_a_time_that_comes_twice_is_due_once():
    assert due_times("30 2 * * *", "2027-10-30T12:00Z", 2) == ["31 02:30 CEST", "01 02:30 CET"]
    assert due_times("30 2 * * *", "2027-10-31T02:10+01:00", 1) == ["01 02:30 CET"]


def test_an_hourly_schedule_goes_on_through_the_doubled_hour():
    expected = ["31 02:00 CEST", "31 02:00 CET", "31 03:00 CET"]
    assert due_times("@hourly", "2027-10-31T01:30+02:00", 3) == expected


def test_an_interval_keeps_its_beat_however_late_a_refresh_starts():
    assert next_due(Schedule(every="1h30m"), 1000, 1000 + 3 * 5400 + 17) == 1000 + 4 * 5400


@pytest.mark.parametrize("zone", ["America/Santiago", "Australia/Lord_Howe", "America/New_York"])
def test_a_daily_schedule_is_due_on_each_day_of_a_year(zone):
    rng = random.Random(zone)
    for hour in (0, 1, 2, 23):
        schedule = Schedule(cron=f"{rng.randrange(60)} {hour} * * *", time_zone=zone)
        due, days = 1_800_000_000, []
        for _ in range(365):
            due = next_due(schedule, due, due + rng.uniform(0, 7200))
            days.append(datetime.fromtimestamp(due, ZoneInfo(zone)).toordinal())
        assert days == list(range(days[0], days[0] + 365))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "either a cron expression or an interval"),
        ({"cron": "@daily", "every": "1h"}, "either"),
        ({"cron": "0 3 * *"}, "5 fields"),
        ({"cron": "0 25 * * *"}, "bad hour"),
        ({"cron": "0 0 30 2 *"}, "bad day-of-month"),
        ({"cron": "0 0 */31 2 1#2"}, "never matches"),
        ({"cron": "@daily", "time_zone": "../etc"}, "no time zone"),
        ({"cron": "@daily", "time_zone": "Europe"}, "no time zone"),
        ({"every": "6"}, "such as 30m"),
        ({"every": "0s"}, "from 1s"),
        ({"every": "-1h"}, "such as 30m"),
        ({"every": "1h", "longest_wait": "1d"}, "only an adaptive"),
        ({"every": "1h", "keep_jobs": -1}, "keeps from 1"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        next_due(checked_schedule(Schedule(**fields)), 1e9, 1e9)


def test_lengths_of_time_add_up():
    assert [seconds_in(text) for text in ("90s", "1.5h", "1d 12h")] == [90, 5400, 129_600]
