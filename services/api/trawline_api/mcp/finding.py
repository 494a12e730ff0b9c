"""The tools `search` and `list_collections`. Their docstrings are what an agent is told."""

from asyncio import to_thread
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from trawline.client import Client
from trawline.errors import NotFound, quoted
from trawline.v1.api_pb2 import CollectionSummary, Hit, SearchResponse
from trawline.wording import plural
from trawline_api.mcp.text import heading_path, one_line

_NOTHING_CRAWLED = "Nothing has been crawled yet. `trawline crawl URL` adds a site."
_COLLECTIONS_SHOWN = 200

Collection = Annotated[str, Field(description="A name from list_collections. Default: any.")]


class Finding:
    def __init__(self, client: Callable[[], Client]) -> None:
        self._client = client

    async def search(
        self,
        query: Annotated[str, Field(description='Keywords or a question. "Quote" a phrase.')],
        collection: Collection = "",
        limit: Annotated[int, Field(ge=1, le=50)] = 8,
        offset: Annotated[int, Field(ge=0, le=1000, description="Results to skip.")] = 0,
    ) -> str:
        """Search the crawled websites. Each result, best first, has its title and headings,
        the URL of the section that matches best, and short excerpts."""
        return await to_thread(self._search, query, collection, limit, offset)

    def _search(self, query: str, collection: str, limit: int, offset: int) -> str:
        client = self._client()
        try:
            found = client.search(query, collection=collection, limit=limit, offset=offset)
        except NotFound:
            problem = f"There is no collection {quoted(collection)}."
            raise NotFound(f"{problem} {_collections(client)}") from None
        if found.hits:
            return _results(found, offset, name_collections=not collection)
        if found.total:
            return f"There are only {plural(found.total, 'result')}; give a lower offset."
        return f"No page matches. Try other or fewer words. {_collections(client)}"

    async def list_collections(self) -> str:
        """List the collections that can be searched. Each is usually one website."""
        return await to_thread(_collections, self._client())


def _results(found: SearchResponse, offset: int, name_collections: bool) -> str:
    end = offset + len(found.hits)
    head = f"Results {offset + 1} to {end} of {found.total:,}"
    if found.corrected_query:
        head += f", for the corrected query {quoted(found.corrected_query)}"
    if end < found.total:
        head += f". For more, give offset={end}"
    are_mixed = name_collections and len({hit.collection for hit in found.hits}) > 1
    hits = (_result(number, hit, are_mixed) for number, hit in enumerate(found.hits, offset + 1))
    return "\n\n".join([f"{head}.", *hits])


def _result(number: int, hit: Hit, with_collection: bool) -> str:
    place = f" (collection: {hit.collection})" if with_collection else ""
    lines = [f"{number}. {heading_path(hit.title, hit.section.headings)}{place}"]
    lines.append(hit.section.url or hit.url)
    lines.extend(f"> {one_line(snippet.text, 500)}" for snippet in hit.snippets)
    return "\n".join(lines)


def _collections(client: Client) -> str:
    if not (found := client.collections()):
        return _NOTHING_CRAWLED
    lines = [_collection(collection) for collection in found[:_COLLECTIONS_SHOWN]]
    more = [f"and {len(found) - len(lines):,} more"] if len(found) > len(lines) else []
    return "\n".join(["The collections are:", *lines, *more])


def _collection(collection: CollectionSummary) -> str:
    size = f" ({plural(collection.pages, 'page')})" if collection.pages else ""
    return f"- {collection.name}{size}"
