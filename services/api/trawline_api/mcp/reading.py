"""The tool `read_page`. Its docstring is what an agent is told."""

from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, NamedTuple

from pydantic import Field

from trawline.client import Client
from trawline.errors import NotFound, quoted
from trawline.page.markdown.sections import HEADING_KEY
from trawline.v1.api_pb2 import ExplainRequest, Page, PageParts
from trawline_api.mcp import paging
from trawline_api.mcp.finding import Collection
from trawline_api.mcp.mentions import find_mention
from trawline_api.mcp.sections import (
    Section,
    anchor_of,
    outline_of,
    sections_of,
    text_of,
    with_anchor,
    with_heading,
)
from trawline_api.mcp.text import one_line

_MAX_REDIRECTS = 5
_NAME_LENGTH = 200


class _Asked(NamedTuple):
    anchor: str
    heading: str
    find: str
    outline: bool


class Reading:
    def __init__(self, client: Callable[[], Client]) -> None:
        self._client = client

    async def read_page(
        self,
        url: Annotated[str, Field(description="With an #anchor, only that section is read.")],
        section: Annotated[str, Field(description="A heading, or an #anchor.")] = "",
        find: Annotated[
            str,
            Field(
                max_length=_NAME_LENGTH, description="Skip to this name or phrase, in a long text."
            ),
        ] = "",
        outline: Annotated[bool, Field(description="List only headings and anchors.")] = False,
        max_characters: Annotated[int, Field(ge=500, le=200_000)] = 12_000,
        cursor: Annotated[str, Field(description="From the last result, to read on.")] = "",
        collection: Collection = "",
    ) -> str:
        """Read a crawled page, or one section with its subsections, as Markdown. Give a URL from
        search, or a link from another page. Nothing is fetched from the web."""
        place = paging.place_of(cursor, max_characters)
        page = await to_thread(self._page, url, collection, place.size)
        asked = _Asked(anchor_of(url, page), section, find.strip(), outline)
        return await to_thread(_result, page, asked, place, max_characters)

    def _page(self, url: str, collection: str, size: int) -> Page:
        client, parts = self._client(), PageParts(chunks=True, chunk_size=size)
        address = "#".join(url.split("#")[:2])  # An app's `#/route` is part of its address.
        base, sign, route = address.partition("#")
        if HEADING_KEY in route:  # It names a heading, unless a page has this very route.
            with suppress(NotFound):
                return client.page(address, collection, parts)
            address = base + sign + route.partition(HEADING_KEY)[0]
        why = ""
        for _ in range(_MAX_REDIRECTS):
            with suppress(NotFound):
                return client.page(address, collection, parts)
            try:
                request = ExplainRequest(url=address, collection=collection, brief=True)
                explained = client.calls.Explain(request)
            except NotFound:
                break
            address, why = explained.record.redirect, one_line(explained.summary, 500)
            if not address:
                break
        where = f"in the collection {one_line(collection, 100)}" if collection else "stored"
        problem = f"{one_line(url, 500)} is not {where}."
        raise NotFound(" ".join(filter(None, (problem, why, "Use search to find a page that is."))))


def _result(page: Page, asked: _Asked, place: paging.Place, budget: int) -> str:
    sections, is_lost = _chosen(page, asked.anchor, asked.heading)
    parts = outline_of(sections, place.size) if asked.outline else text_of(sections)
    remark = "No section has that anchor, so this is the whole page." if is_lost else ""
    name = asked.find or (asked.anchor[1:_NAME_LENGTH] if is_lost else "")
    if name and not place.version:  # A cursor says where to start.
        if found := find_mention(parts, name, is_anchor=not asked.find):
            place = place._replace(part=found[0], piece=found[1])
            remark = f"Starting near {quoted(name)}."
        elif asked.find:
            raise NotFound(f"{quoted(name)} is not there. Try one word, or a URL with no anchor.")
    head = [remark, one_line(page.title, paging.TITLE_LENGTH), page.url]
    version = paging.version_of(page, asked.anchor, asked.heading, asked.outline)
    return paging.window(head, parts, place, version, budget)


def _chosen(page: Page, anchor: str, heading: str) -> tuple[list[Section], bool]:
    """Also whether the anchor is no section's, in which case they are all there."""
    sections = sections_of(page)
    if heading and (found := with_anchor(page, sections, heading)):  # Results show anchors too.
        return found, False
    if heading:
        return with_heading(sections, heading), False
    found = with_anchor(page, sections, anchor) if anchor else []
    return found or sections, bool(anchor and not found)
