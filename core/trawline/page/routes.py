"""Links such as `#/guide`, which lead to the pages of an application and not to places in one."""

import re
from functools import cached_property
from urllib.parse import unquote

from turbohtml import Document

from trawline.crawl.urls import route_of
from trawline.page.readers.reading import SectionStart

# A route has used up the fragment, so docsify and its kind name a heading as `#/guide?id=usage`.
_HEADING_KEY = "?id="
_ROUTE = re.compile("#[/!]")
_SELF_LINKS = f":is(h1, h2, h3, h4, h5, h6)[id] a[href*='{_HEADING_KEY}']"


def may_have_route(text: str) -> bool:
    return "#" in text and bool(_ROUTE.search(text))


class Routes:
    """The routes in one page's links."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._has_seen_heading_link = self._has_seen_second_fragment = False

    def split(self, href: str) -> tuple[str, str]:
        """A link's route, with its `#`, and the fragment that is left."""
        address, _, fragment = href.strip().partition("#")
        if not may_have_route(f"#{fragment[:1]}") or (not address and self._is_anchor(fragment)):
            return "", fragment
        route, _, rest = fragment.partition("#")
        self._has_seen_second_fragment |= bool(rest) and not address
        if _HEADING_KEY in route and self._names_headings_in_query:
            route, _, rest = route.partition(_HEADING_KEY)
            self._has_seen_heading_link = True
        return route_of(f"#{route}"), rest

    def anchored(self, url: str, sections: list[SectionStart]) -> list[SectionStart]:
        """The sections, with the anchors that the page's own links would give them."""
        if self._has_seen_heading_link:
            start = _HEADING_KEY if "#" in url else f"#/{_HEADING_KEY}"
            return [s._replace(anchor=s.anchor and start + s.anchor[1:]) for s in sections]
        if "#" in url and not self._has_seen_second_fragment:
            # Its router might take `#/guide#usage` for an unknown route.
            return [s._replace(anchor="") for s in sections]
        return sections

    def _is_anchor(self, fragment: str) -> bool:
        return unquote(fragment) in self._ids

    @cached_property
    def _ids(self) -> set[str | None]:
        return {each.attr("id") for each in self._document.select("[id^='/'], [id^='!']")}

    @cached_property
    def _names_headings_in_query(self) -> bool:
        for link in self._document.select(_SELF_LINKS):
            href, heading = link.attr("href") or "", link.closest("h1, h2, h3, h4, h5, h6")
            named = unquote(href.partition(_HEADING_KEY)[2])
            if may_have_route(href) and heading and heading.attr("id") == named:
                return True
        return False
