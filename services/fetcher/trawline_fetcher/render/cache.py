"""The scripts, style sheets and data files that a job's pages share."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Hashable
from weakref import WeakValueDictionary

from multidict import CIMultiDict, CIMultiDictProxy

from trawline_fetcher.http.answers import Answer, Response
from trawline_fetcher.render.traffic import DATA

_MAX_BYTES = 64 << 20
_BYTES_BESIDES_BODY = 2000
_LASTING_STATUSES = (200, 301, 302, 307, 308, 404, 410)
_CHANGES = re.compile(r"no-store|no-cache|max-age=0\b", re.IGNORECASE)


class Cache:
    """The least recently used go first."""

    def __init__(self) -> None:
        self._responses: dict[Hashable, Response] = {}
        self._bytes = 0
        self._loading: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def get(self, key: Hashable) -> Response | None:
        if response := self._responses.pop(key, None):
            self._responses[key] = response
        return response

    def put(self, key: Hashable, response: Response) -> None:
        self._drop(key)
        headers = CIMultiDict(response.headers)
        headers.popall("Set-Cookie", None)
        self._responses[key] = Response(response.status, CIMultiDictProxy(headers), response.body)
        self._bytes += _size(response)
        while self._bytes > _MAX_BYTES:
            self._drop(next(iter(self._responses)))

    def _drop(self, key: Hashable) -> None:
        if response := self._responses.pop(key, None):
            self._bytes -= _size(response)

    async def get_or_load(
        self, key: Hashable, kind: str, load: Callable[[], Awaitable[Answer]]
    ) -> Answer:
        """Tabs that want the same file at once share one request."""
        async with self._loading.setdefault(key, asyncio.Lock()):
            if response := self.get(key):
                return response
            answer = await load()
            if isinstance(answer, Response) and _lasts(kind, answer):
                self.put(key, answer)
            return answer


def _size(response: Response) -> int:
    return len(response.body or b"") + _BYTES_BESIDES_BODY


def _lasts(kind: str, response: Response) -> bool:
    """Data is kept only where a browser might keep it too."""
    if response.status not in _LASTING_STATUSES or kind != DATA:
        return response.status in _LASTING_STATUSES
    headers = response.headers
    control = headers.get("Cache-Control", "")
    varies = {name.strip().lower() for name in headers.get("Vary", "").split(",")}
    is_file = "max-age" in control or "Last-Modified" in headers or response.status == 404
    return is_file and not _CHANGES.search(control) and varies.isdisjoint(("*", "referer"))
