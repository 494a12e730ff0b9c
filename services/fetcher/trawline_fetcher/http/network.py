"""What all of a fetcher's connections share."""

import resource
import ssl
from functools import cached_property
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from trawline.errors import InvalidInput
from trawline.net.address_guard import Guard, tls_context
from trawline.settings import Settings
from trawline_fetcher.http.resolver import Lookups
from trawline_fetcher.render.renderer import Renderer

_MAX_KEPT_ALIVE = 4096


class Network:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.guard = Guard(settings.allowed_networks())
        self._proxies = _proxies(settings)
        open_files = _open_file_limit()
        self.max_requests = min(settings.concurrency, open_files // 4)
        # How many more connections may stay open between requests.
        self.keep_alive_room = min(_MAX_KEPT_ALIVE, open_files // 4)
        # A lookup that outlasts its request's timeout keeps its thread, so there are spares.
        self.lookups = Lookups(2 * self.max_requests)
        self.renderer = Renderer(settings)
        if settings.ca_file:
            self.tls  # noqa: B018 (a bad file stops the service now)

    @cached_property
    def tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)

    def proxy_for(self, url: URL) -> str | None:
        proxy = self._proxies.get(url.scheme)
        return None if not proxy or proxy_bypass(url.raw_host or "") else proxy


def _proxies(settings: Settings) -> dict[str, str]:
    """By the scheme that they serve."""
    given = dict.fromkeys(("http", "https"), settings.proxy) if settings.proxy else getproxies()
    proxies = {scheme: url if "://" in url else f"http://{url}" for scheme, url in given.items()}
    if any(not proxies.get(scheme, "http").startswith("http") for scheme in ("http", "https")):
        raise InvalidInput("the proxy (TRAWLINE_PROXY) must be an http:// or https:// URL")
    return proxies


def _open_file_limit() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return 1 << 20 if soft == resource.RLIM_INFINITY else soft
