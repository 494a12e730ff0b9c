"""A tab's requests: each is held in the browser, and answered by the fetcher or refused."""

import asyncio
import time
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from trawline.crawl.urls import join, request_url
from trawline_fetcher.http.answers import Response
from trawline_fetcher.http.headers import storable
from trawline_fetcher.render.devtools import Fields

DOCUMENT, SCRIPT, STYLE, DATA = "document", "script", "style", "data"
_KINDS = {"Document": DOCUMENT, "Script": SCRIPT, "Stylesheet": STYLE, "XHR": DATA, "Fetch": DATA}
_WORKER_FILES = (".js", ".mjs", ".wasm")
_OWN_REQUEST_HEADERS = ("user-agent", "accept-encoding", "sec-ch-", "upgrade-insecure-requests")
# They describe the transfer, or would make the browser do something besides showing the page.
_DROPPED_HEADERS = {
    *("content-encoding", "content-length", "transfer-encoding", "connection", "alt-svc"),
    *("content-disposition", "refresh", "speculation-rules", "www-authenticate"),
}
# The browser never reports the end of some requests, such as one whose body no script reads.
_UNREPORTED_SECONDS = 1


class PageRequest(NamedTuple):
    kind: str
    method: str
    url: str
    # With names in lower case.
    headers: dict[str, str]
    body: bytes | None


class Ignored(Exception):
    """The request is left open, since a refusal might make the page show an error."""


# Gives None to refuse the request.
Serve = Callable[[PageRequest], Awaitable[Response | None]]


class Traffic:
    def __init__(self, frame: str, tell: Callable[..., object]) -> None:
        self._frame = frame
        self._tell = tell
        self._serve: Serve | None = None
        self._serving: dict[asyncio.Task[None], str] = {}
        # The page reports a request in order with its other messages, and before it is held.
        self._reported: set[str] = set()
        self._changed = asyncio.Event()
        self._last_change = 0.0
        self._error: BaseException | None = None
        self._waits_for_data = True
        # Grows with each request that is waited for.
        self.count = 0

    def begin(self, serve: Serve) -> None:
        self._serve, self._error, self._waits_for_data = serve, None, True

    def end(self) -> None:
        self._serve = None
        self._reported.clear()
        for task in list(self._serving):
            task.cancel()
        self._serving.clear()

    def stop_waiting_for_data(self) -> None:
        self._waits_for_data = False
        self._reported.clear()

    def open_requests(self) -> int:
        return len(self._serving)

    def is_loading_code(self) -> bool:
        return any(kind != DATA for kind in self._serving.values())

    async def wait(self, seconds: float) -> bool:
        """True once no request is open."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while (self._is_serving() or self._reported) and not self._error:
                    await self._change()
        self.raise_error()
        if not self._is_serving() and time.monotonic() > self._last_change + _UNREPORTED_SECONDS:
            self._reported.clear()
        return not (self._is_serving() or self._reported)

    def raise_error(self) -> None:
        """The first that serving a request raised, if any."""
        if self._error:
            raise self._error

    def _is_serving(self) -> bool:
        return bool(self._serving) if self._waits_for_data else self.is_loading_code()

    def _note_change(self) -> None:
        self._last_change = time.monotonic()
        self._changed.set()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def hear(self, event: str, fields: Fields) -> None:
        match event:
            case "Fetch.requestPaused":
                self._hold(fields)
            case "Network.requestWillBeSent" if self._is_waited_for(fields):
                self._reported.add(fields["requestId"])
                self.count += 1
                self._note_change()
            case "Network.loadingFinished" | "Network.loadingFailed":
                self._reported.discard(fields["requestId"])
                self._note_change()

    def _is_waited_for(self, fields: Fields) -> bool:
        kind = _KINDS.get(fields.get("type", ""))
        return bool(kind and fields["loaderId"]) and (self._waits_for_data or kind != DATA)

    def _hold(self, fields: Fields) -> None:
        request = _page_request(fields, self._frame)
        if request is None or self._serve is None:
            self._refuse(fields["requestId"])
            return
        task = asyncio.create_task(self._answer(fields, self._serve, request))
        self._serving[task] = request.kind
        self.count += self._waits_for_data
        task.add_done_callback(partial(self._ended, fields["requestId"]))
        self._note_change()

    async def _answer(self, fields: Fields, serve: Serve, request: PageRequest) -> None:
        try:
            response = await serve(request)
        except Ignored:
            self._reported.discard(fields.get("networkId", ""))
            return
        if response is None:
            self._refuse(fields["requestId"])
        else:
            answer = _for_browser(response)
            self._tell("Fetch.fulfillRequest", requestId=fields["requestId"], **answer)

    def _ended(self, id_: str, task: asyncio.Task[None]) -> None:
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        if error:
            self._refuse(id_)
        if self._serving.pop(task, None):
            self._error = self._error or error
        self._note_change()

    def _refuse(self, id_: str) -> None:
        # With any other reason, a refused navigation would replace the page with an error.
        self._tell("Fetch.failRequest", requestId=id_, errorReason="Aborted")


def _page_request(fields: Fields, frame: str) -> PageRequest | None:
    """None for what adds no text: images, fonts, media, frames, beacons, prefetches, streams."""
    sent, kind = fields["request"], _KINDS.get(fields["resourceType"])
    headers = {name.lower(): value for name, value in sent["headers"].items()}
    if fields["resourceType"] == "Other" and sent["url"].partition("?")[0].endswith(_WORKER_FILES):
        kind = SCRIPT
    is_frame = kind == DOCUMENT and fields["frameId"] != frame
    is_idle = "sec-purpose" in headers or headers.get("accept") == "text/event-stream"
    if not kind or is_frame or is_idle or not (href := join(None, sent["url"])):
        return None
    parts = [b64decode(part.get("bytes", "")) for part in sent.get("postDataEntries", ())]
    return PageRequest(
        kind,
        sent["method"],
        request_url(href) + (sent.get("urlFragment", "") if kind == DOCUMENT else ""),
        {n: value for n, value in headers.items() if not n.startswith(_OWN_REQUEST_HEADERS)},
        b"".join(parts) if parts else None,
    )


def _for_browser(response: Response) -> Fields:
    headers = [
        f"{name}: {storable(value)}"
        for name, value in response.headers.items()
        if name.lower() not in _DROPPED_HEADERS
    ]
    return {
        "responseCode": response.status,
        "responsePhrase": "OK" if response.status == 200 else "Status",
        # Unlike a list of fields, this form is never refused for an odd name or value.
        "binaryResponseHeaders": b64encode("\0".join(headers).encode()).decode(),
        "body": b64encode(response.body or b"").decode(),
    }
