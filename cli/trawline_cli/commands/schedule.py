"""`schedule`: sets, ends, shows and lists schedules."""

from argparse import Namespace
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from trawline.client import Client
from trawline.errors import InvalidInput
from trawline.rpc.json_format import enum_name, to_plain
from trawline.settings import Settings
from trawline.v1.api_pb2 import Schedule, ScheduleStatus
from trawline.v1.crawl_pb2 import Job
from trawline_cli.output import note, print_json, print_table, say
from trawline_cli.session import Session


def schedule(arguments: Namespace, settings: Settings) -> None:
    values = {field.name: getattr(arguments, field.name) for field in Schedule.DESCRIPTOR.fields}
    is_setting = any(value not in (None, False) for value in values.values())
    if arguments.off and is_setting:
        raise InvalidInput("--off takes no other option")
    if (arguments.off or is_setting) and not arguments.collection:
        raise InvalidInput("name the collection, as in `trawline schedule docs --every 6h`")
    client = Session(settings).client
    if not arguments.collection:
        _list(client, arguments.json)
    elif is_setting:
        if arguments.cron and not arguments.time_zone:
            values["time_zone"] = _local_zone()
        _show(client.schedule(arguments.collection, **values), arguments)
    else:
        if arguments.off:
            client.unschedule(arguments.collection)
        _show(next(iter(client.schedules(arguments.collection)), None), arguments)


def _local_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except (ZoneInfoNotFoundError, ValueError):
        raise InvalidInput("this machine's time zone has no name; give --time-zone") from None


def _list(client: Client, as_json: bool) -> None:
    found = client.schedules()
    if as_json:
        print_json([to_plain(status) for status in found])
    elif found:
        rows = [(s.collection, _when(s.schedule), _next(s), _last(s), s.problem) for s in found]
        print_table(("collection", "when", "next", "last", "problem"), rows)
    else:
        note("There are no schedules. Set one with `trawline schedule COLLECTION --every 6h`.")


def _show(status: ScheduleStatus | None, arguments: Namespace) -> None:
    if arguments.json:
        print_json(status)
        return
    if status is None:
        say(f"{arguments.collection} has no schedule.")
        return
    say(f"{status.collection} is refreshed {_when(status.schedule)}.")
    wait, last = status.schedule.longest_wait, status.last_job
    lines = {
        "Next": _next(status),
        "Last": _last(status),
        "Because": last.error or " ".join(last.problems),
        "Adaptive": wait and f"no page goes unasked for longer than {wait}",
        "Problem": status.problem,
    }
    for label, text in lines.items():
        if text:
            say(f"  {label + ':':10}{text}")


def _when(schedule: Schedule) -> str:
    if schedule.every:
        return f"every {schedule.every}"
    return f"at '{schedule.cron}' ({schedule.time_zone})"


def _next(status: ScheduleStatus) -> str:
    return _clock_time(status.next_time, status.schedule)


def _last(status: ScheduleStatus) -> str:
    if not (job := status.last_job).id:
        return "none"
    state = "incomplete" if job.verdict == Job.INCOMPLETE else enum_name(Job.State, job.state)
    return f"{_clock_time(job.submit_time, status.schedule)}, job {job.id}, {state}"


def _clock_time(seconds: float, schedule: Schedule) -> str:
    zone = ZoneInfo(schedule.time_zone) if schedule.time_zone else None
    return f"{datetime.fromtimestamp(seconds).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
