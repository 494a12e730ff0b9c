"""Word counts of a page or a job."""

from typing import Literal

import streamlit as st
from markupsafe import Markup

from trawline.v1.api_pb2 import CountWordsResponse
from trawline.wording import plural
from trawline_ui import address
from trawline_ui.connection import client
from trawline_ui.markup import empty_state, tag

_SHOWN = 60


def word_counts(version: float, job_id: str = "", url: str = "", collection: str = "") -> Markup:
    """The counts are kept until `version` changes."""
    by_letter = address.text("sort") == "alpha"
    counts = _count(version, job_id, url, collection, "alpha" if by_letter else "count")
    if not counts.words:
        return empty_state("No words", "Words are counted in pages that have been indexed.")
    other_order = address.link(
        "Sort by count" if by_letter else "Sort alphabetically",
        address.changed(sort="" if by_letter else "alpha"),
    )
    facts = (plural(counts.total, "word"), f"{counts.distinct:,} distinct", other_order)
    most = max(entry.count for entry in counts.words)
    rows = (
        tag(
            "li",
            address.link(entry.word, address.to("/", q=entry.word, collection=collection), ".name"),
            tag("span.quiet", f"{entry.count:,}"),
            style=f"--share:{entry.count / most:.1%}",
        )
        for entry in counts.words
    )
    return tag("p.facts", *(tag("span", fact) for fact in facts)) + tag("ol.words", *rows)


@st.cache_resource(max_entries=200, ttl=3600, show_spinner="Counting words…")
def _count(
    version: float, job_id: str, url: str, collection: str, sort: Literal["count", "alpha"]
) -> CountWordsResponse:
    collection = collection if url else ""
    return client().words(job_id=job_id, url=url, collection=collection, sort=sort, limit=_SHOWN)
