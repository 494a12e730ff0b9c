"""The frame around every view."""

from pathlib import Path

import streamlit as st

from trawline_ui.actions import show_result
from trawline_ui.markup import errors_shown
from trawline_ui.views import check, collections, crawl, jobs, search, system

STATIC = Path(__file__).parent / "static"


def main() -> None:
    page = st.navigation(
        [
            st.Page(search.show, title="Search", url_path="search", default=True),
            st.Page(collections.show, title="Collections", url_path="collections"),
            st.Page(crawl.show, title="Crawl", url_path="crawl"),
            st.Page(check.show, title="Link check", url_path="check"),
            st.Page(jobs.show, title="Jobs", url_path="jobs"),
            st.Page(system.show, title="System", url_path="system"),
        ],
        position="top",
    )
    st.set_page_config(f"{page.title} · Trawline", (STATIC / "icon.svg").read_text(), "wide")
    st.logo((STATIC / "logo.svg").read_text(), size="medium")
    for sheet in ("style.css", "manage.css"):
        st.html(STATIC / sheet)
    show_result(page.url_path)
    with errors_shown():
        page.run()
