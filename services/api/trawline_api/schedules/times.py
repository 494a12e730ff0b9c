"""Checks a schedule, and says when it is due."""

import re
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from trawline.errors import InvalidInput, quoted
from trawline.v1.api_pb2 import Schedule

_DEFAULT_LONGEST_WAIT = "7d"
_DEFAULT_KEEP_JOBS = 10
_MAX_KEEP_JOBS = 1000
_MAX_CRON_LENGTH = 500
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AMOUNT = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([smhdw]) ?")
_MAX_DAYS = 3650
_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def checked_schedule(given: Schedule) -> Schedule:
    """With the defaults filled in. `next_due` finds any fault in `cron` and `every`."""
    if bool(given.cron) == bool(given.every):
        raise InvalidInput("a schedule needs either a cron expression or an interval (every)")
    if given.longest_wait and not given.adaptive:
        raise InvalidInput("only an adaptive schedule has a longest wait")
    if not 0 <= given.keep_jobs <= _MAX_KEEP_JOBS:
        raise InvalidInput(f"a schedule keeps from 1 to {_MAX_KEEP_JOBS:,} jobs")
    schedule = Schedule(keep_jobs=_DEFAULT_KEEP_JOBS)
    schedule.time_zone = "UTC" if given.cron else ""
    schedule.longest_wait = _DEFAULT_LONGEST_WAIT if given.adaptive else ""
    schedule.MergeFrom(given)
    if schedule.time_zone:
        _zone(schedule.time_zone)
    if schedule.adaptive:
        seconds_in(schedule.longest_wait)
    return schedule


def seconds_in(text: str) -> float:
    """Of a length of time such as `1d12h`."""
    written = text.strip()
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in _AMOUNT.findall(written))
    if _AMOUNT.sub("", written) or not 1 <= seconds <= _MAX_DAYS * _UNITS["d"]:
        raise InvalidInput(
            f"{quoted(text)} is not a length of time from 1s to {_MAX_DAYS}d, "
            "such as 30m, 6h, 1d12h or 2w"
        )
    return seconds


def next_due(schedule: Schedule, last_due: float, now: float) -> float:
    """The first due time after `now`. An interval is counted from `last_due`."""
    now = max(now, last_due)
    if schedule.every:
        interval = seconds_in(schedule.every)
        return last_due + interval * ((now - last_due) // interval + 1)
    # In an hour that comes twice, the first match may be one from its first pass.
    for due in _cron_times(schedule, now):
        if due > now:
            return due
    raise InvalidInput(f"the cron expression {quoted(schedule.cron)} never matches")


def _cron_times(schedule: Schedule, now: float) -> Iterator[float]:
    from cronsim import CronSim, CronSimError  # Most commands have no use for it.

    fields = _NAMED.get(schedule.cron.strip().lower(), schedule.cron)
    problem = "it needs 5 fields: minute, hour, day of the month, month and day of the week"
    if len(fields.split()) == 5 and len(fields) <= _MAX_CRON_LENGTH:
        try:
            times = CronSim(fields, datetime.fromtimestamp(now, _zone(schedule.time_zone)))
            return (moment.timestamp() for moment in times)
        except CronSimError as error:
            problem = str(error).lower()
    raise InvalidInput(f"{quoted(schedule.cron)} is not a cron expression: {problem}")


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(
            f"there is no time zone {quoted(name)}; give one such as Europe/Berlin or UTC"
        ) from None
