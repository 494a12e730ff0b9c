"""One job: its progress and controls."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import streamlit as st
from markupsafe import Markup

from trawline.crawl.remarks import remarks
from trawline.errors import NotFound
from trawline.v1.crawl_pb2 import Job
from trawline_ui import address
from trawline_ui.actions import Result, asking_button, button
from trawline_ui.address import link
from trawline_ui.advice import remedy
from trawline_ui.connection import client
from trawline_ui.markup import draw, empty_state, errors_shown, facts, figures, notice, tag
from trawline_ui.views import held, ledger, link_report
from trawline_ui.views.progress import pages, progress_bar, rate_chart, state_badge, title
from trawline_ui.views.words import word_counts
from trawline_ui.wording import ago, duration

_TABS = {
    "outcomes": "Outcomes",
    "broken": "Broken links",
    "words": "Top words",
    "explain": "Explain",
}
_CHECK_TABS = {name: _TABS[name] for name in ("broken", "outcomes", "explain")}
_TABS_OWN_VALUES = ("outcome", "reason", "cursor", "sort", "words_from", *link_report.OWN_VALUES)
_RECOUNT_SECONDS = 60


def show(job_id: str) -> None:
    try:
        job = client().status(job_id)
    except NotFound:
        draw(empty_state("No such job", "It may have been deleted. ", link("All jobs", "/jobs")))
        return
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        draw(_heading(job))
        _controls(job)
    st.fragment(_live_part, run_every=None if job.end_time else 1)(job)
    tab, _ = _tab(job)
    if tab == "broken":
        link_report.show(job)
    elif tab == "held":
        held.show([job], job_id=job.id)
    elif tab == "words":
        version = job.end_time or time.time() // _RECOUNT_SECONDS
        draw(word_counts(version, job_id=job.id, collection=job.collection))
    elif tab == "explain":
        ledger.explain(job)
    elif address.text("outcome"):
        draw(ledger.urls(job))


def _tab(job: Job) -> tuple[str, Markup]:
    labels = _CHECK_TABS if job.HasField("check") else held.tab(job.changes.held_back) | _TABS
    return address.tabs("tab", labels, **dict.fromkeys(_TABS_OWN_VALUES, ""))


def as_it_is_now(drawn: Job) -> Job:
    """For a fragment. If the job's state has changed, the whole view is drawn again instead."""
    job = client().status(drawn.id)
    if (job.state, job.end_time) != (drawn.state, drawn.end_time):
        st.rerun()
    return job


def _live_part(drawn: Job) -> None:
    with errors_shown():
        job = as_it_is_now(drawn)
        tab, tabs = _tab(job)
        is_summary = tab == "outcomes" and not address.text("outcome")
        summary = ledger.outcomes(job) if is_summary else ""
        draw(*_notices(job), progress_bar(job), _figures(job), rate_chart(job), tabs, summary)


def _heading(job: Job) -> Markup:
    more = f" and {job.seed_count - 1:,} more" if job.seed_count > 1 else ""
    about = ["".join(job.seeds[:1]) + more, f"job {job.id}", f"submitted {ago(job.submit_time)}"]
    if job.end_time and job.start_time:
        about.append(f"took {duration(job.end_time - job.start_time)}")
    heading = tag("h1", title(job), " ", state_badge(job))
    return heading + facts(*about) + facts(*_links(job))


def _links(job: Job) -> Iterator[Markup]:
    if job.HasField("check"):
        yield link("Check again", address.to("/check", like=job.id))
        return
    if pages(job):
        yield link("Search these pages", address.to("/", collection=job.collection))
        yield link("Open the collection", address.to("/collections", name=job.collection))
    if job.end_time:
        yield link("Change the settings and crawl again", address.to("/crawl", like=job.id))


def _controls(job: Job) -> None:
    api = client()
    if job.state == Job.PAUSED:
        button("Resume", partial(_steer, api.resume, job))
    elif not job.end_time:
        button("Pause", partial(_steer, api.pause, job))
    if not job.end_time:
        question = "Cancel this job? The pages so far stay, but it cannot be resumed."
        asking_button("Cancel", question, "Cancel the job", partial(_steer, api.cancel, job))
        return
    if job.counts.failed and not job.HasField("check"):
        button("Retry failed URLs", partial(_steer, api.retry, job))
    question = "Delete this job, with its list of URLs and whatever it holds back? Its pages stay."
    if job.HasField("check"):
        question = "Delete this link check, with its report?"
    asking_button("Delete", question, "Delete the job", partial(_delete, job), job.id)


def _delete(job: Job) -> Result:
    client().delete_job(job.id)
    return Result(f"Deleted job {job.id}.", "/jobs")


def _steer(call: Callable[[str], Job], job: Job) -> Result:
    after = call(job.id)
    return Result(destination="" if after.id == job.id else address.to("/jobs", job=after.id))


def _figures(job: Job) -> Markup:
    if job.HasField("check"):
        counts = job.counts
        return figures(
            discovered=counts.discovered, pages_read=counts.indexed, pending=counts.pending
        )
    names = ("discovered", "indexed", "unchanged", "skipped", "failed", "pending")
    return figures(**{name: getattr(job.counts, name) for name in names})


def _notices(job: Job) -> Iterator[Markup]:
    for remark in remarks(job):
        yield notice(remark.tone, remark.in_words(remedy))
