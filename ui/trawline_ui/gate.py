"""Stands in front of Streamlit: checks the host, the origin and the password of every request."""

import asyncio
import hmac
import secrets
from collections import deque
from pathlib import Path
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from trawline.net.same_origin import is_same_origin, names_loopback
from trawline_ui.launch import HEALTH_PATH

SIGN_OUT_PATH = "/trawline/sign-out"
_STREAMLIT_INLINE_SCRIPT = "sha256-THxz9J9+wf7rhwR2YkXJoSZ13UCmYyC+3lNDv2+8ugA="
_HEADERS = {
    # Should crawled text ever become markup, the browser still runs and fetches none of it.
    "Content-Security-Policy": (
        f"default-src 'self'; script-src 'self' '{_STREAMLIT_INLINE_SCRIPT}'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "font-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LOGIN_PAGE = (Path(__file__).parent / "static" / "login.html").read_text()
_MAX_FORM_BYTES = 4096
_MAX_SIGN_INS = 1000
_WRONG_GUESS_SECONDS = 0.5


class Gate:
    def __init__(self, app: ASGIApp, password: str, loopback_only: bool) -> None:
        self._app = app
        self._password = password
        self._loopback_only = loopback_only
        self._tickets = deque[str](maxlen=_MAX_SIGN_INS)
        self._one_guess_at_a_time = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app if scope["type"] == "lifespan" else await self._choose(scope, receive)
        await app(scope, receive, send_with_headers)

    async def _choose(self, scope: Scope, receive: Receive) -> ASGIApp:
        connection = HTTPConnection(scope)
        is_foreign = self._is_foreign(connection)
        is_signed_in = self._is_signed_in(connection)
        if scope["type"] == "websocket":
            return self._until_sign_out if is_signed_in and not is_foreign else WebSocketClose()
        if is_foreign:
            return PlainTextResponse("Open the dashboard at the address that it printed.", 403)
        if (scope["method"], scope["path"]) == ("POST", SIGN_OUT_PATH):
            return self._sign_out(connection)
        if is_signed_in or scope["path"] == HEALTH_PATH:
            return self._app
        if scope["method"] == "POST":
            return await self._sign_in(Request(scope, receive))
        return _login_page("")

    async def _until_sign_out(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Ends a WebSocket that another tab has left open, at its next message."""

        async def receive_if_signed_in() -> Message:
            message = await receive()
            if self._is_signed_in(HTTPConnection(scope)):
                return message
            return {"type": "websocket.disconnect", "code": WS_1008_POLICY_VIOLATION}

        await self._app(scope, receive_if_signed_in, send)

    def _is_foreign(self, connection: HTTPConnection) -> bool:
        """Streamlit would trust other local ports, and look up its public address for the rest."""
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        is_rebound = self._loopback_only and not names_loopback(host)
        return is_rebound or not is_same_origin(host, origin)

    def _is_signed_in(self, connection: HTTPConnection) -> bool:
        return not self._password or self._ticket_of(connection) is not None

    def _ticket_of(self, connection: HTTPConnection) -> str | None:
        shown = connection.cookies.get(_cookie_name(connection), "")
        return next((ticket for ticket in self._tickets if _same(shown, ticket)), None)

    def _sign_out(self, connection: HTTPConnection) -> Response:
        if ticket := self._ticket_of(connection):
            self._tickets.remove(ticket)
        return RedirectResponse("/", 303)

    async def _sign_in(self, request: Request) -> Response:
        form = b""
        async for chunk in request.stream():
            if len(form := form + chunk) > _MAX_FORM_BYTES:
                return _login_page("That is too long to be the password.")
        [guess, *_] = parse_qs(form.decode(errors="replace")).get("password", [""])
        async with self._one_guess_at_a_time:
            if not _same(guess, self._password):
                await asyncio.sleep(_WRONG_GUESS_SECONDS)
                return _login_page("That is not the password.")
        # Back to the same path, whatever it is, with the search that was asked for.
        response = RedirectResponse(f"?{request.url.query}", 303)
        is_secure = request.headers.get("origin", "").startswith("https:")
        self._tickets.append(ticket := secrets.token_urlsafe(32))
        response.set_cookie(_cookie_name(request), ticket, httponly=True, secure=is_secure)
        return response


def _cookie_name(connection: HTTPConnection) -> str:
    """Cookies ignore ports, so two dashboards on one host need different names."""
    return f"trawline-{connection.headers.get('host', '').encode().hex()}"


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode(errors="replace"))


def _login_page(problem: str) -> Response:
    page = _LOGIN_PAGE.replace("{problem}", problem)
    return HTMLResponse(page, 401, {"Cache-Control": "no-store"})
