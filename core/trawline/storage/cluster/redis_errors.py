"""What Redis's error prefixes mean for the caller."""

import re
import ssl

import redis

from trawline.errors import Misconfigured, Unavailable, one_line

CLUSTER_MODE = "Redis Cluster is not supported; give TRAWLINE_REDIS a single primary"
_LOGIN = "check the user and password in TRAWLINE_REDIS"
# These pass by themselves: a restart, a long script, or a failover.
_OUTAGES = {"LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "TRYAGAIN", "NOSCRIPT"}
_REMEDIES = {
    "OOM": "raise its maxmemory",
    "MISCONF": "it cannot write to its disk",
    "NOAUTH": _LOGIN,
    "WRONGPASS": _LOGIN,
    "NOPERM": "allow this user the namespace's keys, and scripts",
    **dict.fromkeys(("MOVED", "ASK", "CROSSSLOT", "CLUSTERDOWN"), CLUSTER_MODE),
}
# Before Redis 7, a command's error reaches the caller of a script inside an ERR.
_INSIDE_SCRIPT = re.compile(r"@user_script: ?\d+: -?([A-Z]{3,}) ")


def prefix_of(error: redis.RedisError) -> str:
    inner = _INSIDE_SCRIPT.search(str(error))
    return inner[1] if inner else error.status_code or ""


def translate(error: redis.RedisError, address: str) -> Unavailable:
    prefix, message = prefix_of(error), f"Redis at {address}: {one_line(error)}"
    if prefix in _REMEDIES:
        return Misconfigured(f"{message.rstrip('.')}; {_REMEDIES[prefix]}")
    is_refusal = isinstance(error, redis.AuthenticationError) or isinstance(
        error.__context__, ssl.SSLCertVerificationError
    )
    is_unreachable = isinstance(error, redis.ConnectionError | redis.TimeoutError)
    if prefix in _OUTAGES or (is_unreachable and not is_refusal):
        return Unavailable(message)
    return Misconfigured(message)
