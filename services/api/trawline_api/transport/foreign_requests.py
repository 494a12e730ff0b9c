"""Keeps other sites' pages, and proxies, from making the operator's calls."""

from aiohttp import web

from trawline.errors import PermissionDenied
from trawline.net.same_origin import is_same_origin, names_loopback
from trawline.settings import Settings

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def refuse_foreign(settings: Settings, request: web.Request, is_page: bool = False) -> None:
    """`is_page`: it only shows a page, to which any site may link."""
    host = request.headers.get("Host", "")
    is_proxied = any(name in request.headers for name in _PROXY_HEADERS)
    if not settings.token and (is_proxied or not names_loopback(host)):
        raise PermissionDenied(
            "without a token, this API answers only to localhost, and through no proxy"
        )
    same_origin = is_same_origin(host, request.headers.get("Origin"))
    site = request.headers.get("Sec-Fetch-Site", "none")
    if not is_page and (not same_origin or site not in ("none", "same-origin")):
        raise PermissionDenied(
            "a web page from another origin may call this API only with a search key"
        )
