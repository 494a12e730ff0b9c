"""A collection's schedule, and the form that sets it."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from trawline.crawl.options import Option
from trawline.errors import InvalidInput
from trawline.v1.api_pb2 import GetSavedCrawlResponse, Schedule, ScheduleStatus
from trawline.wording import sentence
from trawline_ui.actions import Result, submit_button
from trawline_ui.connection import client
from trawline_ui.crawl_settings import read_number
from trawline_ui.forms import Form
from trawline_ui.markup import draw, notice, tag
from trawline_ui.views import variables
from trawline_ui.wording import due

_LABELS = {
    "every": "Refresh every",
    "cron": "Or at set times, as cron",
    "time_zone": "Time zone of those times",
    "adaptive": "Ask less often about pages that seldom change",
    "longest_wait": "But ask about each at least every",
    "keep_jobs": "Jobs to keep",
}
_KEEP_JOBS = Option(int, range=(1, 1000))


def schedule_in_words(schedule: Schedule) -> str:
    return (
        f"Every {schedule.every}" if schedule.every else f"{schedule.cron} ({schedule.time_zone})"
    )


def show(name: str, saved: GetSavedCrawlResponse, status: ScheduleStatus | None) -> None:
    schedule = status.schedule if status else Schedule()
    initial = {field: getattr(schedule, field) or "" for field in _LABELS}
    initial["time_zone"] = schedule.time_zone or st.context.timezone or "UTC"
    form = Form(f"schedule/{name}", initial, labels=_LABELS | variables.labels(saved))
    draw(_status(status))
    with st.form(form.key):
        _inputs(form)
        variables.inputs(form, saved)
        with st.container(horizontal=True):
            submit_button("Save schedule", partial(_save, name, form, saved))
            if status:
                submit_button("Turn off", partial(_turn_off, name), is_primary=False)


def _status(status: ScheduleStatus | None) -> Markup:
    if status is None:
        return tag("p.quiet", "This collection is refreshed only when you ask.")
    when = tag(
        "p", tag("b", schedule_in_words(status.schedule)), f", next {due(status.next_time)}."
    )
    problem = sentence(status.problem)
    return when + notice("warn", problem) if problem else when


def _inputs(form: Form) -> None:
    form.row({"every": "Such as 30m, 6h, 1d or 2w", "cron": "0 3 * * *", "time_zone": "UTC"})
    form.checkbox("adaptive")
    form.row({"longest_wait": "7d", "keep_jobs": "10"})


def _save(name: str, form: Form, saved: GetSavedCrawlResponse) -> Result:
    every, cron, adaptive = form.text("every"), form.text("cron"), bool(form.value("adaptive"))
    if bool(every) == bool(cron):
        raise InvalidInput(f"fill in just one of “{_LABELS['every']}” and “{_LABELS['cron']}”")
    keep = form.text("keep_jobs")
    client().schedule(
        name,
        every=every,
        cron=cron,
        time_zone=form.text("time_zone") if cron else "",
        adaptive=adaptive,
        longest_wait=form.text("longest_wait") if adaptive else "",
        keep_jobs=read_number(keep, _KEEP_JOBS, f"“{_LABELS['keep_jobs']}”") if keep else 0,
        variables=variables.read(form, saved),
    )
    return Result("The schedule is saved.")


def _turn_off(name: str) -> Result:
    client().unschedule(name)
    return Result("The schedule is off.")
