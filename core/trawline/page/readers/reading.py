"""What a reader makes of a page, whatever its media type."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from trawline.crawl.reasons import Reason
from trawline.v1.page_pb2 import Metadata


class Selectors(NamedTuple):
    """A user's CSS selectors for a page's own content, and for parts that are frame."""

    content: str = ""
    remove: tuple[str, ...] = ()


NO_SELECTORS = Selectors()


class SectionStart(NamedTuple):
    """Positions are in the text. Level 0 has no heading, and stays under the one before it."""

    start: int
    heading_end: int
    level: int
    anchor: str = ""


@dataclass(slots=True)
class PageLink:
    url: str
    # As written, without its `#`.
    fragment: str = ""
    text: str = ""
    nofollow: bool = False
    # An image, script, style sheet or media file, as opposed to a page.
    is_asset: bool = False
    in_own_content: bool = False


@dataclass(slots=True)
class PageLinks:
    links: list[PageLink] = field(default_factory=list)
    # The fragments that lead somewhere on this page.
    anchors: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Reading:
    # All visible text.
    text: str = ""
    title: str = ""
    description: str = ""
    language: str = ""
    metadata: Metadata | None = None
    # Those of the page's own content.
    headings: list[str] = field(default_factory=list)
    # The start and end of each stretch of the text that is the site's frame, in rising order.
    frame: list[int] = field(default_factory=list)
    sections: list[SectionStart] = field(default_factory=list)
    selectors: Selectors = NO_SELECTORS
    # Words for search to find it by, where its text could be read in two ways.
    other_spellings: list[str] = field(default_factory=list)
    # The distinct pages that it links to and that may be followed.
    links: list[str] = field(default_factory=list)
    # Those of the links that would act on the site, each with the sign that shows it.
    actions: dict[str, str] = field(default_factory=dict)
    # Those that might, and so are left alone by a job that is signed in.
    doubtful_actions: dict[str, str] = field(default_factory=dict)
    # The addresses of its pictures, films and sounds, as written.
    media: list[str] = field(default_factory=list)
    has_password_field: bool = False
    canonical: str = ""
    # `noindex` and `nofollow`, where the page asks for them.
    directives: set[str] = field(default_factory=set)
    # Where the page sends its readers instead.
    redirect: str = ""
    # Why there is nothing to index.
    skip: Reason | None = None
    # Runs the collection's extraction rules, which is left until the page proves to be wanted.
    extract_fields: Callable[[], dict[str, object]] | None = None
