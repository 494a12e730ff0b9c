"""The dashboard's one client of the API."""

import socket
import ssl
from functools import cache
from typing import Any

from trawline import Client
from trawline.errors import Unavailable, one_line
from trawline.net.listening import split_address
from trawline.rpc.grpc_client import connect
from trawline.rpc.service import Calls
from trawline.settings import Settings


@cache
def client() -> Client:
    settings = Settings.from_environment()
    return Client(_connect_to_own_api(settings)) if settings.tls_cert else Client()


def _connect_to_own_api(settings: Settings) -> Calls:
    """Trusts the API's certificate itself, whose issuer is unknown and whose name is not local."""
    return connect(settings, ca_file=settings.tls_cert, server_name=_certified_name(settings))


def _certified_name(settings: Settings) -> str:
    context = ssl.create_default_context(cafile=settings.tls_cert)
    context.check_hostname = False
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_alpn_protocols(["h2"])
    address = split_address(settings.server, "TRAWLINE_SERVER")
    try:
        with context.wrap_socket(socket.create_connection(address, 10)) as connection:
            certificate: Any = connection.getpeercert()
    except OSError as error:
        raise Unavailable(f"cannot reach the API at {settings.server}: {one_line(error)}") from None
    subject = [pair for part in certificate["subject"] for pair in part]
    for kind, name in (*certificate.get("subjectAltName", ()), *subject):
        if kind in ("DNS", "IP Address", "commonName"):
            return str(name).replace("*", "any")
    return address[0]
