"""The hosts on which a job may disregard robots.txt, noindex and nofollow."""

import socket

from trawline.crawl.hosts import host_pattern, is_listed, name_and_port
from trawline.crawl.urls import host_of, hostname, origin_of
from trawline.errors import InvalidField
from trawline.net.public_addresses import is_public
from trawline.settings import Settings, split_list
from trawline.v1.pipeline_pb2 import Seeds

_MAX_PRIVATE_HOSTS = 100


def own_hosts(settings: Settings, seeds: Seeds) -> list[str]:
    """The operator's hosts and the typed private ones. A seed on any other is refused."""
    listed = [host_pattern(text, "TRAWLINE_OWN_HOSTS") for text in split_list(settings.own_hosts)]
    typed = set(map(origin_of, seeds.urls[: len(seeds.urls) - seeds.listed]))
    private: list[str] = []
    for origin in dict.fromkeys(map(origin_of, seeds.urls)):
        if is_listed(url := f"{origin}/", listed):
            continue
        if origin not in typed or len(private) >= _MAX_PRIVATE_HOSTS or not _is_private(url):
            raise InvalidField(
                "ignore_robots",
                "is only for your own hosts, and for private addresses typed as "
                f"seeds; if {host_of(url)} is yours, list it in TRAWLINE_OWN_HOSTS",
            )
        private += _with_https(url)
    return listed + private


def _with_https(url: str) -> list[str]:
    return sorted({name_and_port(url), name_and_port(url.replace("http:", "https:", 1))})


def _is_private(url: str) -> bool:
    try:
        found = socket.getaddrinfo(hostname(url).strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False
    return not any(is_public(str(address[0])) for *_, address in found)
