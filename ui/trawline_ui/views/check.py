"""Link check: the form that starts one, and the latest checks."""

from functools import partial

import streamlit as st

from trawline_ui import address, crawl_settings
from trawline_ui.actions import Result, submit_button
from trawline_ui.connection import client
from trawline_ui.forms import Form, Values
from trawline_ui.markup import draw, tag
from trawline_ui.views import crawl_fields
from trawline_ui.views.jobs import job_table

_JOBS_SEARCHED = 500
_CHECKS_SHOWN = 10


def show() -> None:
    like = address.text("like")
    form = Form(f"check/{like}", _like_job(like) if like else {}, is_kept=True)
    about = "Finds broken links, images, scripts and fragments. It changes no collection."
    draw(tag("h1", "Check a site's links"), tag("p.quiet", about))
    with st.form(form.key):
        crawl_fields.seeds(form)
        crawl_fields.reach(form, depth="No limit", third={"ignore": "*/old/* *.example.com/*"})
        with st.container(horizontal=True):
            form.checkbox("skip_external")
            form.checkbox("skip_fragments")
        crawl_fields.links(form)
        crawl_fields.limits(form)
        crawl_fields.signing_in(form, can_publish=False)
        submit_button("Start check", partial(_start, form))
    if checks := [job for job in client().jobs(limit=_JOBS_SEARCHED) if job.HasField("check")]:
        draw(tag("h2", "Latest checks"), job_table(checks[:_CHECKS_SHOWN]))


def _like_job(job_id: str) -> Values:
    job = client().status(job_id)
    values = crawl_settings.form_values(job.seeds, job.options)
    is_limited = job.HasField("check") and job.options.depth > 0
    return {
        **values,
        "depth": str(job.options.depth) if is_limited else "",
        "semantic": False,
        "ignore": " ".join(job.check.ignore),
        "skip_external": job.check.skip_external,
        "skip_fragments": job.check.skip_fragments,
    }


def _start(form: Form) -> Result:
    response = client().submit_check(
        *crawl_settings.read_seeds(form),
        ignore=form.items("ignore"),
        skip_external=form.value("skip_external"),
        skip_fragments=form.value("skip_fragments"),
        credentials=crawl_settings.read_credentials(form),
        **crawl_settings.read_options(form),
    )
    return Result(destination=address.to("/jobs", job=response.job.id))
