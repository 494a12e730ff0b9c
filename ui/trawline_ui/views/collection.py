"""One collection: its size and freshness, and all that can be done with it."""

from contextlib import suppress
from functools import partial

import streamlit as st
from markupsafe import Markup

from trawline.errors import WrongState
from trawline.v1.api_pb2 import CollectionSummary, GetSavedCrawlResponse, ScheduleStatus
from trawline.v1.crawl_pb2 import Job
from trawline.wording import plural, sentence
from trawline_ui import address
from trawline_ui.actions import Result, asking_button, button, submit_button
from trawline_ui.address import link
from trawline_ui.connection import client
from trawline_ui.download import downloads
from trawline_ui.forms import Form
from trawline_ui.markup import Tone, draw, empty_state, errors_shown, figures, notice, tag
from trawline_ui.views import collection_settings, held, keys, schedule, variables
from trawline_ui.views.job import as_it_is_now
from trawline_ui.views.jobs import job_table
from trawline_ui.views.progress import progress_bar, state_badge, why_not_done
from trawline_ui.wording import ago, due

_TABS = {
    "overview": "Overview",
    "settings": "Settings",
    "schedule": "Schedule",
    "download": "Download",
    "box": "Search box",
}
_JOBS_SHOWN = 5


def show(name: str) -> None:
    summary = next((each for each in client().collections() if each.name == name), None)
    if summary is None:
        everything = link("All collections", "/collections")
        draw(empty_state("No such collection", "It may have been deleted. ", everything))
        return
    saved, status = _saved_crawl(name), next(iter(client().schedules(name)), None)
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        draw(_heading(name))
        _controls(summary, saved)
    job = summary.last_job
    st.fragment(_last_job, run_every=2 if job.id and not job.end_time else None)(job)
    tab, tabs = address.tabs("tab", held.tab(summary.held_back) | _TABS, cursor="")
    draw(_figures(summary, status), tabs)
    _show_tab(tab, name, saved, status)


def _saved_crawl(name: str) -> GetSavedCrawlResponse | None:
    with suppress(WrongState):  # A recovered collection has none.
        return client().saved_crawl(name)
    return None


def _show_tab(
    tab: str, name: str, saved: GetSavedCrawlResponse | None, status: ScheduleStatus | None
) -> None:
    if tab == "held":
        held.show([job for job in client().jobs(name) if job.changes.held_back], collection=name)
    elif tab == "download":
        draw(downloads(name))
    elif tab == "box":
        keys.show(name, saved.seeds if saved else ())
    elif saved is None:
        crawl = link("Crawl it once", "/crawl")
        draw(empty_state("How it was crawled is not known", crawl, " under the same name."))
    elif tab == "settings":
        collection_settings.show(name, saved)
    elif tab == "schedule":
        schedule.show(name, saved, status)
    else:
        jobs = job_table(client().jobs(name, _JOBS_SHOWN))
        draw(collection_settings.summary(saved), tag("h2", "Latest jobs"), jobs)
        _refresh_button("Fetch every page again", name, saved, full=True)


def _heading(name: str) -> Markup:
    links = (
        link("← All collections", "/collections", ".back"),
        link("Search these pages", address.to("/", collection=name)),
    )
    return tag("h1", name) + tag("p.facts", *links)


def _controls(summary: CollectionSummary, saved: GetSavedCrawlResponse | None) -> None:
    name = summary.name
    if saved:
        _refresh_button("Refresh", name, saved, full=False)
    question = (
        f"Delete {name} for good, with its {plural(summary.pages, 'page')}, its jobs and its "
        "schedule? Its search boxes stop working."
    )
    asking_button("Delete", question, "Delete the collection", partial(_delete, name), name)


def _refresh_button(label: str, name: str, saved: GetSavedCrawlResponse, full: bool) -> None:
    form = Form(f"{label}/{name}", labels=variables.labels(saved))

    def start() -> Result:
        return _refresh(name, full, variables.read(form, saved))

    if not saved.variables:
        button(label, start, is_primary=not full)
        return
    with st.popover(label), st.form(form.key, border=False):
        variables.inputs(form, saved)
        submit_button("Start the refresh", start)


def _refresh(name: str, full: bool, values: dict[str, str]) -> Result:
    """A second press must not queue a second crawl."""
    if any(job.state in (Job.QUEUED, Job.RUNNING) for job in client().jobs(name, 1)):
        return Result("It is being crawled already.", tone="neutral")
    client().refresh(name, full=full, variables=values)
    return Result()


def _delete(name: str) -> Result:
    client().delete_collection(name)
    return Result(f"Deleted the collection {name}.", "/collections")


def _last_job(drawn: Job) -> None:
    """Shown while it runs, and if it fell short."""
    with errors_shown():
        job = drawn if drawn.end_time or not drawn.id else as_it_is_now(drawn)
        opened = link("Open the job", address.to("/jobs", job=job.id))
        if job.id and not job.end_time:
            done = f"{job.counts.discovered - job.counts.pending:,} of {job.counts.discovered:,}"
            facts = state_badge(job), tag("span", why_not_done(job) or f"{done} URLs"), opened
            draw(tag("p.facts.live", *facts), progress_bar(job))
        elif why := why_not_done(job):
            tone: Tone = "bad" if job.error else "warn"
            draw(notice(tone, f"The last job fell short. {why.removesuffix('.')}. ", opened))
        else:
            draw(tag("div.nothing"))


def _figures(summary: CollectionSummary, status: ScheduleStatus | None) -> Markup:
    return figures(
        pages=summary.pages,
        refreshed=sentence(ago(summary.refresh_time)) if summary.refresh_time else "Not yet",
        next_refresh=sentence(due(status.next_time)) if status else "Not set",
    )
