"""Which URLs belong to a job, and how it claims them."""

import re
from collections.abc import Iterable, Sequence

from trawline.crawl.globs import Globs
from trawline.crawl.links import dispatch, ticket_of
from trawline.crawl.reasons import Reason
from trawline.crawl.urls import MAX_URL_LENGTH, host_of, hostname, registered_domain, target_of
from trawline.storage.ports.log import Message
from trawline.storage.ports.state import LAST_RESORT, NO_LIMIT, Claim, Frontier
from trawline.v1.crawl_pb2 import CrawlOptions, Job
from trawline.v1.pipeline_pb2 import Link

# Beyond the page limit's worth, this many links may wait for a row as skipped.
MAX_SKIPPED_ROWS = 100_000
_FILE = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]+$")


class Scope:
    def __init__(self, options: CrawlOptions, seeds: Iterable[str]) -> None:
        self._kind = options.scope
        self._depth = options.depth
        self._include = Globs(options.include)
        self._exclude = Globs(options.exclude)
        self._roots = {self._root(seed) for seed in seeds}

    def _site(self, url: str) -> str:
        if self._kind == CrawlOptions.DOMAIN:
            return registered_domain(hostname(url))
        return host_of(url).removeprefix("www.")

    def _root(self, url: str) -> str:
        if self._kind != CrawlOptions.PATH:
            return self._site(url)
        folder, _, last = _path(url).rpartition("/")
        # `/docs` and `/3.11` mean the folder, and `/docs/intro.html` the folder that it is in.
        return self._site(url) + (folder if not last or _FILE.search(last) else f"{folder}/{last}")

    def contains(self, url: str, landing: str = "") -> bool:
        """`landing` is where a seed's redirects ended, which counts as a seed too."""
        if self._kind == CrawlOptions.ANY:
            return True
        place = self._site(url)
        if self._kind == CrawlOptions.PATH:
            place += _path(url)
        also = self._root(landing) if landing else None
        while place:
            if place in self._roots or place == also:
                return True
            place = place.rpartition("/")[0]
        return False

    def objection(self, url: str, depth: int) -> tuple[Reason, str] | None:
        """Why a URL that is in scope will still not be requested."""
        if len(url) > MAX_URL_LENGTH:
            return Reason.URL_TOO_LONG, f"the limit is {MAX_URL_LENGTH} characters"
        if pattern := self._exclude.first_match(url):
            return Reason.EXCLUDED, f"--exclude {pattern}"
        if self._include and self._include.first_match(url) is None:
            return Reason.NOT_INCLUDED, "it matches no --include pattern"
        if 0 < self._depth < depth:
            return Reason.DEPTH_LIMIT, f"--depth {self._depth}"
        return None

    def names(self, url: str) -> bool:
        """Whether an --include asks for this URL by its action, and not merely for its folder."""
        path, _, query = target_of(url).partition("?")
        ending = query or path.rstrip("/").rpartition("/")[2]
        return any(
            (ending and ending in pattern) or _is_action(pattern)
            for pattern in self._include.matches(url)
        )


def _is_action(pattern: str) -> bool:
    from trawline.page.action_urls import action_in_url  # Slow to import.

    text = pattern.strip("*").replace("*", "1").lstrip("/")
    return bool(action_in_url(f"http://host/{'?' * ('=' in text and '?' not in text)}{text}", True))


def _path(url: str) -> str:
    return target_of(url).partition("#")[0].partition("?")[0]


def claim_for(link: Link, hold: bool = False) -> Claim:
    return Claim(ticket_of(link), link.depth, hold, link.SerializeToString())


def claim(
    frontier: Frontier, job: Job, claims: Sequence[Claim], keep_all: bool = False
) -> list[Message]:
    """Claim URLs for a job. Returns the messages that send the claimed ones on."""
    limit = job.options.max_pages
    max_held = NO_LIMIT if keep_all else limit + MAX_SKIPPED_ROWS
    wanted = [each for each in claims if each.depth != LAST_RESORT]
    claimed = frontier.claim(job.id, wanted, limit, max_held) if wanted else []
    # These have less room, so that a trap's links never crowd out real ones.
    if skipped := [each for each in claims if each.depth == LAST_RESORT]:
        claimed += frontier.claim(job.id, skipped, limit, MAX_SKIPPED_ROWS // 2)
    return dispatch(job.id, claimed)
