"""One job: its progress and controls."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import streamlit as st
from markupsafe import Markup

from trawline.crawl.remarks import remarks, to_change_it
from trawline.errors import NotFound
from trawline.v1.crawl_pb2 import Job
from trawline_ui import address
from trawline_ui.actions import Result, asking_button, button
from trawline_ui.address import link
from trawline_ui.advice import in_dashboard_terms
from trawline_ui.connection import client
from trawline_ui.markup import draw, empty_state, errors_shown, figures, notice, tag
from trawline_ui.views import held, ledger
from trawline_ui.views.progress import pages, progress_bar, rate_chart, state_badge
from trawline_ui.views.words import word_counts
from trawline_ui.wording import ago, duration

_TABS = {
    "outcomes": "Outcomes",
    "broken": "Broken links",
    "words": "Top words",
    "explain": "Explain",
}
_TABS_OWN_VALUES = dict.fromkeys(("outcome", "reason", "cursor", "url", "words_from"), "")
_RECOUNT_SECONDS = 60


def show(job_id: str) -> None:
    try:
        job = client().status(job_id)
    except NotFound:
        draw(empty_state("No such job", "It may have been deleted. ", link("All jobs", "/jobs")))
        return
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        draw(_heading(job))
        controls(job)
    st.fragment(_live_part, run_every=None if job.end_time else 1)(job)
    tab, _ = _tab(job)
    if tab == "broken":
        draw(ledger.broken_links(job))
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
    return address.tabs("tab", held.tab(job.changes.held_back) | _TABS, **_TABS_OWN_VALUES)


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
        draw(*notices(job), progress_bar(job), _figures(job), rate_chart(job), tabs, summary)


def _heading(job: Job) -> Markup:
    more = f" and {job.seed_count - 1:,} more" if job.seed_count > 1 else ""
    facts = ["".join(job.seeds[:1]) + more, f"job {job.id}", f"submitted {ago(job.submit_time)}"]
    if job.end_time and job.start_time:
        facts.append(f"took {duration(job.end_time - job.start_time)}")
    heading = tag("h1", job.collection, " ", state_badge(job))
    return heading + tag("p.facts", *map(partial(tag, "span"), facts)) + tag("p.facts", *_links(job))


def _links(job: Job) -> Iterator[Markup]:
    if pages(job):
        yield link("Search these pages", address.to("/", collection=job.collection))
        yield link("Open the collection", address.to("/collections", name=job.collection))
    if job.end_time:
        yield link("Change the settings and crawl again", address.to("/crawl", like=job.id))


def controls(job: Job) -> None:
    api = client()
    if job.state == Job.PAUSED:
        button("Resume", partial(_steer, api.resume, job), key="pause-or-resume")
    elif not job.end_time:
        button("Pause", partial(_steer, api.pause, job), key="pause-or-resume")
    if not job.end_time:
        question = "Cancel this job? The pages so far stay, but it cannot be resumed."
        asking_button("Cancel", question, "Cancel the job", partial(_steer, api.cancel, job))
    elif job.counts.failed:
        button("Retry failed URLs", partial(_steer, api.retry, job))


def _steer(call: Callable[[str], Job], job: Job) -> Result:
    after = call(job.id)
    return Result(destination="" if after.id == job.id else address.to("/jobs", job=after.id))


def _figures(job: Job) -> Markup:
    names = ("discovered", "indexed", "unchanged", "skipped", "failed", "pending")
    return figures(**{name: getattr(job.counts, name) for name in names})


def notices(job: Job) -> Iterator[Markup]:
    for remark in remarks(job):
        advice = to_change_it(map(in_dashboard_terms, remark.remedies))
        yield notice(remark.tone, in_dashboard_terms(remark.text) + advice)
