"""Collections: the list, kept up to date."""

import streamlit as st

from trawline.v1.api_pb2 import CollectionSummary, ScheduleStatus
from trawline_ui import address
from trawline_ui.address import link
from trawline_ui.connection import client
from trawline_ui.markup import badge, draw, empty_state, errors_shown, table, tag
from trawline_ui.views import collection
from trawline_ui.views.progress import state_badge
from trawline_ui.views.schedule import schedule_in_words
from trawline_ui.wording import ago, due

_HEADINGS = ("Collection", "Pages", "Refreshed", "Schedule", "Last job")


def show() -> None:
    if name := address.text("name"):
        collection.show(name)
    else:
        draw(tag("div.ends", tag("h1", "Collections"), link("New crawl", "/crawl", ".button")))
        _list()


@st.fragment(run_every=5)
def _list() -> None:
    with errors_shown():
        if not (found := client().collections()):
            draw(empty_state("No collections yet", link("Crawl a site", "/crawl"), " to make one."))
            return
        schedules = {status.collection: status for status in client().schedules()}
        draw(table(_HEADINGS, (_row(each, schedules.get(each.name)) for each in found)))


def _row(summary: CollectionSummary, status: ScheduleStatus | None) -> list[object]:
    job, own = summary.last_job, address.to("/collections", name=summary.name)
    name = link(tag("b", summary.name), own) + tag("div.quiet.small", *job.seeds[:1])
    schedule = tag("span.quiet", "None")
    if status:
        next_time = tag("div.quiet.small", f"next {due(status.next_time)}")
        schedule = tag("span", schedule_in_words(status.schedule)) + next_time
    states = [link(state_badge(job), address.to("/jobs", job=job.id))] if job.id else []
    if summary.held_back:
        states.append(link(badge(f"{summary.held_back:,} held back", "warn"), own))
    refreshed = ago(summary.refresh_time) if summary.refresh_time else "Not yet"
    return [name, summary.pages, refreshed, schedule, tag("div.badges", *states)]
