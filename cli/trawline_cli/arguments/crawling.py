"""The commands that make requests to a site, and their options."""

import argparse
from typing import Any

from trawline.crawl.options import OPTIONS, Option
from trawline_cli.arguments.shared import (
    COUNT,
    FLAG,
    GLOBS,
    add_publishing,
    positive,
)

_CHECK_OPTIONS = {name: option for name, option in OPTIONS.items() if name != "semantic"}
_CHECK_OPTIONS["depth"] = OPTIONS["depth"]._replace(default="all")


def add_crawling(command: Any) -> None:
    add = command("crawl", "crawl:crawl", "crawl sites; crawling them again refreshes them")
    add("urls", nargs="*", metavar="URL", help="a seed: a page, or a sitemap")
    add("--from", dest="seed_file", metavar="FILE", help="seeds in a list or CSV; - is stdin")
    _options(add, per_request=False)
    _requesting(add)
    add("--collection", metavar="NAME", help="default: the first seed's host")
    add("--webhook", metavar="URL", help="told when the job ends; needs TRAWLINE_WEBHOOK_SECRET")
    add_publishing(add)
    add("--force", **FLAG, help="crawl again even if this ran within the hour")
    add("--detach", **FLAG, help="print the job and leave it running")

    add = command("check", "check:check", "find broken links, and change no collection")
    add("urls", nargs="*", metavar="URL", help="a seed: a page, or a sitemap")
    add("--from", dest="seed_file", metavar="FILE", help="seeds in a list or CSV; - is stdin")
    add("--ignore", **GLOBS, help="neither request nor report the links that match")
    add("--no-external", "--skip-external", **FLAG, help="leave links to other sites alone")
    add("--no-fragments", "--skip-fragments", **FLAG, help="do not look for #fragments")
    _link_report(add)
    _options(add, per_request=False, options=_CHECK_OPTIONS)
    _requesting(add)
    add("--webhook", metavar="URL", help="told when the job ends; needs TRAWLINE_WEBHOOK_SECRET")
    add("--detach", **FLAG, help="print the job and leave it running")
    # As for `crawl`, though a check has no collection and is always made afresh.
    add("--collection", help=argparse.SUPPRESS)
    add("--force", **FLAG, help=argparse.SUPPRESS)

    add = command("links", "check:links", "list the broken links of a check or a crawl")
    add("job", nargs="?", metavar="JOB", help="default: the latest")
    _link_report(add)

    add = command("refresh", "crawl:refresh", "crawl a collection again, as it was last crawled")
    add("collection", metavar="COLLECTION")
    add("--full", **FLAG, help="download every page, even if the site says it is unchanged")
    _credentials(add)
    add_publishing(add)
    add("--detach", **FLAG, help="print the job and leave it running")

    add = command("schedule", "schedule:schedule", "have a collection refreshed by itself")
    add("collection", nargs="?", metavar="COLLECTION", default="", help="alone, shows its schedule")
    add("--cron", metavar="EXPR", help="such as '0 3 * * *' or @daily")
    add("--every", metavar="TIME", help="such as 30m, 6h or 1d")
    add("--off", **FLAG, help="end the schedule")
    add("--time-zone", "--timezone", "--tz", metavar="NAME", help="default: this machine's")
    add("--adaptive", **FLAG, help="ask less often about pages that have not changed for long")
    add("--longest-wait", metavar="TIME", help="for a page, with --adaptive (default 7d)")
    add("--keep-jobs", **COUNT, help="how many of its jobs stay (default 10)")

    add = command("try", "crawl:try_url", "show what one page would give, and store nothing")
    add("url", metavar="URL")
    add("--collection", metavar="NAME", help="use this collection's extraction rules")
    _requesting(add)


def _link_report(add: Any) -> None:
    add("--show", choices=["broken", "unverified", "unchecked", "all"], help="which links to list")
    add("--csv", **FLAG, help="print CSV, with a row for each page that has each link")
    add("--format", choices=["text", "jsonl", "json", "csv"], help="default: from -o, else text")
    add("-o", "--output", metavar="PATH", help="write the list to this file")


def _requesting(add: Any) -> None:
    add("-f", "--file", metavar="CRAWL.toml", help="seeds, options and extraction rules")
    _options(add, per_request=True)
    _credentials(add)


def _credentials(add: Any) -> None:
    add("--header", action="append", metavar="'NAME: VALUE'", help="sent to the seeds' hosts only")
    add("--cookie", action="append", metavar="NAME=VALUE", help="likewise")
    add("--basic-auth", metavar="USER:PASSWORD", help="likewise")


def _options(add: Any, per_request: bool, options: dict[str, Option] = OPTIONS) -> None:
    for name, option in options.items():
        if option.per_request == per_request:
            default = f" (default {option.default})" if option.default else ""
            flag = option.flag or f"--{name.replace('_', '-')}"
            add(flag, dest=name, help=(option.help + default).strip(), **_how_to_read(option))


def _how_to_read(option: Option) -> dict[str, Any]:
    if option.kind is bool:
        return FLAG
    if option.kind is list:
        return GLOBS
    if option.kind is str:
        return {"choices": option.choices} if option.choices else {"metavar": "TEXT"}
    metavar = option.metavar or f"N|{option.unlimited}".removesuffix("|")
    return {"type": positive(option.kind, option.unlimited), "metavar": metavar}
