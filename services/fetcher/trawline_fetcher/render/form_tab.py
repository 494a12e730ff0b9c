"""A clean tab in which a login form is filled in. It is the only one that may write."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

from trawline.crawl.urls import request_url
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.client import BodyLimit
from trawline_fetcher.http.session import Request
from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.render.errors import RenderError
from trawline_fetcher.render.page_requests import MAX_FILE_BYTES, preflight_answer
from trawline_fetcher.render.settling import Settling
from trawline_fetcher.render.storage import read_storage
from trawline_fetcher.render.tab import Tab, script
from trawline_fetcher.render.traffic import DOCUMENT, PageRequest

Send = Callable[[Request, BodyLimit], Awaitable[Answer]]

_MAX_DOCUMENTS = 40
_ENTER = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13}


class FormTab:
    def __init__(self, tab: Tab, downloader: Downloader, send: Send) -> None:
        self._tab = tab
        self._downloader = downloader
        self._send = send
        self._documents = 0
        self._html = b""
        self._storage: dict[str, object] = {}
        self.url = ""

    async def open(self, url: str) -> None:
        await self._tab.load(url)
        await self.settle()

    async def html(self) -> bytes:
        return self._html

    async def submit(self, values: Mapping[str, str]) -> None:
        """`values` are by CSS selector."""
        for selector, value in values.items():
            await self._fill(selector, value)
        await Settling(self._tab, self._downloader).settle()  # The button may be enabled late.
        if await self._tab.evaluate("__trawlineForm.clickSubmit()") is False:
            await self._tab.call("Input.dispatchKeyEvent", type="keyDown", text="\r", **_ENTER)
            await self._tab.call("Input.dispatchKeyEvent", type="keyUp", **_ENTER)
        await self.settle()

    async def _fill(self, selector: str, value: str) -> None:
        match await self._tab.evaluate(f"__trawlineForm.focus({json.dumps(selector)})"):
            case "type":
                await self._tab.call("Input.insertText", text=value)
            case "set":
                await self._tab.evaluate(f"__trawlineForm.set({json.dumps(value)})")
            case _:
                raise RenderError(f"the page has no field {selector}")

    async def settle(self) -> None:
        snapshot = await Settling(self._tab, self._downloader).loaded()
        self.url, self._html = snapshot.url, snapshot.html
        self._storage |= await read_storage(self._tab)

    async def storage(self) -> bytes:
        return json.dumps(self._storage).encode() if self._storage else b""

    async def cookies(self) -> list[tuple[str, str]]:
        """Each as a URL and the Set-Cookie value that it might have come with."""
        return [_as_set(cookie) for cookie in await self._tab.cookies()]

    async def serve(self, request: PageRequest) -> Response | None:
        if preflight := preflight_answer(request):
            return preflight
        self._documents += request.kind == DOCUMENT
        if self._documents > _MAX_DOCUMENTS:
            raise RenderError("the login redirects without end")
        sent = Request(request_url(request.url), request.method, request.headers, request.body)
        answer = await self._send(sent, lambda *_: MAX_FILE_BYTES)
        if isinstance(answer, Failure) and request.kind == DOCUMENT:
            raise RenderError(answer.detail, answer.reason)
        return None if isinstance(answer, Failure) else answer


def _as_set(cookie: Mapping[str, object]) -> tuple[str, str]:
    domain = str(cookie["domain"])
    parts = [f"{cookie['name']}={cookie['value']}", f"Path={cookie['path']}"]
    parts += [f"Domain={domain}"] if domain.startswith(".") else []
    parts += [flag for flag in ("secure", "httpOnly") if cookie[flag]]
    return f"https://{domain.removeprefix('.')}/", "; ".join(parts)


@asynccontextmanager
async def form_tab(downloader: Downloader, send: Send) -> AsyncIterator[FormTab]:
    """It and the tab's methods raise RenderError."""
    session = downloader.session
    async with downloader.network.renderer.tab(session.id, None) as tab:
        tab.run_in_each_page(script("form"))
        form = FormTab(tab, downloader, send)
        with tab.serving(form.serve, session.options.timeout_seconds):
            yield form
