"""Crawl: the form that starts a job."""

from typing import Any, Literal

import streamlit as st

from trawline.crawl.options import DEFAULTS
from trawline.v1.api_pb2 import SubmitUrlResponse
from trawline_ui.connection import client
from trawline_ui.markup import draw, notice, tag
from trawline_ui.views import job

_DEPTHS: dict[int | Literal["all"], str] = {
    1: "1: only these pages",
    2: "2: and the pages they link to",
    **{depth: str(depth) for depth in range(3, 11)},
    "all": "No limit",
}
_SCOPES: dict[Literal["path", "host", "domain", "any"], str] = {
    "path": "The same folder",
    "host": "The same host",
    "domain": "The domain and its subdomains",
    "any": "Anywhere",
}


def show() -> None:
    draw(tag("h1", "Crawl a site"), tag("p.quiet", "Crawling a collection again refreshes it."))
    with st.form("crawl"):
        urls = st.text_input("Start at", placeholder="A URL, or several with spaces between")
        left, middle, right = st.columns(3)
        depth = left.selectbox("Depth", _DEPTHS, **_choice(_DEPTHS, "depth"))
        scope = middle.selectbox("Follow links to", _SCOPES, **_choice(_SCOPES, "scope"))
        collection = right.text_input("Collection", placeholder="The site's host")
        with st.expander("Limits and patterns"):
            left, middle, right = st.columns(3)
            max_pages = left.number_input("Most pages", 1, **_empty("max_pages"))
            rate = middle.number_input(
                "Requests a second per host", 0.01, step=1.0, **_empty("rate")
            )
            connections = right.number_input("Connections per host", 1, **_empty("connections"))
            left, right = st.columns(2)
            include = left.text_input("Follow only links that match", placeholder="*/docs/*")
            exclude = right.text_input("Skip links that match", placeholder="*/archive/* *.pdf")
            sitemaps = st.checkbox("Read the site's sitemaps")
        force = st.checkbox("Crawl again even if the same crawl ran within the hour")
        is_submitted = st.form_submit_button("Start crawl", type="primary")
    if is_submitted and not urls.strip():
        draw(notice("warn", "Enter the address of a page to start at."))
    elif is_submitted:
        response = client().submit(
            *urls.split(),
            collection=collection.strip(),
            depth=depth,
            scope=scope,
            include=include.split(),
            exclude=exclude.split(),
            max_pages=max_pages,
            rate=rate,
            connections=connections,
            force=force,
            sitemaps=sitemaps,
        )
        job.go_to(response.job, _notes(response))
    st.caption(
        "Trawline obeys robots.txt. To crawl a private address, such as localhost, start the "
        "server with its network in `TRAWLINE_ALLOW_NETWORKS`, for example `127.0.0.0/8`."
    )


def _choice(labels: dict[Any, str], option: str) -> dict[str, Any]:
    return {"index": list(labels).index(DEFAULTS[option]), "format_func": labels.__getitem__}


def _empty(option: str) -> dict[str, Any]:
    return {"value": None, "placeholder": f"{DEFAULTS[option]:,}"}


def _notes(response: SubmitUrlResponse) -> list[str]:
    reused = "This job already made the same crawl. Tick “Crawl again” for a new one."
    return [reused] * response.reused + [f"Refused: {line}" for line in response.refused[:10]]
