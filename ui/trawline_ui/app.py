"""The frame around every view."""

from pathlib import Path

import streamlit as st

from trawline_ui.markup import errors_shown
from trawline_ui.views import crawl, jobs, search, system

STATIC = Path(__file__).parent / "static"


def main() -> None:
    page = st.navigation(
        [
            st.Page(search.show, title="Search", url_path="search", default=True),
            st.Page(crawl.show, title="Crawl", url_path="crawl"),
            st.Page(jobs.show, title="Jobs", url_path="jobs"),
            st.Page(system.show, title="System", url_path="system"),
        ],
        position="top",
    )
    st.set_page_config(f"{page.title} · Trawline", (STATIC / "icon.svg").read_text(), "wide")
    st.logo((STATIC / "logo.svg").read_text(), size="medium")
    st.html(STATIC / "style.css")
    with errors_shown():
        page.run()
