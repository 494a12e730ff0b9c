"""A Redis that never loses or evicts a write that it has acknowledged."""

from collections.abc import Sequence
from pathlib import Path

from redis import Redis, RedisError

from deploy.stack.process import Launch
from deploy.stack.programs import program

OPTIONS = ["--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"]


def prepare(home: Path, ports: Sequence[int]) -> Launch:
    home.mkdir(exist_ok=True)
    listen = ["--bind", "127.0.0.1", "--port", str(ports[0])]
    # Snapshots would repeat the append-only file. Setting a title would overwrite the
    # environment, by which the process is recognised.
    unwanted = ["--save", "", "--set-proc-title", "no"]
    return Launch([program("redis-server"), *OPTIONS, *listen, *unwanted], home)


def is_ready(address: str) -> bool:
    try:
        with Redis.from_url(address, socket_timeout=2) as client:
            return bool(client.ping())
    except RedisError:
        return False
