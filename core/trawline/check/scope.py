"""Which links a check requests, and how far it goes with each."""

from collections.abc import Sequence

from trawline.crawl.globs import Globs
from trawline.crawl.scope import Scope
from trawline.v1.crawl_pb2 import CrawlOptions, Job
from trawline.v1.pipeline_pb2 import Link


class CheckScope:
    def __init__(self, job: Job, seeds: Sequence[str]) -> None:
        options = job.options
        self._crawled = Scope(options, seeds)
        is_narrow = options.scope == CrawlOptions.PATH
        self._site = Scope(CrawlOptions(), seeds) if is_narrow else self._crawled
        self._ignored = Globs([*options.exclude, *job.check.ignore])
        self._skips_external = job.check.skip_external

    def is_external(self, url: str, landing: str = "") -> bool:
        """`landing` is as in `Scope.contains`."""
        return not self._site.contains(url, landing)

    def matches_ignored(self, url: str) -> bool:
        """`url` may be a link that is no valid URL, which then stands as a path."""
        is_whole = url.startswith(("http://", "https://")) and "/" in url[8:]
        return self._ignored.first_match(url if is_whole else f"http://host/{url}") is not None

    def is_crawled(self, url: str, landing: str = "", depth: int = 1) -> bool:
        return self._crawled.contains(url, landing) and not self._crawled.objection(url, depth)

    def is_left_out(self, url: str, landing: str = "") -> bool:
        is_skipped = self._skips_external and self.is_external(url, landing)
        return is_skipped or self.matches_ignored(url)

    def role_of(self, link: Link) -> Link.Role.ValueType:
        if self.is_external(link.url, link.landing):
            return Link.EXTERNAL
        is_crawled = self.is_crawled(link.url, link.landing, link.depth)
        return Link.CRAWLED if is_crawled else Link.UNFOLLOWED
