"""What the peers index: each page's title and own content, with the site's menus taken out."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from trawline.page.model import Section, content_from, sections
from trawline.page.readers.by_media_type import read
from trawline.v1.pipeline_pb2 import Fetched, Link
from trawline_api.search.forms import is_stop_word

# Gives the paths of a query's first ten hits.
SiteSearch = Callable[[str], list[str]]
HITS = 10


class Page(NamedTuple):
    path: str
    title: str
    sections: list[Section]

    def headings(self) -> list[str]:
        return [
            section.headings[-1] for section in self.sections if section.level and section.headings
        ]


def read_pages(folder: Path, paths: Sequence[str]) -> list[Page]:
    return [_page(path, (folder / path).read_bytes()) for path in paths]


def without_stop_words(query: str) -> str:
    """By the list that Trawline uses."""
    return " ".join(word for word in query.split() if not is_stop_word(word.lower(), "en")) or query


def _page(path: str, body: bytes) -> Page:
    fetched = Fetched(link=Link(url=f"http://site.example/{path}"))
    content = content_from(read(fetched, body, "text/html", ""))
    return Page(path, content.title, list(sections(content)))
