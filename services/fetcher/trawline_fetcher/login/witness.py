"""Tells a session that has ended from a page that is forbidden or missing.

The test is a request for something that has opened before, and that does not open signed out.
"""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from trawline.crawl.urls import origin_of
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.http.session import Request
from trawline_fetcher.login.http_tab import html_limit
from trawline_fetcher.login.signs import Doubt, Look, Signs
from trawline_fetcher.login.watch import Seen
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.politeness.retries import may_be_outage

_CANDIDATES = 3
# After so many that open for anyone, a slight doubt is no longer looked into.
_MAX_PUBLIC = 6
_MAX_ORIGINS = 1000


class Finding(Enum):
    ALIVE = auto()
    ENDED = auto()
    # Something that used to open no longer does, perhaps for another reason.
    CHANGED = auto()
    UNKNOWN = auto()


@dataclass(slots=True)
class Witness:
    """For one origin's pages, or for its scripts' requests."""

    candidates: deque[Request] = field(default_factory=lambda: deque(maxlen=_CANDIDATES))
    # URLs that opened at the sign-in. They come first, as the likeliest to be private.
    first: list[Request] = field(default_factory=list)
    private: Request | None = None
    signed_out: Look | None = None
    public_count: int = 0

    def is_worth_asking(self, look: Look) -> bool:
        if look.doubt > Doubt.SLIGHT:
            return True
        if self.signed_out:
            return look == self.signed_out
        return bool(self.first or self.candidates) and self.public_count < _MAX_PUBLIC

    async def ask(self, downloader: Downloader, signs: Signs) -> Finding:
        if self.private:
            look = await _look(downloader, signs, self.private)
            if look is None or not look.doubt:
                return Finding.ALIVE if look else Finding.UNKNOWN
            # It may itself be gone, so it has to prove itself again.
            self.first.insert(0, self.private)
            self.private = None
            return Finding.ENDED if look == self.signed_out else Finding.CHANGED
        while self.first or self.candidates:
            request = self.first.pop(0) if self.first else self.candidates.pop()
            if finding := await self._try(downloader, signs, request):
                return finding
        return Finding.UNKNOWN

    async def _try(self, downloader: Downloader, signs: Signs, request: Request) -> Finding | None:
        signed_out = await _look(downloader.signed_out(), signs, _without_tokens(request))
        if signed_out is None or not signed_out.doubt:
            self.public_count += 1
            return None
        if (look := await _look(downloader, signs, request)) is None:
            return None
        if look.doubt:
            return Finding.ENDED if look == self.signed_out else Finding.CHANGED
        self.private, self.signed_out = request, signed_out
        return Finding.ALIVE


class Witnesses:
    def __init__(self) -> None:
        self._by_origin: dict[tuple[str, bool], Witness] = {}

    def of(self, url: str, by_script: bool = False) -> Witness:
        key = origin_of(url), by_script
        if key not in self._by_origin and len(self._by_origin) >= _MAX_ORIGINS:
            del self._by_origin[next(iter(self._by_origin))]
        if key not in self._by_origin:
            self._by_origin[key] = Witness()
        return self._by_origin[key]

    def note_open(self, seen: Seen) -> None:
        if seen.look.status in (200, 304) and seen.request.method == "GET":
            self.of(seen.request.url, seen.by_script).candidates.append(seen.request)

    def start_session(self, open_urls: list[str]) -> None:
        """A script's requests carry the last session's token, so they say nothing of this one."""
        self._by_origin = {key: own for key, own in self._by_origin.items() if not key[1]}
        for url in open_urls:
            witness = self.of(url)
            witness.first = list({r.url: r for r in (*witness.first, Request(url))}.values())
            del witness.first[_CANDIDATES:]


def _without_tokens(request: Request) -> Request:
    accept = {name: value for name, value in request.headers.items() if name.lower() == "accept"}
    return Request(request.url, headers=accept)


async def _look(downloader: Downloader, signs: Signs, request: Request) -> Look | None:
    """None if the site gives no telling answer."""
    answer = await downloader.get_for_script(request, html_limit)
    if isinstance(answer, Failure) or may_be_outage(answer):
        return None
    return signs.look_of(request.url, answer)
