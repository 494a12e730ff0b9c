"""Every command and option."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from trawline import __version__
from trawline.crawl.options import OPTIONS, Option
from trawline.export.formats import DEFAULT_FORMAT, FORMATS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"trawline: {message} (see `{self.prog} --help`)\n")


class _Collection(argparse.Action):
    """The positional and the option both set `collection`."""

    def __call__(self, parser: Any, namespace: Any, name: Any, option: str | None = None) -> None:
        if name and namespace.collection not in ("", name):
            parser.error(f"name one collection, not {namespace.collection!r} and {name!r}")
        namespace.collection = name or namespace.collection


def _positive(kind: type, unlimited: str = "") -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        if unlimited and text == unlimited:
            return -1
        try:
            if 0 < (value := kind(text)) < 2**31:
                return value
        except ValueError:
            pass
        wanted = "a whole number from 1 up" if kind is int else "a number above 0"
        alternative = f", or {unlimited}" if unlimited else ""
        raise argparse.ArgumentTypeError(f"must be {wanted}{alternative}, not {text!r}")

    return convert


def _pattern(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the pattern is empty")
    return text


_COUNT = {"type": _positive(int), "metavar": "N"}
_FLAG = {"action": "store_true"}
_CHUNK_SIZE: dict[str, Any] = {
    "type": int,
    "default": 0,
    "metavar": "N",
    "help": "the most characters in a chunk (default 8000)",
}
_GLOBS = {"action": "append", "type": _pattern, "metavar": "GLOB"}
_CHECK_OPTIONS = {name: option for name, option in OPTIONS.items() if name != "semantic"}
_CHECK_OPTIONS["depth"] = OPTIONS["depth"]._replace(default="all")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="trawline",
        description="Turns websites into a search index, and accounts for every URL on the way.",
        epilog="Start with `trawline demo`, or `trawline crawl example.com`.",
    )
    parser.add_argument("--version", action="version", version=f"trawline {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    command = partial(_command, commands)
    _crawling(command)
    _finding(command)
    _jobs(command)
    _held(command)
    _keys(commands)
    _running(command)
    return parser


def _command(commands: Any, name: str, run: str, about: str, prints_data: bool = True) -> Any:
    own = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
    own.set_defaults(run=run)
    if prints_data:
        own.add_argument("--json", help="print JSON", **_FLAG)
    return own.add_argument


def _crawling(command: Any) -> None:
    add = command("crawl", "crawl:crawl", "crawl sites; crawling them again refreshes them")
    add("urls", nargs="*", metavar="URL", help="a seed: a page, or a sitemap")
    add("--from", dest="seed_file", metavar="FILE", help="seeds in a list or CSV; - is stdin")
    _options(add, per_request=False)
    _requesting(add)
    add("--collection", metavar="NAME", help="default: the first seed's host")
    add("--webhook", metavar="URL", help="told when the job ends; needs TRAWLINE_WEBHOOK_SECRET")
    _publishing(add)
    add("--force", **_FLAG, help="crawl again even if this ran within the hour")
    add("--detach", **_FLAG, help="print the job and leave it running")

    add = command("check", "check:check", "find broken links, and change no collection")
    add("urls", nargs="*", metavar="URL", help="a seed: a page, or a sitemap")
    add("--from", dest="seed_file", metavar="FILE", help="seeds in a list or CSV; - is stdin")
    add("--ignore", **_GLOBS, help="neither request nor report the links that match")
    add("--no-external", "--skip-external", **_FLAG, help="leave links to other sites alone")
    add("--no-fragments", "--skip-fragments", **_FLAG, help="do not look for #fragments")
    _link_report(add)
    _options(add, per_request=False, options=_CHECK_OPTIONS)
    _requesting(add)
    add("--webhook", metavar="URL", help="told when the job ends; needs TRAWLINE_WEBHOOK_SECRET")
    add("--detach", **_FLAG, help="print the job and leave it running")
    # As for `crawl`, though a check has no collection and is always made afresh.
    add("--collection", help=argparse.SUPPRESS)
    add("--force", **_FLAG, help=argparse.SUPPRESS)

    add = command("links", "check:links", "list the broken links of a check or a crawl")
    add("job", nargs="?", metavar="JOB", help="default: the latest")
    _link_report(add)

    add = command("refresh", "crawl:refresh", "crawl a collection again, as it was last crawled")
    add("collection", metavar="COLLECTION")
    add("--full", **_FLAG, help="download every page, even if the site says it is unchanged")
    _credentials(add)
    _publishing(add)
    add("--detach", **_FLAG, help="print the job and leave it running")

    add = command("schedule", "schedule:schedule", "have a collection refreshed by itself")
    add("collection", nargs="?", metavar="COLLECTION", default="", help="alone, shows its schedule")
    add("--cron", metavar="EXPR", help="such as '0 3 * * *' or @daily")
    add("--every", metavar="TIME", help="such as 30m, 6h or 1d")
    add("--off", **_FLAG, help="end the schedule")
    add("--time-zone", "--timezone", "--tz", metavar="NAME", help="default: this machine's")
    add("--adaptive", **_FLAG, help="ask less often about pages that have not changed for long")
    add("--longest-wait", metavar="TIME", help="for a page, with --adaptive (default 7d)")
    add("--keep-jobs", **_COUNT, help="how many of its jobs stay (default 10)")

    add = command("try", "crawl:try_url", "show what one page would give, and store nothing")
    add("url", metavar="URL")
    add("--collection", metavar="NAME", help="use this collection's extraction rules")
    _requesting(add)


def _link_report(add: Any) -> None:
    add("--show", choices=["broken", "unverified", "unchecked", "all"], help="which links to list")
    add("--csv", **_FLAG, help="print CSV, with a row for each page that has each link")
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


def _collection(add: Any, about: str) -> None:
    add("named", nargs="?", action=_Collection, metavar="COLLECTION", help=about)
    add("--collection", action=_Collection, metavar="NAME", default="", help="the same")


def _publishing(add: Any) -> None:
    add("--publish-signed-in", **_FLAG, help="let search keys find pages fetched signed in")


def _options(add: Any, per_request: bool, options: dict[str, Option] = OPTIONS) -> None:
    for name, option in options.items():
        if option.per_request == per_request:
            default = f" (default {option.default})" if option.default else ""
            flag = option.flag or f"--{name.replace('_', '-')}"
            add(flag, dest=name, help=(option.help + default).strip(), **_how_to_read(option))


def _how_to_read(option: Option) -> dict[str, Any]:
    if option.kind is bool:
        return _FLAG
    if option.kind is list:
        return _GLOBS
    if option.kind is str:
        return {"choices": option.choices} if option.choices else {"metavar": "TEXT"}
    metavar = option.metavar or f"N|{option.unlimited}".removesuffix("|")
    return {"type": _positive(option.kind, option.unlimited), "metavar": metavar}


def _finding(command: Any) -> None:
    add = command("search", "find:search", "search the pages")
    add("query", nargs="+", metavar="QUERY")
    add("--exact", **_FLAG, help="words as they are spelt, and every copy of a page")
    add("--prefix", **_FLAG, help="the last word is unfinished")
    add("--semantic", **_FLAG, help="refuse unless the collection has vectors")
    add("--all", **_FLAG, help="pages need every word")
    add("--phrase", **_FLAG, help="the words together, in order")
    add("--regex", **_FLAG, help="a regular expression, matched like grep")
    add("--case", **_FLAG, help="match case")
    add("--whole-word", **_FLAG, help="a regular expression must match whole words")
    for name in ("collection", "host", "language", "media-type"):
        add(f"--{name}", metavar="NAME", help=f"only pages with this {name.replace('-', ' ')}")
    add("--facets", **_FLAG, help="count the hits by those four")
    add("--limit", **_COUNT, default=10, help="default 10")
    add("--page", **_COUNT, default=1, help="which page of hits")
    add("--cursor", default="", help="carry on where an earlier search stopped")
    add("--budget", type=_positive(float), metavar="SECONDS", help="time allowed for a scan")

    add = command("words", "find:words", "count the words of a job or a page")
    add("target", metavar="JOB|URL")
    add("--sort", choices=["count", "alpha"], default="count")
    add("--limit", **_COUNT, default=0, help="default: all")
    add("--collection", metavar="NAME", default="")

    add = command("explain", "find:explain", "say why a page is, or is not, in the index")
    add("url", metavar="URL")
    add("--job", default="")
    add("--collection", metavar="NAME", default="")

    add = command("export", "data:export", "write a collection's pages out")
    _collection(add, "needed if there are several")
    add("--format", help=f"{', '.join(FORMATS)}; by default from the name, else {DEFAULT_FORMAT}")
    add("-o", "--output", default="-", metavar="PATH", help="a path, a URL such as s3://…, or -")
    add("--since", metavar="JOB", default="", help="only what changed after this job")
    add("--duplicates", **_FLAG, help="also the pages that search hides as duplicates")
    add("--chunk-size", **_CHUNK_SIZE)

    add = command("changes", "data:changes", "print a collection's changes in order, as JSON Lines")
    _collection(add, "needed if there are several")
    add("--after", metavar="CURSOR", default="", help="that of the last change that you applied")
    add("--duplicates", **_FLAG, help="also the pages that search hides as duplicates")
    add("--chunks", **_FLAG, help="changes of chunks instead of pages, as for a vector store")
    add("--chunk-size", **_CHUNK_SIZE)

    command("collections", "data:collections", "list the collections")
    command("recover", "data:recover", "give documents that have lost their collection one again")

    add = command("replay", "data:replay", "rebuild the index from stored pages, with no requests")
    _collection(add, "default: all")
    add("--since", metavar="TIME", help="only pages fetched since then, such as 2027-01-31T09:00")
    add("-f", "--file", metavar="CRAWL.toml", help="first replace the collection's rules")
    add("--semantic", action=argparse.BooleanOptionalAction, help="turn its vectors on or off")


def _jobs(command: Any) -> None:
    add = command("status", "jobs:status", "show a job")
    add("job", nargs="?", metavar="JOB", help="default: the latest")
    add("--watch", **_FLAG, help="follow it until it ends")

    add = command("jobs", "jobs:list_jobs", "list the jobs, newest first")
    _collection(add, "default: all")
    add("--limit", **_COUNT, default=0)

    add = command("urls", "jobs:urls", "list a job's URLs and what became of each")
    add("job", metavar="JOB")
    add("--outcome", choices=["indexed", "unchanged", "skipped", "failed", "pending"])
    add("--reason", default="", help="such as http_error")

    command("pause", "jobs:pause", "stop a job's requests for now")("job", metavar="JOB")
    command("resume", "jobs:resume", "carry on with a paused job")("job", metavar="JOB")
    command("cancel", "jobs:cancel", "end a job, and keep its pages")("job", metavar="JOB")
    add = command("retry", "jobs:retry", "crawl a job's failed URLs again")
    add("job", metavar="JOB")
    add("--detach", **_FLAG, help="print the new job and leave it running")
    add = command("delete", "jobs:delete", "delete a job, a collection, or some of its pages")
    add("job", nargs="?", metavar="JOB", help="cancelled if need be; its pages stay")
    add(
        "--collection", metavar="NAME", help="deleted at once and for good, unless --match is given"
    )
    add("--match", **_GLOBS, help="remove only the collection's pages whose URL matches")
    add("-y", "--yes", **_FLAG, help="do not ask first, as it does at a terminal")


def _held(command: Any) -> None:
    add = command("held", "held:held", "list the replacements and removals that are held back")
    add("job", nargs="?", metavar="JOB|COLLECTION", default="")
    add("--collection", metavar="NAME", default="", help="default: that of the latest job")
    for name, about in (
        ("confirm", "apply the replacements and removals that a job held back"),
        ("drop", "forget what a job held back, and keep the stored pages"),
    ):
        add = command(name, f"held:{name}", about)
        add("job", metavar="JOB")
        add("--match", **_GLOBS, help="only for the pages whose URL matches")


def _keys(commands: Any) -> None:
    about = "create, list and revoke search keys, which can be put in a public page"
    keys = commands.add_parser("keys", help=about, description=about)
    command = partial(_command, keys.add_subparsers(metavar="create|list|revoke", required=True))
    add = command("create", "keys:create", "make a key that can only search some collections")
    several = {"action": "append", "required": True}
    add("--collection", **several, metavar="NAME", help="one that it may search; repeatable")
    add("--origin", **several, metavar="URL", help="a site whose pages may use it; repeatable")
    add(
        "--rate",
        type=_positive(float),
        default=0,
        metavar="N",
        help="searches a second (default 50)",
    )
    _publishing(add)
    command("list", "keys:list_keys", "list the keys, without their secrets")
    add = command("revoke", "keys:revoke", "end a key at once", prints_data=False)
    add("key", metavar="ID|KEY")


def _running(command: Any) -> None:
    for name, about in (
        ("up", "run the embedded pipeline, the API and the dashboard"),
        ("demo", "the same, after crawling a bundled sample site"),
    ):
        add = command(name, f"run:{name}", about, prints_data=False)
        add("--no-browser", **_FLAG, help="do not open the dashboard")
        add("--no-dashboard", **_FLAG, help="do not start it either")
    add = command("serve", "run:serve", "run one service of a cluster", prints_data=False)
    add("service", choices=["api", "fetcher", "parser", "indexer", "embedder", "ui"])
    add = command("mcp", "mcp:mcp", "let an agent search and read, over MCP", prints_data=False)
    add("--http", nargs="?", const="", metavar="HOST:PORT", help="not on standard input and output")
    add("--allow-crawl", **_FLAG, help="let it crawl public sites too")
    command("doctor", "system:doctor", "check the stores, the workers and the lag")
    add = command(
        "dead-letters", "system:dead_letters", "list messages that could not be processed"
    )
    add("--retry", nargs="*", metavar="ID", help="put these, or all, back on their topics")
