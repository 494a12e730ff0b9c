"""One tab, in a browser context of its own."""

import asyncio
import json
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.resources import files
from typing import Any, NamedTuple, Self

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import origin_of, request_url
from trawline_fetcher.render.applications import Facts
from trawline_fetcher.render.devtools import DETACHED, DevTools, Fields
from trawline_fetcher.render.errors import CommandRefused, RenderError, TabLost
from trawline_fetcher.render.traffic import Serve, Traffic

_PAGE_SCRIPTS = ("common", "clock", "activity", "scrolling", "snapshot", "moving", "controls")


class Snapshot(NamedTuple):
    url: str
    # In UTF-8, with shadow roots as templates.
    html: bytes
    text_length: int
    # Of the same moment as the HTML. Empty unless they were asked for.
    facts: Facts


@cache
def script(*names: str) -> str:
    """Those files as one script, whose names the page cannot see."""
    sources = (files(__package__).joinpath("scripts", f"{name}.js").read_text() for name in names)
    return "(() => {\n" + "".join(sources) + "})();"


class Tab:
    def __init__(self, devtools: DevTools, context: str, frame: str, session: str) -> None:
        self._devtools, self._context, self._session = devtools, context, session
        self._tell = partial(devtools.tell, session)
        self._url = ""
        self._navigated = asyncio.Event()
        self._seconds = 0.0
        self.traffic = Traffic(frame, self._tell)
        self.pages = 0
        # Pages with the same place can be reached from the one that it shows, without a load.
        self.place: Hashable = None
        devtools.listen(session, self._hear)

    @classmethod
    async def create(cls, devtools: DevTools) -> Self:
        call = partial(devtools.call, "")
        context = await call("Target.createBrowserContext")
        devtools.tell("", "Browser.setDownloadBehavior", behavior="deny", **context)
        target = await call("Target.createTarget", url="about:blank", **context)
        attached = await call("Target.attachToTarget", flatten=True, **target)
        tab = cls(devtools, context["browserContextId"], target["targetId"], attached["sessionId"])
        tab._tell("Inspector.enable")
        tab._tell("Page.enable")
        tab._tell(
            "Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=1
        )
        tab._tell("Emulation.setFocusEmulationEnabled", enabled=True)
        # Every frame of an animation costs CPU, and scripts may wait for its end.
        tab._tell("Animation.setPlaybackRate", playbackRate=1000)
        tab.run_in_each_page(script(*_PAGE_SCRIPTS))
        await devtools.call(tab._session, "Fetch.enable")
        # The tab's process answers this one, so no page is charged for its start.
        await devtools.call(tab._session, "Runtime.evaluate", expression="0")
        return tab

    def is_open(self) -> bool:
        return self._devtools.is_open(self._session)

    def close(self) -> None:
        self._devtools.forget(self._session, "the tab was closed")
        self._devtools.tell("", "Target.disposeBrowserContext", browserContextId=self._context)

    def run_in_each_page(self, source: str) -> None:
        self._tell("Page.addScriptToEvaluateOnNewDocument", source=source)

    async def set_cookies(self, url: str, cookies: Iterable[tuple[str, str]]) -> None:
        for name, value in cookies:
            with suppress(CommandRefused):
                await self.call(
                    "Network.setCookie", url=f"{origin_of(url)}/", name=name, value=value
                )

    async def cookies(self) -> list[Fields]:
        return list((await self.call("Storage.getCookies"))["cookies"])

    @contextmanager
    def serving(self, serve: Serve, seconds: float) -> Iterator[None]:
        """Otherwise all requests are refused. A page that is busy for `seconds` has hung."""
        self._seconds = seconds
        self.pages += 1
        self.traffic.begin(serve)
        try:
            yield
        finally:
            self.traffic.end()

    def _hear(self, event: str, fields: Fields) -> None:
        if event == "Page.frameNavigated" and "parentId" not in fields["frame"]:
            self._url = fields["frame"]["url"]
            self._navigated.set()
        elif event == DETACHED:
            self._navigated.set()  # No document will come, and the next call says why.
        elif event == "Page.navigatedWithinDocument":
            self._url = fields["url"]
        elif event == "Page.javascriptDialogOpening":
            self._tell("Page.handleJavaScriptDialog", accept=fields["type"] == "beforeunload")
        else:
            self.traffic.hear(event, fields)

    async def load(self, url: str) -> None:
        """Returns once the new document has taken the last one's place."""
        self._navigated.clear()
        try:
            if "#" in url and request_url(url) == request_url(self._url):
                # Going there would only move within the document.
                await self.evaluate(f"__trawline.setAddress({json.dumps(url)})")
                await self.call("Page.reload")
            elif error := (await self.call("Page.navigate", url=url)).get("errorText"):
                raise RenderError(f"the browser could not load it: {error}")
            await asyncio.wait_for(self._navigated.wait(), self._seconds)
        except (RenderError, TimeoutError) as error:
            self.traffic.raise_error()
            # The last page may be at fault, since it runs until it is replaced.
            raise TabLost(str(error) or "the tab does not answer") from None

    async def move(self, url: str) -> None:
        """Have the application that is loaded show another of its pages."""
        await self.evaluate(f"__trawline.moveTo({json.dumps(url)})")

    async def call(self, method: str, /, **fields: Any) -> Fields:
        reply = asyncio.ensure_future(self._devtools.call(self._session, method, **fields))
        try:
            # The page's time does not run while it waits for an answer.
            while not (await asyncio.wait([reply], timeout=self._seconds))[0]:
                if not self.traffic.open_requests():
                    raise RenderError(f"its scripts kept the tab busy for {self._seconds:g} s")
            return reply.result()
        finally:
            reply.cancel()

    async def evaluate(self, expression: str) -> Any:
        """The page can give any value. None if the expression threw, or the page went away."""
        with suppress(CommandRefused):
            reply = await self.call(
                "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
            )
            return None if "exceptionDetails" in reply else reply["result"].get("value")
        return None

    async def snapshot(self, limit: int, with_facts: bool) -> Snapshot:
        match await self.evaluate(f"__trawline.snapshot({limit}, {with_facts:d})"):
            case {
                "url": str(url),
                "html": str(text),
                "length": int(length),
                "facts": [list(), list(), list()] as lists,
            }:
                if len(html := text.encode(errors="replace")) > limit:
                    detail = f"once rendered, it passes the limit of {limit:,} bytes"
                    raise RenderError(detail, Reason.TOO_LARGE)
                return Snapshot(url, html, length, Facts(*([*map(str, each)] for each in lists)))
        raise RenderError("its document could not be read")
