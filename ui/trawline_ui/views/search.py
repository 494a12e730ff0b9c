"""Search: the box, its options, and the results with their filters."""

import time

import streamlit as st
from markupsafe import Markup

from trawline.errors import NotFound
from trawline.v1.api_pb2 import SearchRequest, SearchResponse
from trawline.wording import plural, sentence
from trawline_ui import address, fields
from trawline_ui.address import changed, link
from trawline_ui.connection import client
from trawline_ui.markup import draw, empty_state, notice, tag
from trawline_ui.views import saved_copy, search_filters
from trawline_ui.views.search_filters import FIRST_PAGE
from trawline_ui.views.search_hit import hit_article

PAGE_SIZE = 10
_OPTIONS = {
    "all": "All words",
    "exact": "Exact words",
    "phrase": "Exact phrase",
    "regex": "Regular expression",
    "case": "Match case",
    "whole_word": "Whole word",
}
_FULL_COUNT_SECONDS = 60


def show() -> None:
    if address.text("copy"):
        saved_copy.show(_request())
        return
    box = fields.text_box("Search", "q", "Search the pages you have crawled", is_main=True)
    options = (fields.checkbox(label, name) for name, label in _OPTIONS.items())
    fields.show(box, *options, resets=FIRST_PAGE)
    draw(search_filters.active_chips())
    draw(_search() if address.text("q").strip() else _welcome())


def _search() -> Markup:
    started = time.monotonic()
    try:
        with st.spinner("Searching…"):
            response = client().calls.Search(_request())
    except NotFound as error:
        unfiltered = search_filters.removing_all("Search without filters")
        return notice("warn", sentence(str(error)), ". ", unfiltered)
    return _results(response, time.monotonic() - started)


def _request() -> SearchRequest:
    return SearchRequest(
        query=address.text("q"),
        all_words=address.flag("all"),
        exact=address.flag("exact"),
        phrase=address.flag("phrase"),
        regex=address.flag("regex"),
        match_case=address.flag("case"),
        whole_word=address.flag("whole_word"),
        collection=address.text("collection"),
        host=address.text("host"),
        language=address.text("language"),
        media_type=address.text("media_type"),
        limit=PAGE_SIZE,
        offset=0 if address.text("cursor") else address.number("start"),
        cursor=address.text("cursor"),
        budget_seconds=address.amount("seconds"),
        facets=True,
    )


def _welcome() -> Markup:
    collections = client().collections()
    if not (pages := sum(collection.pages for collection in collections)):
        start = link("Crawl a site", "/crawl")
        return empty_state("Nothing to search yet", start, ", and its pages will appear here.")
    chosen = address.text("collection")
    chips = (
        link(
            Markup("{} {}").format(c.name, tag("span.quiet", f"{c.pages:,}")),
            changed(collection="" if c.name == chosen else c.name),
            ".chip" + ".chosen" * (c.name == chosen),
        )
        for c in sorted(collections, key=lambda c: (c.name != chosen, -c.pages))[:30]
    )
    advice = "Type a word and press Enter. Pick a collection to search only that one."
    return empty_state(f"{plural(pages, 'page')} to search", advice) + tag("div.chips", *chips)


def _results(response: SearchResponse, seconds: float) -> Markup:
    if response.complete and not response.total:
        return _nothing_found()
    start, shown = address.number("start"), len(response.hits)
    summary = [tag("b", "At least " * (not response.complete), plural(response.total, "page"))]
    if shown and shown < response.total:
        summary.append(tag("span", f"showing {start + 1:,} to {start + shown:,}"))
    summary.append(tag("span", f"{seconds * 1000:,.0f} ms"))
    if not response.complete and shown == PAGE_SIZE:
        summary.append(link("Count them all", changed(cursor="", seconds=_FULL_COUNT_SECONDS)))
    is_mixed = len({hit.collection for hit in response.hits}) > 1
    articles = (hit_article(hit, with_collection=is_mixed) for hit in response.hits)
    hits = tag("div", _correction(response), tag("p.facts", *summary), *articles, _paging(response))
    is_partial = not response.complete or bool(address.text("cursor"))
    filters = (search_filters.choices(f, response.total, is_partial) for f in response.facets)
    return tag("div.results", hits, tag("aside", *filters))


def _correction(response: SearchResponse) -> Markup:
    if not response.corrected_query:
        return Markup()
    as_typed = link(address.text("q"), changed(exact=1, **FIRST_PAGE))
    searched = tag("b", response.corrected_query)
    return notice("neutral", "Showing results for ", searched, ". Search instead for ", as_typed)


def _nothing_found() -> Markup:
    advice: list[object] = ["Check the spelling, or try other words."]
    if any(map(address.flag, _OPTIONS)):
        advice.append(" Turning off an option above may find more.")
    if search_filters.active():
        advice += " ", search_filters.removing_all("Search without filters")
    elif not client().collections():
        return _welcome()
    return empty_state("No pages match", *advice)


def _paging(response: SearchResponse) -> Markup:
    start, is_full = address.number("start"), len(response.hits) == PAGE_SIZE
    links, remark = [], Markup()
    if start:
        previous = max(0, min(start, response.total) - PAGE_SIZE)
        links.append(link("← Previous", changed(start=previous, cursor="", seconds=""), ".button"))
    if response.cursor:
        # Starting from the top keeps the filters' counts whole, where that is known to be quick.
        is_quick = response.complete and not any(map(address.text, ("cursor", "seconds")))
        following = changed(
            start=start + PAGE_SIZE if is_full else response.total,
            cursor="" if is_quick else response.cursor,
            seconds="",
        )
        links.append(link("Next →" if is_full else "Continue →", following, ".button"))
    if not response.complete and not is_full:
        remark = notice("warn", "The scan ran out of time before it had checked every page.")
    elif not response.hits:
        remark = notice("neutral", "There are no further matches.")
    return remark + tag("nav.paging", *links)
