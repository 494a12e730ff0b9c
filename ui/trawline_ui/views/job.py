"""One job: its progress and controls."""

import time
from collections.abc import Callable, Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from trawline.crawl.remarks import remarks
from trawline.errors import NotFound
from trawline.v1.crawl_pb2 import Job
from trawline_ui import address
from trawline_ui.address import link
from trawline_ui.connection import client
from trawline_ui.download import download_links
from trawline_ui.markup import draw, empty_state, errors_shown, figures, notice, tag
from trawline_ui.views import ledger
from trawline_ui.views.progress import pages, progress_bar, rate_chart, state_badge
from trawline_ui.views.words import word_counts
from trawline_ui.wording import ago, duration

_TABS = {
    "outcomes": "Outcomes",
    "broken": "Broken links",
    "words": "Top words",
    "explain": "Explain",
}
_RECOUNT_SECONDS = 60


def go_to(job: Job, notes: Sequence[str] = ()) -> None:
    st.session_state[f"notes-{job.id}"] = notes
    st.switch_page(st.Page(lambda: None, url_path="jobs"), query_params={"job": job.id})


def show(job_id: str) -> None:
    try:
        job = client().status(job_id)
    except NotFound:
        draw(empty_state("No such job", "It may have been deleted. ", link("All jobs", "/jobs")))
        return
    st.fragment(_live_part, run_every=None if job.end_time else 1)(job_id, bool(job.end_time))
    tab, _ = _tab(job)
    if tab == "broken":
        draw(ledger.broken_links(job))
    elif tab == "held":
        draw(ledger.held_changes(job))
    elif tab == "words":
        version = job.end_time or time.time() // _RECOUNT_SECONDS
        draw(word_counts(version, job_id=job.id, collection=job.collection))
    elif tab == "explain":
        ledger.explain(job)
    elif address.text("outcome"):
        draw(ledger.urls(job))


def _tab(job: Job) -> tuple[str, Markup]:
    held = {"held": "Held back"} if job.changes.held_back else {}
    return address.tabs("tab", _TABS | held, outcome="", reason="", cursor="", url="")


def _live_part(job_id: str, had_ended: bool) -> None:
    with errors_shown():
        job = client().status(job_id)
        if job.end_time and not had_ended:
            st.rerun()  # To stop the timer, and bring the rest of the page up to date.
        with st.container(horizontal=True, vertical_alignment="center"):
            draw(_heading(job))
            chosen = _controls(job)
        if chosen and (result := chosen(job.id)).id != job.id:
            go_to(result)
        elif chosen:
            st.rerun()
        tab, tabs = _tab(job)
        is_summary = tab == "outcomes" and not address.text("outcome")
        summary = ledger.outcomes(job) if is_summary else ""
        draw(*_remarks(job), progress_bar(job), _figures(job), rate_chart(job), tabs, summary)


def _heading(job: Job) -> Markup:
    more = f" and {job.seed_count - 1:,} more" if job.seed_count > 1 else ""
    facts = ["".join(job.seeds[:1]) + more, f"job {job.id}", f"submitted {ago(job.submit_time)}"]
    if job.end_time and job.start_time:
        facts.append(f"took {duration(job.end_time - job.start_time)}")
    if pages(job):
        facts.append(link("Search these pages", address.to("/", collection=job.collection)))
    heading = tag("h1", job.collection, " ", state_badge(job))
    heading += tag("p.facts", *(tag("span", fact) for fact in facts))
    return heading + download_links(job.collection) if job.end_time and pages(job) else heading


def _controls(job: Job) -> Callable[[str], Job] | None:
    """Draws the buttons that apply, and gives the call of the one that was pressed."""
    api = client()
    actions = [
        ("Pause", job.state in (Job.QUEUED, Job.RUNNING), api.pause),
        ("Resume", job.state == Job.PAUSED, api.resume),
        ("Cancel", job.state in (Job.QUEUED, Job.RUNNING, Job.PAUSED), api.cancel),
        ("Retry failed URLs", job.end_time and job.counts.failed, api.retry),
        ("Confirm held changes", job.changes.held_back, api.confirm_removals),
        ("Drop held changes", job.changes.held_back, api.drop_held),
    ]
    pressed = [call for label, applies, call in actions if applies and st.button(label, key=label)]
    return pressed[0] if pressed else None


def _figures(job: Job) -> Markup:
    names = ("discovered", "indexed", "unchanged", "skipped", "failed", "pending")
    return figures(**{name: getattr(job.counts, name) for name in names})


def _remarks(job: Job) -> Iterator[Markup]:
    for note in st.session_state.get(f"notes-{job.id}", ()):
        yield notice("neutral", note)
    for remark in remarks(job):
        yield notice(remark.tone, remark.text)
