"""Crawl: the form that starts a job."""

from contextlib import suppress
from functools import partial
from secrets import token_hex

import streamlit as st

from trawline.crawl.urls import host_of, without_login
from trawline.errors import NotFound, WrongState
from trawline.v1.crawl_pb2 import Rule
from trawline.wording import plural
from trawline_ui import address, crawl_settings
from trawline_ui.actions import Result, submit_button
from trawline_ui.connection import client
from trawline_ui.forms import Form, Values
from trawline_ui.markup import draw, notice, tag
from trawline_ui.views import crawl_fields


def show() -> None:
    like = address.text("like")
    values, caution = _like_job(like) if like else ({}, "")
    form = Form(f"crawl/{like}/{address.text('form')}", values, is_kept=True)
    clear = address.link("Clear the form", address.to("/crawl", form=token_hex(3)))
    draw(
        tag("div.ends", tag("h1", "Crawl a site"), clear),
        tag("p.quiet", "Crawling a collection again refreshes it, and replaces its settings."),
        notice("warn", caution) if caution else "",
    )
    with st.form(form.key):
        crawl_fields.seeds(form)
        crawl_fields.reach(form, third={"collection": "The site's host"})
        crawl_fields.links(form)
        crawl_fields.content(form)
        crawl_fields.limits(form)
        crawl_fields.signing_in(form)
        form.checkbox("force")
        submit_button("Start crawl", partial(_start, form))
    st.caption(
        "To crawl a private address, such as localhost, the server must have been started with "
        "its network in `TRAWLINE_ALLOW_NETWORKS`, for example `127.0.0.0/8`."
    )


def _like_job(job_id: str) -> tuple[Values, str]:
    """The job's settings, and a caution about any that are missing."""
    job = client().status(job_id)
    values = crawl_settings.form_values(job.seeds, job.options, _rules_of(job.collection))
    is_cut = job.seed_count > len(job.seeds) >= 10
    caution = f"Only the first ten of the job's {plural(job.seed_count, 'seed')} are filled in."
    return {**values, "collection": job.collection}, caution * is_cut


def _rules_of(collection: str) -> list[Rule]:
    with suppress(NotFound, WrongState):
        return list(client().saved_crawl(collection).rules)
    return []


def _start(form: Form) -> Result:
    seeds, options = crawl_settings.read_seeds(form), crawl_settings.read_options(form)
    collection = form.text("collection") or host_of(without_login(seeds[0]))
    response = client().submit(
        *seeds,
        collection=collection,
        credentials=crawl_settings.read_credentials(form),
        rules=crawl_settings.read_rules(form, _rules_of(collection)),
        force=form.value("force"),
        publish_signed_in=form.value("publish_signed_in"),
        **options,
    )
    reused = "This job already made the same crawl. Tick “Crawl again” for a new one."
    return Result(reused * response.reused, address.to("/jobs", job=response.job.id), "neutral")
