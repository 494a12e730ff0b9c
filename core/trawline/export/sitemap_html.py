"""A site map for people: one HTML page that loads and runs nothing."""

from collections.abc import Iterable, Sequence
from html import escape

from trawline.export.files import output_file
from trawline.export.rows import without_controls
from trawline.page.saved_copy import DOCUMENT_END, document_start
from trawline.v1.api_pb2 import Page


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_file(to) as stream:
        stream.write(f"{document_start('Site map')}<h1>Site map</h1>\n".encode())
        for page in pages:
            stream.write(without_controls(_section(page)).encode())
            count += 1
        stream.write(DOCUMENT_END.encode())
    return count


def _section(page: Page) -> str:
    title = "Removed" if page.removed else page.title or "Untitled"
    lists = _list("Links", page.links) + _list("Static assets", page.assets)
    return f"<section>\n<h2>{escape(title)}</h2>\n<p>{_link(page.url)}</p>\n{lists}</section>\n"


def _list(heading: str, urls: Sequence[str]) -> str:
    if not urls:
        return ""
    items = "".join(f"<li>{_link(url)}</li>\n" for url in urls)
    return f"<details><summary>{heading} ({len(urls)})</summary><ul>\n{items}</ul></details>\n"


def _link(url: str) -> str:
    text = escape(url)
    return f'<a href="{text}">{text}</a>' if url.startswith(("http://", "https://")) else text
