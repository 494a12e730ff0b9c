"""The Host and Origin checks that keep other sites' pages from using a server of ours."""

from trawline.net.listening import is_loopback


def names_loopback(host: str) -> bool:
    """Whether a Host header does. A site that points its own name at 127.0.0.1 shows there."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return is_loopback(name)


def is_same_origin(host: str, origin: str | None) -> bool:
    """By the Host and Origin headers. Only browsers send an Origin, so none is no objection."""
    return origin is None or origin.partition("://")[2] == host
