"""Sockets between Trawline's own processes."""

import socket


def socket_pair(kind: int = socket.SOCK_STREAM) -> tuple[socket.socket, socket.socket]:
    """Both ends block, even if a hook or the calling program has set a default timeout."""
    ends = socket.socketpair(type=kind)
    for end in ends:
        end.setblocking(True)
    return ends
