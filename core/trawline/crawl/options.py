"""The fields of `CrawlOptions` as users meet them: flag, help, default and range.

The command line, the crawl file, the API's checks and the dashboard all read this table.
It imports no protobuf, so that `trawline --help` is quick.
"""

from typing import Any, NamedTuple

from trawline import __version__


class Option(NamedTuple):
    # `list` is a list of globs, and `str` with `choices` an enum.
    kind: type
    help: str = ""
    default: Any = None
    range: tuple[float, float] | None = None
    # The word for "no limit", which is -1 in a request.
    unlimited: str = ""
    choices: tuple[str, ...] = ()
    # Given only where they are not the usual ones for the name and kind.
    flag: str = ""
    metavar: str = ""
    # It shapes a single request, so `trawline try` takes it too.
    per_request: bool = False


OPTIONS = {
    "depth": Option(int, "1 is the seeds", 3, (1, 100_000), unlimited="all"),
    "max_pages": Option(int, "pages to keep", 100_000, (1, 10**12)),
    "max_pages_per_host": Option(int, "pages to keep from one host", range=(0, 10**12)),
    "scope": Option(str, "how far links lead", "host", choices=("path", "host", "domain", "any")),
    "include": Option(list, "follow only links that match one"),
    "exclude": Option(list, "skip links that match"),
    "sitemaps": Option(bool, "read sitemaps, as --depth all does"),
    "follow_traps": Option(bool, "follow links that look endless"),
    "ignore_robots": Option(bool, "on your own hosts, disregard robots rules", per_request=True),
    "semantic": Option(bool, "search this collection by meaning too"),
    "render": Option(
        str,
        "which pages have their scripts run",
        "auto",
        choices=("auto", "always", "never"),
        per_request=True,
    ),
    "rate": Option(float, "requests a second per host", 4, (0.0001, 1_000_000), unlimited="max"),
    "connections": Option(int, "per host", 2, (1, 256)),
    "user_agent": Option(
        str, default=f"Trawline/{__version__} (site search crawler)", per_request=True
    ),
    "max_page_bytes": Option(int, "once decompressed", 10 << 20, (1, 50 << 20), per_request=True),
    "timeout_seconds": Option(
        float,
        "for one request",
        30,
        (0.01, 3600),
        flag="--timeout",
        metavar="SECONDS",
        per_request=True,
    ),
}
DEFAULTS = {name: option.default for name, option in OPTIONS.items() if option.default}
UNLIMITED = {name: option.unlimited for name, option in OPTIONS.items() if option.unlimited}
