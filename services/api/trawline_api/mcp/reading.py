"""The tool `read_page`. Its docstring is what an agent is told."""

from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from trawline.client import Client
from trawline.errors import NotFound
from trawline.v1.api_pb2 import Page, PageParts
from trawline_api.mcp import paging
from trawline_api.mcp.finding import Collection
from trawline_api.mcp.sections import anchor_of, chosen_sections, outline_of, text_of
from trawline_api.mcp.text import one_line

_MAX_REDIRECTS = 5


class Reading:
    def __init__(self, client: Callable[[], Client]) -> None:
        self._client = client

    async def read_page(
        self,
        url: Annotated[str, Field(description="With an #anchor, only that section is read.")],
        section: Annotated[str, Field(description="A heading, in place of an anchor.")] = "",
        outline: Annotated[bool, Field(description="List only headings and anchors.")] = False,
        max_characters: Annotated[int, Field(ge=500, le=200_000)] = 12_000,
        cursor: Annotated[str, Field(description="From the last result, to read on.")] = "",
        collection: Collection = "",
    ) -> str:
        """Read a crawled page, or one section with its subsections, as Markdown. Give a URL from
        search, or a link from another page. Nothing is fetched from the web."""
        place = paging.place_of(cursor, max_characters)
        page = await to_thread(self._page, url, collection, place.size)
        anchor = anchor_of(url, page)
        sections, remark = chosen_sections(page, anchor, section)
        parts = outline_of(sections, place.size) if outline else text_of(sections)
        head = [remark, one_line(page.title, paging.TITLE_LENGTH), page.url]
        version = paging.version_of(page, anchor, section, outline)
        return paging.window(head, parts, place, version, max_characters)

    def _page(self, url: str, collection: str, size: int) -> Page:
        client, parts = self._client(), PageParts(chunks=True, chunk_size=size)
        address = "#".join(url.split("#")[:2])  # An app's `#/route` is part of its address.
        why = ""
        for _ in range(_MAX_REDIRECTS):
            with suppress(NotFound):
                return client.page(address, collection, parts)
            try:
                explained = client.explain(address, collection=collection)
            except NotFound:
                break
            address, why = explained.record.redirect, one_line(explained.summary, 500)
            if not address:
                break
        where = f"in the collection {one_line(collection, 100)}" if collection else "stored"
        problem = f"{one_line(url, 500)} is not {where}."
        raise NotFound(" ".join(filter(None, (problem, why, "Use search to find a page that is."))))
