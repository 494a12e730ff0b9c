"""Collects, during one attempt at a page, the signs that the session has ended."""

from typing import NamedTuple

from trawline_fetcher.http.answers import Answer, Response
from trawline_fetcher.http.session import Request
from trawline_fetcher.login.signs import Doubt, Look, Signs

_MAX_NOTED = 200


class Seen(NamedTuple):
    request: Request
    look: Look
    # A script asked for it, perhaps with a token that ends apart from the cookies.
    by_script: bool = False


class Watch:
    """With no `signs`, as for a job that has no login, it notes nothing."""

    def __init__(self, signs: Signs | None = None) -> None:
        self._signs = signs
        self.seen: list[Seen] = []

    def note_document(self, request: Request, answer: Answer) -> None:
        if self._signs and isinstance(answer, Response):
            look = self._signs.look_of(request.url, answer)
            self._add(Seen(Request(request.url), look))

    def note_request(self, request: Request, answer: Answer) -> None:
        """One that a page's script made."""
        if self._signs and isinstance(answer, Response):
            look = self._signs.look_of(request.url, answer)
            if look.doubt != Doubt.SLIGHT:
                self._add(Seen(request, look, by_script=True))

    def note_page(self, url: str, html: bytes) -> None:
        """The page as the browser ended up showing it, or with no `html` where it left for."""
        if not self._signs:
            return
        doubt = self._signs.of_page(html, "text/html; charset=utf-8")
        if not html and self._signs.is_login_page(url):
            doubt = Doubt.FAIR
        if doubt > Doubt.SLIGHT:
            self._add(Seen(Request(url), Look(doubt), by_script=True))

    def _add(self, seen: Seen) -> None:
        if len(self.seen) < _MAX_NOTED * (2 if seen.look.doubt else 1):
            self.seen.append(seen)
