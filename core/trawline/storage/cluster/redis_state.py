"""State in Redis."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from itertools import chain
from typing import Any

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from trawline.errors import InvalidInput, Misconfigured, WrongState
from trawline.runtime.batches import batched
from trawline.settings import Settings
from trawline.storage.cluster.redis_errors import CLUSTER_MODE, prefix_of, translate
from trawline.storage.ports.state import STAGES, Claim, Stage, Swaps, Waiting
from trawline.storage.version import FORMAT_VERSION, check_format

# Each value comes with a mark, to tell an absent one from an empty one.
_SWAP = """
local swapped = {}
for i = 1, #ARGV, 3 do
  local key, old, new = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  local current = redis.call('HGET', KEYS[1], key)
  current = current and '+' .. current or '-'
  if current == old then
    if new == '-' then redis.call('HDEL', KEYS[1], key)
    else redis.call('HSET', KEYS[1], key, string.sub(new, 2)) end
  end
  swapped[#swapped + 1] = (current == old or current == new) and 1 or 0
end
return swapped
"""
_LEASE = """
local taken = {}
for i, key in ipairs(KEYS) do
  local owner = redis.call('GET', key)
  taken[i] = (not owner or owner == ARGV[1]) and 1 or 0
  if taken[i] == 1 and ARGV[2] == '0' then redis.call('DEL', key)
  elseif taken[i] == 1 then redis.call('SET', key, ARGV[1], 'PX', ARGV[2]) end
end
return taken
"""
# A script blocks the server, and passes at most 8,000 arguments to a command, so long lists go
# in parts.
_PER_SCRIPT = 2000
_DEPTH_UNIT = 2**32


class RedisState:
    def __init__(self, settings: Settings) -> None:
        url = settings.redis if "://" in settings.redis else f"redis://{settings.redis}"
        try:
            self._redis: Any = redis.Redis.from_url(
                url,
                protocol=2,
                max_connections=1000,
                socket_connect_timeout=3,
                socket_timeout=15,
                # Only for a pooled connection that is stale, or leads to a former primary.
                retry=Retry(NoBackoff(), 1),
                retry_on_error=[redis.ReadOnlyError],
            )
        except ValueError as error:
            raise InvalidInput(f"TRAWLINE_REDIS: {error}") from None
        self._address = url.partition("://")[2].rpartition("@")[2].partition("?")[0]
        self._prefix = f"{settings.namespace}:"
        self._swap = self._redis.register_script(_SWAP)
        self._lease = self._redis.register_script(_LEASE)
        self._steps = self._redis.register_script(
            files("trawline.storage.cluster").joinpath("frontier.lua").read_text()
        )
        self._format_checked = False

    @contextmanager
    def _server(self) -> Iterator[Any]:
        try:
            if not self._format_checked:
                if (found := self._redis.get(f"{self._prefix}format")) is None:
                    self._redis.set(f"{self._prefix}format", FORMAT_VERSION, nx=True)
                check_format(int(found or 0), f"Redis at {self._address}")
                self._format_checked = True
            yield self._redis
        except redis.RedisError as error:
            if prefix_of(error) == "READONLY":
                # After a failover the old primary may stay up, while its address leads to the new.
                self._redis.connection_pool.disconnect(inuse_connections=False)
            raise translate(error, self._address) from error

    def _table(self, table: str) -> str:
        return f"{self._prefix}table:{table}"

    def _key(self, job: str, name: str = "") -> str:
        return f"{self._prefix}job:{{{job}}}:{name}"

    def _step(self, job: str, *arguments: Any) -> list[Any]:
        with self._server():
            return list(self._steps([self._key(job)], arguments))

    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]:
        with self._server() as server:
            return list(server.hmget(self._table(table), keys)) if keys else []

    def scan(self, table: str) -> dict[str, bytes]:
        with self._server() as server:
            return {key.decode(): v for key, v in server.hgetall(self._table(table)).items()}

    def put(self, table: str, values: Mapping[str, bytes]) -> None:
        with self._server() as server:
            if values:
                server.hset(self._table(table), mapping=values)

    def swap(self, table: str, key: str, old: bytes | None, new: bytes | None) -> bool:
        return self.swap_many(table, {key: (old, new)})[0]

    def swap_many(self, table: str, swaps: Swaps) -> list[bool]:
        swapped = []
        with self._server():
            for part in batched(swaps.items(), _PER_SCRIPT):
                triples = ((key.encode(), _marked(old), _marked(new)) for key, (old, new) in part)
                swapped += self._swap([self._table(table)], list(chain.from_iterable(triples)))
        return list(map(bool, swapped))

    def delete(self, table: str, keys: Sequence[str]) -> None:
        with self._server() as server:
            if keys:
                server.hdel(self._table(table), *keys)

    def drop(self, table: str) -> None:
        with self._server() as server:
            server.unlink(self._table(table))

    def lease(self, names: Sequence[str], owner: str, seconds: float) -> list[bool]:
        keys = [f"{self._prefix}lease:{name}" for name in names]
        with self._server():
            return [bool(taken) for taken in self._lease(keys, [owner, int(seconds * 1000)])]

    def raise_format(self) -> None:
        with self._server() as server:
            server.set(f"{self._prefix}format", FORMAT_VERSION)

    def check(self) -> str:
        with self._server() as server:
            info = server.info()
            if info.get("cluster_enabled"):
                raise Misconfigured(f"Redis at {self._address}: {CLUSTER_MODE}")
            self.lease(["check"], "", 1)  # A server that is full or read-only still answers reads.
            config = {}
            with suppress(redis.ResponseError):  # Hosted services often disable CONFIG.
                config = server.config_get("appendonly", "appendfsync", "maxmemory-policy")
        safe = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        if wrong := [f"{k} {v}" for k, v in safe.items() if config.get(k, v) != v]:
            raise WrongState(f"Redis at {self._address} can lose jobs: set {', '.join(wrong)}")
        return f"Redis {info['redis_version']} at {self._address}, {info['used_memory_human']} used"

    def begin(self, job: str) -> None:
        with self._server() as server, server.pipeline() as transaction:
            for stage in STAGES:
                transaction.hincrby(self._key(job, "counters"), stage, 0)
            transaction.execute()

    def end(self, job: str) -> None:
        with self._server() as server:
            server.unlink(self._key(job, "counters"))
            while hosts := server.zrange(self._key(job, "hosts"), 0, _PER_SCRIPT):
                server.unlink(*(self._key(job, f"queue:{host.decode()}") for host in hosts))
                server.zrem(self._key(job, "hosts"), *hosts)
            server.unlink(*(self._key(job, name) for name in ("seen", "entries", "stages", "held")))

    def claim(self, job: str, claims: Sequence[Claim], limit: int, max_held: int) -> list[bytes]:
        claimed = []
        for part in batched(((t, d, int(hold), e) for t, d, hold, e in claims), _PER_SCRIPT):
            claimed += self._step(job, "claim", limit, max_held, *chain.from_iterable(part))
        return claimed

    def release(self, job: str, depth: int, limit: int, count: int) -> list[bytes]:
        released: list[bytes] = []
        while wanted := min(count - len(released), _PER_SCRIPT):
            released += (part := self._step(job, "release", depth, limit, wanted))
            if len(part) < wanted:
                break
        return released

    def held_depth(self, job: str) -> int | None:
        with self._server() as server:
            first = server.zrange(self._key(job, "held"), 0, 0, withscores=True)
        return int(first[0][1] // _DEPTH_UNIT) if first else None

    def enqueue(self, job: str, urls: Sequence[Waiting]) -> None:
        for part in batched(urls, _PER_SCRIPT):
            self._step(job, "enqueue", *chain.from_iterable(part))

    def hosts(self, job: str, partition: int, count: int) -> list[str]:
        with self._server() as server:
            hosts = server.zrangebyscore(self._key(job, "hosts"), partition, partition, 0, count)
        return [host.decode() for host in hosts]

    def peek(self, job: str, counts: Mapping[str, int]) -> list[list[bytes]]:
        return self._step(job, "peek", *chain.from_iterable(counts.items())) or [[] for _ in counts]

    def dequeue(self, job: str, tickets: Sequence[str]) -> None:
        for part in batched(dict.fromkeys(tickets), _PER_SCRIPT):
            self._step(job, "dequeue", *part)

    def close(self, job: str, tickets: Mapping[str, Mapping[str, int]]) -> None:
        for part in batched(tickets.items(), _PER_SCRIPT):
            alike = defaultdict(list)
            for ticket, amounts in part:
                alike[tuple(amounts.items())].append(ticket)
            groups = [(dict(amounts), own) for amounts, own in alike.items()]
            self._step(job, "close", orjson.dumps(groups))

    def counters(self, job: str) -> dict[str, int]:
        with self._server() as server:
            stored = server.hgetall(self._key(job, "counters"))
        return {name.decode(): int(v) for name, v in stored.items() if name != b"arrivals"}

    def entries(self, job: str, stages: Sequence[Stage], cursor: str) -> tuple[list[bytes], str]:
        wanted = tuple(stage.encode() for stage in stages)
        with self._server() as server:
            position, found = server.hscan(self._key(job, "stages"), cursor or 0, count=1000)
            tickets = [ticket for ticket, stage in found.items() if stage.startswith(wanted)]
            entries = server.hmget(self._key(job, "entries"), tickets) if tickets else []
        return [entry for entry in entries if entry], str(position or "")

    def entry(self, job: str, ticket: str) -> bytes | None:
        with self._server() as server:
            entry: bytes | None = server.hget(self._key(job, "entries"), ticket)
        return entry


def _marked(value: bytes | None) -> bytes:
    """A script's arguments cannot be absent."""
    return b"-" if value is None else b"+" + value
