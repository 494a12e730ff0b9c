"""Whether a page offers anything new, and so which of its links are worth following."""

from collections.abc import Iterable
from functools import cached_property

from trawline.crawl.rounds import found_key
from trawline.crawl.urls import origin_of
from trawline.v1.pipeline_pb2 import Link
from trawline_parser.endless import dates
from trawline_parser.endless.addresses import (
    leads_deeper,
    longer_forms,
    name_of,
    shape_of,
    words_of,
)
from trawline_parser.endless.checksums import Checksums
from trawline_parser.endless.filters import menus_in, refining_links
from trawline_parser.endless.items import Choices, checksums_on_host, items_of, links_on_host
from trawline_parser.endless.memory import Memory
from trawline_parser.outlinks import Outlinks

# New numbers count only if the host gave new words or items in the last span of so many rounds.
ROUNDS_OF_NUMBERS = 500
_NEW_SHARE = 0.25
_SMALLEST_MENU = 3


class Offer:
    """One page's text and links. Call `judge` before asking about its links."""

    def __init__(
        self, page: Link, outlinks: Outlinks, checksums: Checksums, memory: Memory
    ) -> None:
        self._page, self._url, self._outlinks, self._memory = page, page.url, outlinks, memory
        self._round = memory.round_of(self._url)
        words, with_numbers, self._has_dates, sentences = checksums
        self._text_keys = [hex(words), hex(with_numbers)]
        self._span_key = _span_key(origin_of(self._url), self._round // ROUNDS_OF_NUMBERS)
        self._sentence_keys = list(map(hex, sentences))
        self._may_filter = outlinks.choices is not None
        items, self._runs = outlinks.choices or Choices((), ())
        self._item_keys = list(map(hex, items))
        self._run_keys = [hex(checksum) for _, _, checksum in self._runs]
        self._has_new_text = self.has_new_items = self._is_new_in_listing = False
        self._refining: set[str] = set()

    def usual_keys(self) -> list[str]:
        """What `judge` will look up in any case, so that a batch can load it in one call."""
        own = [self._span_key, *self._text_keys]
        return (
            own + self._sentence_keys + self._item_keys + self._run_keys
            if self._may_filter
            else own
        )

    def judge(self) -> None:
        """Compare the page with those of earlier rounds, and remember what it has."""
        has_words, has_numbers = (self._add([key]) for key in self._text_keys)
        if self._may_filter and not self._is_document():
            self._find_refining_links()
        # Most pages have new words and no filters, and are spared the look at their links.
        if self._may_filter or not has_words:
            keys = self._item_keys if self._may_filter else self._keys(self._items)
            self.has_new_items = self._add(keys)
            if self._is_like_calendar() and (telling := self._telling_items()) != self._items:
                self.has_new_items = self._add(self._keys(telling))
        if self._goes_on(self.has_new_items or (has_words and not self._refining)):
            self._has_new_text = has_numbers
            if self._refining or not (self.has_new_items or has_numbers):
                self._is_new_in_listing = self._add_to_listing()
        if self._page.is_trial and self._is_find():
            self._add([found_key(self._page)])

    def is_worth_following(self, link: str) -> bool:
        """Each choice of filters has a text of its own, so that is no reason to try more."""
        if (self.has_new_items or self._has_new_text) and link not in self._refining:
            return True
        return (self.has_new_items or self._is_new_in_listing) and shape_of(link) == self._shape

    @cached_property
    def is_dead_end(self) -> bool:
        """It leads only deeper, by more filters or by the same step again."""
        if not all(leads_deeper(self._url, link) for link in self._links):
            return False
        own = set(words_of(self._url))
        return bool(self._refining) or any(own.issuperset(words_of(link)) for link in self._links)

    def _find_refining_links(self) -> None:
        known = self._memory.known(self._run_keys, self._round)
        if len(known) > 1 and (menus := menus_in(self._runs, map(known.get, self._run_keys))):
            self._refining = refining_links(self._url, self._links, menus, self._first_rounds)

    def _is_document(self) -> bool:
        """Its parameters select a text, as a language and a version do, rather than filter a list.

        A good part of its sentences is new, and it has no menu of further filters to add.
        """
        keys = self._sentence_keys
        is_new = self._memory.add(keys, self._round) >= max(1, len(keys) * _NEW_SHARE)
        return is_new and len(list(longer_forms(self._url, self._links))) < _SMALLEST_MENU

    def _add(self, keys: list[str]) -> bool:
        """True if any is new."""
        return self._memory.add(keys, self._round) > 0

    def _is_find(self) -> bool:
        has_own = self._has_new_text or self._is_new_in_listing
        return self.has_new_items or (has_own and not self._refining)

    def _goes_on(self, has_more_than_numbers: bool) -> bool:
        """False once the host has long given nothing but new numbers, as a counter does."""
        if has_more_than_numbers:
            self._add([self._span_key])
            return True
        span = self._round // ROUNDS_OF_NUMBERS
        last = _span_key(origin_of(self._url), span - 1)
        return not span or bool(self._memory.known([last], self._round))

    def _add_to_listing(self) -> bool:
        """True if it is new among pages that differ from it in numbers: one listing's pages."""
        if self._is_dated or self._shape not in map(shape_of, self._links):
            return False
        offered = [self._text_keys[1], *self._telling_items()]
        return self._add(self._keys(f"{self._shape}/{each}" for each in offered))

    def _is_like_calendar(self) -> bool:
        return not self._refining and (self._has_dates or self._is_dated)

    def _telling_items(self) -> set[str]:
        """On a calendar's page, a new number in a link is only another day or month."""
        if not self._is_like_calendar():
            return self._items
        return {name_of(w for w in item.split() if not w.isdigit()) for item in self._items}

    def _first_rounds(self, items: list[str]) -> dict[str, int]:
        keys = dict(zip(items, self._keys(items), strict=True))
        known = self._memory.known(list(keys.values()), self._round)
        return {item: known[key] for item, key in keys.items() if key in known}

    @cached_property
    def _items(self) -> set[str]:
        return items_of(self._url, self._links)

    @cached_property
    def _links(self) -> list[str]:
        return links_on_host(self._url, self._outlinks.harmless_pages())

    @cached_property
    def _shape(self) -> str:
        return shape_of(self._url)

    @cached_property
    def _is_dated(self) -> bool:
        return dates.may_be_dated(self._url) and dates.is_dated(self._url, self._links)

    def _keys(self, texts: Iterable[str]) -> list[str]:
        return list(map(hex, checksums_on_host(self._url, texts)))


def _span_key(origin: str, span: int) -> str:
    return f"span:{span}:{origin}"
