"""Where a result leads. A document keeps this, so that an unchanged page is not read again."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson

from trawline import __version__
from trawline.storage.compression import compress, decompress
from trawline.v1.pipeline_pb2 import Collection, Fetched
from trawline_parser.endless.checksums import Checksums
from trawline_parser.endless.items import Choices, choices_of

# About 15,000 links. A page with more is read again.
_MAX_KEPT_BYTES = 128 << 10


class Outlinks(NamedTuple):
    links: Sequence[str] = ()
    redirect: str = ""
    # What a sitemap lists.
    listed_pages: Sequence[str] = ()
    listed_sitemaps: Sequence[str] = ()
    listed_times: Mapping[str, float] = {}
    checksums: Checksums | None = None
    choices: Choices | None = None
    # The links that would act on the site, and those that might, each with the sign of it.
    actions: Mapping[str, str] = {}
    doubtful_actions: Mapping[str, str] = {}
    # In a check: the links that the page only loads, such as images.
    assets: frozenset[str] = frozenset()

    def harmless_pages(self) -> Sequence[str]:
        if not (self.actions or self.assets):
            return self.links
        return [url for url in self.links if url not in self.actions and url not in self.assets]

    def with_checksums(self, url: str, checksums: Checksums | None) -> "Outlinks":
        """Adds what the page is compared with others by."""
        if checksums is None:
            return self
        return self._replace(checksums=checksums, choices=choices_of(url, self.harmless_pages()))


def packed_rules(collection: Collection) -> bytes:
    return Collection(rules=collection.rules).SerializeToString()


def pack_outlinks(outlinks: Outlinks, fetched: Fetched, rules: bytes) -> bytes:
    """Empty for a page that has to be read each time."""
    compared = [part and tuple(part) for part in (outlinks.checksums, outlinks.choices)]
    parts = [outlinks.links, *compared, outlinks.actions, outlinks.doubtful_actions]
    packed = _conditions(fetched, rules) + compress(orjson.dumps(parts))
    return packed if len(packed) <= _MAX_KEPT_BYTES else b""


def kept_outlinks(fetched: Fetched, rules: bytes) -> Outlinks | None:
    """Those of the stored page, if reading it again would give just what it gave before."""
    packed, conditions = fetched.prior.outlinks, _conditions(fetched, rules)
    if not packed.startswith(conditions):
        return None
    links, checksums, choices, sure, doubtful = orjson.loads(decompress(packed[len(conditions) :]))
    return Outlinks(
        links,
        checksums=checksums and Checksums(*checksums),
        choices=choices and Choices(*choices),
        actions=sure,
        doubtful_actions=doubtful,
    )


def _conditions(fetched: Fetched, rules: bytes) -> bytes:
    """A digest of all that reading a page depends on, besides its URL, headers and body."""
    link = fetched.link
    visit = link.is_seed, link.is_trial, link.chain[0] if link.chain else "", fetched.why_empty
    return _digest(rules, fetched.agent, fetched.ignores_robots, *visit)


@lru_cache(maxsize=64)
def _digest(*conditions: bytes | str | bool) -> bytes:
    layout = __version__, Outlinks._fields, Checksums._fields
    return hashlib.sha256(repr((layout, conditions)).encode()).digest()[:8]
