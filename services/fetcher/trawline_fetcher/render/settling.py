"""Waits until a page has shown all that it will, with no knowledge of its site."""

import asyncio
import time
from typing import NamedTuple

from trawline_fetcher.politeness.downloader import Downloader
from trawline_fetcher.render.shells import look_at
from trawline_fetcher.render.tab import Snapshot, Tab

# On the page's own clock, which does not run while requests are open.
_LOAD_MILLISECONDS = 5000
_NEXT_TO_EMPTY_MILLISECONDS = 15_000
_SCROLL_MILLISECONDS = 1000
# A page that keeps changing is taken as it is after so many steps with no request.
_MAX_STEPS = 80
# Real seconds, for work that cannot be seen from outside, such as a worker's.
_PAUSES_WHILE_EMPTY = (0.1, 0.4, 1.5)
_MAX_SCROLLS = 100
_POLL_SECONDS = 0.5
# Requests for data that change nothing for this long are polls, and are no longer waited for.
_PATIENCE_SECONDS = 5
_PATIENCE_TURNS = 8
# As a multiple of the time for one request.
_LONGEST_WAIT = 4


class _Progress(NamedTuple):
    text_length: int = -1
    requests: int = 0
    open_requests: int = 0


class Settling:
    def __init__(self, tab: Tab, downloader: Downloader, with_facts: bool = False) -> None:
        self._with_facts = with_facts
        self._tab = tab
        self._downloader = downloader
        self._options = downloader.session.options
        self._started = self._checked = time.monotonic()
        self._requests = 0
        self._progress = _Progress()

    async def snapshot(self) -> Snapshot:
        return await self._tab.snapshot(self._options.max_page_bytes, self._with_facts)

    async def loaded(self) -> Snapshot:
        """A page that still looks empty, or says that it is loading, is given longer."""
        await self.settle()
        snapshot = await self.snapshot()
        look = look_at(snapshot.html)
        if look.short_text is not None and await self._tab.evaluate("__trawline.awaitsLongTimer()"):
            await self.settle(_NEXT_TO_EMPTY_MILLISECONDS)
            snapshot = await self.snapshot()
            look = look_at(snapshot.html)
        for number, pause in enumerate(_PAUSES_WHILE_EMPTY):
            if not (look.is_shell or (look.is_loading and not number)):
                break
            await asyncio.sleep(pause)
            await self.settle()
            snapshot = await self.snapshot()
            look = look_at(snapshot.html)
        return snapshot

    async def scrolled(self, snapshot: Snapshot) -> Snapshot:
        """Scrolls to the end for as long as that adds text."""
        length = snapshot.text_length
        for number in range(_MAX_SCROLLS):
            if not await self._tab.evaluate(f"__trawline.scrollToEnd({number})"):
                break
            await self.settle(_SCROLL_MILLISECONDS)
            longer = await self._tab.evaluate("__trawline.textLength()")
            if not isinstance(longer, int) or longer <= length:
                break
            length = longer
        return await self.snapshot() if length > snapshot.text_length else snapshot

    async def settle(self, milliseconds: int = _LOAD_MILLISECONDS) -> None:
        traffic, steps = self._tab.traffic, 0
        await self._tab.evaluate(f"__trawline.allow({milliseconds})")
        while steps < _MAX_STEPS:
            await self._wait_for_requests()
            requests = traffic.count
            is_settled = await self._tab.evaluate("__trawline.step()")
            if is_settled is True and traffic.count == requests:
                return
            steps = steps + 1 if traffic.count == requests or self._is_overdue() else 0

    async def _wait_for_requests(self) -> None:
        await self._give_up_on_polls()
        while not await self._tab.traffic.wait(_POLL_SECONDS):
            await self._tab.evaluate("__trawline.runShortTimers()")
            await self._give_up_on_polls()

    async def _give_up_on_polls(self) -> None:
        traffic, now = self._tab.traffic, time.monotonic()
        is_held_up = traffic.count == self._requests and self._downloader.why_waiting()
        self._requests = traffic.count
        if is_held_up or traffic.is_loading_code():
            self._started = self._checked = now
        elif now > self._checked + _PATIENCE_SECONDS + self._turns(_PATIENCE_TURNS):
            if not await self._is_getting_somewhere() or self._is_overdue():
                traffic.stop_waiting_for_data()
            self._checked = now

    async def _is_getting_somewhere(self) -> bool:
        traffic, snapshot, last = self._tab.traffic, await self.snapshot(), self._progress
        self._progress = _Progress(snapshot.text_length, traffic.count, traffic.open_requests())
        look = look_at(snapshot.html)
        return (
            look.is_shell
            or look.is_loading
            or snapshot.text_length > last.text_length
            or traffic.open_requests() < last.open_requests
            or (look.short_text is not None and traffic.count > last.requests)
        )

    def _is_overdue(self) -> bool:
        longest = _LONGEST_WAIT * self._options.timeout_seconds + self._turns(_MAX_SCROLLS)
        return time.monotonic() > self._started + longest

    def _turns(self, count: int) -> float:
        """How long the host's rate makes so many requests take."""
        return count * self._downloader.interval()
