"""A fetcher's browser and its tabs, which exist only while pages need them."""

import asyncio
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from typing import NamedTuple

from trawline.errors import WrongState
from trawline.runtime.chromium import describe_chromium, find_chromium
from trawline.settings import Settings
from trawline_fetcher.render.applications import Application
from trawline_fetcher.render.browser import Browser
from trawline_fetcher.render.cache import Cache
from trawline_fetcher.render.errors import CommandRefused, NoBrowser, TabLost
from trawline_fetcher.render.tab import Tab
from trawline_fetcher.scheduling.request_limit import RequestLimit

# Pages leak, and only closing the tab gives all of it back.
_PAGES_PER_TAB = 200
_MAX_APPLICATIONS = 100
_IDLE_SECONDS = 20
_NEW_TAB_SECONDS = 60
_NEW_TAB_ATTEMPTS = 4
_RETRY_SECONDS = 30


class _Idle(NamedTuple):
    owner: Hashable
    tab: Tab
    since: float


class Renderer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limit = RequestLimit(settings.render_tabs)
        self._starting = asyncio.Lock()
        self._browser: Browser | None = None
        self._idle: list[_Idle] = []
        self._busy = 0
        self._tidying: asyncio.Task[None] | None = None
        self._failed_start = (-float(_RETRY_SECONDS), "")
        self._applications: dict[Hashable, Application] = {}
        self.cache = Cache()

    def application(self, shell: Hashable) -> Application:
        if len(self._applications) > _MAX_APPLICATIONS:
            self._applications.clear()
        return self._applications.setdefault(shell, Application())

    def describe(self) -> str:
        _, why = self._failed_start
        return f"off: {why}" if why else describe_chromium(self._settings)

    def why_unavailable(self) -> str:
        """Empty if there is a browser to try."""
        try:
            self._program()
        except NoBrowser as error:
            return error.detail
        return ""

    def _program(self) -> str:
        when, why = self._failed_start
        if why and time.monotonic() < when + _RETRY_SECONDS:
            raise NoBrowser(why)
        try:
            return find_chromium(self._settings)
        except WrongState as error:
            raise NoBrowser(str(error)) from None

    @asynccontextmanager
    async def tab(self, job: str, owner: Hashable | None) -> AsyncIterator[Tab]:
        """A tab is used again only for its owner, and not after an error or if it has none."""
        await self._limit.take(job)
        self._busy += 1
        try:
            tab = self._take_idle(owner) or await self._new_tab()
            try:
                yield tab
            except BaseException:
                tab.close()
                raise
            if owner is None or tab.pages >= _PAGES_PER_TAB:
                tab.close()
            else:
                self._idle.append(_Idle(owner, tab, time.monotonic()))
        finally:
            self._busy -= 1
            self._limit.give_back(job)

    def _take_idle(self, owner: Hashable | None) -> Tab | None:
        for idle in reversed(self._idle):
            if idle.owner == owner and idle.tab.is_open():
                self._idle.remove(idle)
                return idle.tab
        while self._idle and len(self._idle) + self._busy > self._settings.render_tabs:
            self._idle.pop(0).tab.close()
        return None

    async def _new_tab(self) -> Tab:
        for attempt in range(_NEW_TAB_ATTEMPTS):
            browser = await self._running_browser()
            try:
                return await _create_tab(browser)
            except TimeoutError:
                await browser.close()
                raise TabLost("the browser does not answer") from None
            except (TabLost, CommandRefused):
                if attempt:  # It may have lost the process that its tabs are forked from.
                    await browser.close()
        raise TabLost("the browser opens no tab")

    async def _running_browser(self) -> Browser:
        async with self._starting:
            if self._browser and self._browser.devtools.is_open():
                return self._browser
            program, sandboxed = self._program(), not self._settings.render_unsandboxed
            await self._stop_browser()
            try:
                self._browser = await Browser.start(program, sandboxed)
            except NoBrowser as error:
                self._failed_start = time.monotonic(), error.detail
                raise
            self._failed_start = 0, ""
            self._tidying = self._tidying or asyncio.create_task(self._close_idle())
            return self._browser

    async def _close_idle(self) -> None:
        while self._idle or self._busy:
            await asyncio.sleep(_IDLE_SECONDS / 4)
            while self._idle and time.monotonic() > self._idle[0].since + _IDLE_SECONDS:
                self._idle.pop(0).tab.close()
        self._tidying, self.cache, self._applications = None, Cache(), {}
        await self._stop_browser()

    async def _stop_browser(self) -> None:
        browser, self._browser, self._idle = self._browser, None, []
        if browser:
            await browser.close()

    async def close(self) -> None:
        if self._tidying:
            self._tidying.cancel()
            self._tidying = None
        await self._stop_browser()


async def _create_tab(browser: Browser) -> Tab:
    creating = asyncio.ensure_future(
        asyncio.wait_for(Tab.create(browser.devtools), _NEW_TAB_SECONDS)
    )
    try:
        # Not cancelled half-way, which would leave a context that nobody closes.
        return await asyncio.shield(creating)
    except asyncio.CancelledError:
        creating.add_done_callback(_close_unwanted)
        raise


def _close_unwanted(creating: asyncio.Future[Tab]) -> None:
    if not creating.cancelled() and not creating.exception():
        creating.result().close()
