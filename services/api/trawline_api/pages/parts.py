"""Documents as users get them, with the parts that are made from the stored page on demand."""

import turbohtml

from trawline.crawl.documents import content_of, header, stored_pages
from trawline.errors import NotFound
from trawline.page.chunks.page_chunks import chunks_of
from trawline.page.markdown.convert import (
    content_to_sections,
    html_to_markdown,
    html_to_sections,
    sections_to_markdown,
)
from trawline.page.markdown.sections import HEADING_KEY, MarkdownSection, joined
from trawline.page.markup import parse_markup
from trawline.page.model import selectors_of
from trawline.page.structured_data import structured_data_json
from trawline.storage.compression import decompress
from trawline.storage.stores import Stores
from trawline.v1 import api_pb2 as api
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document, Fetched
from trawline_api.pages.loading import PageSource, load_sources
from trawline_api.pages.lookup import find_document
from trawline_api.pages.recent import keeping_recent


def to_page(
    document: Document, collection: str, stored: Fetched | None, parts: api.PageParts
) -> api.Page:
    page = api.Page(url=document.url, collection=collection, removed=document.absent)
    page.fetch_time, page.change_time = document.fetch_time, document.change_time
    if document.absent:
        return page
    content = content_of(document)
    page.title, page.description, page.text = content.title, content.description, content.text
    page.language, page.media_type = document.language, document.media_type
    page.headings.extend(content.headings)
    page.fields_json, page.field_types_json = content.fields_json, content.field_types_json
    page.field_errors.extend(content.field_errors)
    page.structured_data_json = structured_data_json(content.metadata)
    if parts.links and stored:
        from trawline.page.readers.by_media_type import read_links  # Slow to import.

        links = read_links(stored, decompress(stored.body), document.media_type).links
        page.links.extend(dict.fromkeys(link.url for link in links if not link.is_asset))
        page.assets.extend(dict.fromkeys(link.url for link in links if link.is_asset))
    if parts.chunks:
        _add_chunks(page, _sections(document, content, stored), parts)
    elif parts.markdown:
        page.markdown = _markdown(document, content, stored)
    if parts.raw and stored:
        page.body = decompress(stored.body)
        page.headers.extend(stored.headers)
    return page


def _add_chunks(page: api.Page, sections: list[MarkdownSection], parts: api.PageParts) -> None:
    if parts.markdown:
        page.markdown = joined(sections)
    page.chunks.extend(chunks_of(page.url, page.title, sections, parts.chunk_size))
    for section in sections:
        page.sections.add(url=page.url + section.anchor, headings=section.headings)


def _markdown(document: Document, content: Content, stored: Fetched | None) -> str:
    if tree := _tree(document, content, stored):
        return html_to_markdown(tree, document.url, selectors_of(content))
    return sections_to_markdown(content)


def _sections(
    document: Document, content: Content, stored: Fetched | None
) -> list[MarkdownSection]:
    if tree := _tree(document, content, stored):
        sections = html_to_sections(tree, document.url, selectors_of(content))
        return _as_stored(sections, document.url, content)
    return content_to_sections(content)


def _as_stored(
    sections: list[MarkdownSection], url: str, content: Content
) -> list[MarkdownSection]:
    """With anchors in the form that search gives: an application may spell `#a` as `?id=a`."""
    if "#" in url and not any(content.section_anchors):
        return [section._replace(anchor="") for section in sections]
    start, key, _ = next(filter(None, content.section_anchors), "").partition(HEADING_KEY)
    if not key or start not in ("", "#/"):
        return sections
    return [s._replace(anchor=s.anchor and start + key + s.anchor[1:]) for s in sections]


def _tree(
    document: Document, content: Content, stored: Fetched | None
) -> turbohtml.Document | None:
    """None where the page has no tree, or a processor changed its words."""
    if stored is None or content.rewritten:
        return None
    body = decompress(stored.body)
    return parse_markup(body, document.media_type, header(stored, "content-type"))


def make_pages(sources: list[PageSource]) -> list[api.Page]:
    pages = []
    for document, collection, stored, parts, aliases in sources:
        pages.append(to_page(document, collection, stored, parts))
        pages[-1].aliases.extend(aliases)
    return pages


@keeping_recent
def _one_page(source: PageSource) -> api.Page:
    return make_pages([source])[0]


def get_page(stores: Stores, request: api.GetPageRequest) -> api.GetPageResponse:
    document = find_document(stores, request.url, request.collection)
    if (collection := stores.catalog.collections.get(document.collection_id)) is None:
        raise NotFound(f"{document.url} has just been deleted")
    is_chosen = request.HasField("parts") or request.HasField("mark")
    parts = request.parts if is_chosen else api.PageParts(markdown=True)
    page = _one_page(*load_sources(stores, collection, [document], parts))
    response = api.GetPageResponse(page=page)
    if request.HasField("mark"):
        response.saved_copy = _saved_copy(stores, document, page, request.mark)
    return response


def _saved_copy(stores: Stores, document: Document, page: api.Page, mark: api.SearchRequest) -> str:
    # Slow to import, and an export needs neither.
    from trawline.page.saved_copy import saved_copy_of_html, saved_copy_of_text
    from trawline_api.search.run import marker

    find = marker(stores, mark, document)
    tree = _tree(document, content_of(document), stored_pages(stores.log, [document])[0])
    return saved_copy_of_html(tree, find) if tree else saved_copy_of_text(page.text, find)
