"""Keeps requests away from private addresses, at the moment that each connection is made."""

import ipaddress
import socket
import ssl
from collections.abc import Sequence
from typing import Any

from trawline.errors import InvalidInput, one_line
from trawline.net.public_addresses import is_public
from trawline.settings import Network, Settings


class AddressRefused(OSError):
    def __init__(self, address: str) -> None:
        super().__init__(
            f"{address} is not a public address; add it to TRAWLINE_ALLOW_NETWORKS to allow it"
        )


class Guard:
    def __init__(self, allowed: Sequence[Network]) -> None:
        self._allowed = allowed

    def allows(self, address: str) -> bool:
        if is_public(address):
            return True
        parsed = ipaddress.ip_address(address.partition("%")[0])
        parsed = getattr(parsed, "ipv4_mapped", None) or parsed
        return any(parsed in network for network in self._allowed)

    def check(self, address: str) -> None:
        if not self.allows(address):
            raise AddressRefused(address)

    def open_socket(self, info: tuple[Any, ...]) -> socket.socket:
        """aiohttp's `socket_factory`: the one hook that sees names and literals alike."""
        family, kind, protocol, _, address = info
        self.check(address[0])
        return socket.socket(family, kind, protocol)


def tls_context(settings: Settings) -> ssl.SSLContext:
    """Verifies against the system's authorities, and the operator's own."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    if settings.ca_file:
        try:
            context.load_verify_locations(settings.ca_file)
        except ssl.SSLError as error:
            raise InvalidInput(f"TRAWLINE_CA_FILE is not a PEM file: {one_line(error)}") from None
    return context
