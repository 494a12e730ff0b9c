"""Where a result leads. A document keeps this, so that an unchanged page is not read again."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import orjson

from trawline import __version__
from trawline.storage.compression import compress, decompress
from trawline.v1.pipeline_pb2 import Fetched
from trawline_parser.endless.checksums import Checksums
from trawline_parser.processing import ReadingSetup

# Fetchers hold the documents of the pages in their queues, so a page with more is read again.
_MAX_KEPT_BYTES = 8 << 10


class Outlinks(NamedTuple):
    links: Sequence[str] = ()
    redirect: str = ""
    # What a sitemap lists.
    listed_pages: Sequence[str] = ()
    listed_sitemaps: Sequence[str] = ()
    listed_times: Mapping[str, float] = {}
    checksums: Checksums | None = None
    # The links that would act on the site, and those that might, each with the sign of it.
    actions: Mapping[str, str] = {}
    doubtful_actions: Mapping[str, str] = {}
    # In a check: the links that the page only loads, such as images.
    assets: frozenset[str] = frozenset()


def pack_outlinks(outlinks: Outlinks, fetched: Fetched, setup: ReadingSetup) -> bytes:
    """Empty for a page that has to be read each time. Processors may change at any time."""
    if setup.processors:
        return b""
    checksums = outlinks.checksums and tuple(outlinks.checksums)
    parts = [outlinks.links, checksums, outlinks.actions, outlinks.doubtful_actions]
    packed = _conditions(fetched, setup) + compress(orjson.dumps(parts))
    return packed if len(packed) <= _MAX_KEPT_BYTES else b""


def kept_outlinks(fetched: Fetched, setup: ReadingSetup) -> Outlinks | None:
    """Those of the stored page, if reading it again would give just what it gave before."""
    if setup.processors or not fetched.not_modified:
        return None
    packed, conditions = fetched.prior.outlinks, _conditions(fetched, setup)
    if not packed.startswith(conditions):
        return None
    links, checksums, actions, doubtful = orjson.loads(decompress(packed[len(conditions) :]))
    checksums = checksums and Checksums(*checksums)
    return Outlinks(links, checksums=checksums, actions=actions, doubtful_actions=doubtful)


def _conditions(fetched: Fetched, setup: ReadingSetup) -> bytes:
    """A digest of all that reading a page depends on, besides its URL, headers and body."""
    link = fetched.link
    reader = f"{__version__} {Checksums._fields} {fetched.agent} {fetched.ignores_robots}"
    visit = f"{link.is_seed} {link.is_trial} {link.chain[:1]} {fetched.why_empty}"
    return hashlib.sha256(f"{reader} {visit}".encode() + setup.rules).digest()[:8]
