"""Jobs: the list, kept up to date."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from trawline.v1.crawl_pb2 import Job
from trawline_ui import address
from trawline_ui.address import link
from trawline_ui.connection import client
from trawline_ui.markup import draw, empty_state, errors_shown, table, tag
from trawline_ui.views import job as job_view
from trawline_ui.views.progress import (
    live_rates,
    pages,
    progress_bar,
    state_badge,
    title,
    why_not_done,
)
from trawline_ui.wording import ago

_PAGE_SIZE = 50
_HEADINGS = ("Job", "State", "Progress", "Pages", "Failed", "Pending", "Submitted")


def show() -> None:
    if job_id := address.text("job"):
        job_view.show(job_id)
    else:
        draw(tag("div.ends", tag("h1", "Jobs"), link("New crawl", "/crawl", ".button")))
        _list()


@st.fragment(run_every=2)
def _list() -> None:
    limit = address.number("limit") or _PAGE_SIZE
    with errors_shown():
        jobs = client().jobs(limit=limit + 1)
        if not jobs:
            draw(empty_state("No jobs yet", link("Crawl a site", "/crawl"), " to start one."))
            return
        older = link("Show older jobs", address.changed(limit=4 * limit), ".button")
        draw(
            job_table(jobs[:limit]),
            tag("nav.paging", older) if len(jobs) > limit else "",
        )


def job_table(jobs: Sequence[Job]) -> Markup:
    return tag("div.jobs", table(_HEADINGS, map(_row, jobs)))


def _row(job: Job) -> list[object]:
    name = link(tag("b", title(job)), address.to("/jobs", job=job.id))
    seed = tag("div.quiet.small", *job.seeds[:1])
    rates = live_rates(job) if job.state == Job.RUNNING else []
    rate = tag("div.quiet.small", f"{rates[-1]:,.1f} pages a second") if rates else ""
    why = tag("div.quiet.small", why_not_done(job))
    counts = pages(job), job.counts.failed, job.counts.pending
    return [
        name + seed,
        state_badge(job) + why,
        progress_bar(job) + rate,
        *counts,
        ago(job.submit_time),
    ]
