"""The DevTools protocol, over the browser's pipes.

Playwright would pass each message through a Node process, and its request interception lets
redirects and workers by.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from trawline_fetcher.render.errors import CommandRefused, TabLost

Fields = dict[str, Any]
# Takes an event's name and its fields.
Listener = Callable[[str, Fields], None]

# A listener's last event, however its tab ends.
DETACHED = "Inspector.detached"
_TAB_ENDED = ("Inspector.targetCrashed", DETACHED)


class DevTools:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._numbers = count(1)
        self._calls: dict[int, tuple[str, asyncio.Future[Fields]]] = {}
        self._listeners: dict[str, Listener] = {}
        self._reading = asyncio.create_task(self._read(reader))

    def is_open(self, session: str = "") -> bool:
        """`session` names a tab, and is empty for the browser itself."""
        return not self._reading.done() and (not session or session in self._listeners)

    def listen(self, session: str, listener: Listener) -> None:
        self._listeners[session] = listener

    def forget(self, session: str, why: str) -> None:
        if listener := self._listeners.pop(session, None):
            listener(DETACHED, {})
        for own, reply in self._calls.values():
            if own == session and not reply.done():
                reply.set_exception(TabLost(why))

    def tell(self, session: str, method: str, /, **fields: Any) -> int:
        """Send a command and ignore its answer."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": fields}
        if self.is_open() and not self._writer.is_closing():
            addressed = message | {"sessionId": session} if session else message
            self._writer.write(json.dumps(addressed).encode() + b"\0")
        return number

    async def call(self, session: str, method: str, /, **fields: Any) -> Fields:
        if not self.is_open(session):
            raise TabLost("the tab crashed" if self.is_open() else "the browser stopped")
        reply = asyncio.get_running_loop().create_future()
        number = self.tell(session, method, **fields)
        self._calls[number] = session, reply
        try:
            result: Fields = await reply
            return result
        finally:
            del self._calls[number]

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, OSError):
                while True:
                    message = await reader.readuntil(b"\0")
                    self._receive(json.loads(message[:-1].decode(errors="replace")))
        finally:
            self._writer.close()
            for session in {*self._listeners, *(session for session, _ in self._calls.values())}:
                self.forget(session, "the browser stopped")

    def _receive(self, message: Fields) -> None:
        session = message.get("sessionId", "")
        if "id" in message:
            self._answer(message)
        elif message["method"] in _TAB_ENDED:
            self.forget(session, "the tab crashed")
        elif listener := self._listeners.get(session):
            listener(message["method"], message["params"])

    def _answer(self, message: Fields) -> None:
        _, reply = self._calls.get(message["id"], ("", None))
        if reply is None or reply.done():
            return
        if error := message.get("error"):
            reply.set_exception(CommandRefused(error["message"]))
        else:
            reply.set_result(message["result"])
