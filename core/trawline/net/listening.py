"""Opens the sockets that the API, the dashboard and the health checks listen on."""

import ipaddress
import socket
from contextlib import suppress

from trawline.errors import InvalidInput, WrongState, quoted

_LOOPBACK = "127.0.0.1"
_REACHED_AT = {"0.0.0.0": _LOOPBACK, "::": "::1"}


def listen(
    address: str, setting: str, *, usual_port: int = 0, missing_secret: str = ""
) -> socket.socket:
    """Listen on `address`, which is the value of `setting`.

    With no address it is loopback: the usual port, or any if that is taken. `missing_secret` is
    the setting that would protect this server if it were set; then only loopback is allowed.
    """
    if not address:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, usual_port))
        return socket.create_server((_LOOPBACK, 0))
    host, port = split_address(address, setting)
    if missing_secret and not is_loopback(host):
        raise InvalidInput(f"to listen on {address}, beyond loopback, set {missing_secret}")
    try:
        families = {found[0] for found in socket.getaddrinfo(host, port)}
        family = socket.AF_INET if socket.AF_INET in families else socket.AF_INET6
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise cannot_listen(address, setting, str(error.strerror).partition(" (")[0]) from None


def cannot_listen(address: str, setting: str, cause: str) -> WrongState:
    return WrongState(f"cannot listen on {address} ({setting}): {cause}")


def split_address(address: str, setting: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InvalidInput(f"{setting} must be host:port, not {quoted(address)}")
    return host.strip("[]"), int(port)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def local_address(host: str, port: int) -> str:
    """Where this machine reaches a server that may be listening on every interface."""
    return join_address(_REACHED_AT.get(host, host), port)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
