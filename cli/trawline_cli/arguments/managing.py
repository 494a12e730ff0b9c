"""The commands that manage jobs, held changes, keys and services."""

from functools import partial
from typing import Any

from trawline_cli.arguments.shared import (
    COUNT,
    FLAG,
    GLOBS,
    add_collection,
    add_command,
    add_publishing,
    positive,
)


def add_jobs(command: Any) -> None:
    add = command("status", "jobs:status", "show a job")
    add("job", nargs="?", metavar="JOB", help="default: the latest")
    add("--watch", **FLAG, help="follow it until it ends")

    add = command("jobs", "jobs:list_jobs", "list the jobs, newest first")
    add_collection(add, "default: all")
    add("--limit", **COUNT, default=0)

    add = command("urls", "jobs:urls", "list a job's URLs and what became of each")
    add("job", metavar="JOB")
    add("--outcome", choices=["indexed", "unchanged", "skipped", "failed", "pending"])
    add("--reason", default="", help="such as http_error")

    command("pause", "jobs:pause", "stop a job's requests for now")("job", metavar="JOB")
    command("resume", "jobs:resume", "carry on with a paused job")("job", metavar="JOB")
    command("cancel", "jobs:cancel", "end a job, and keep its pages")("job", metavar="JOB")
    add = command("retry", "jobs:retry", "crawl a job's failed URLs again")
    add("job", metavar="JOB")
    add("--detach", **FLAG, help="print the new job and leave it running")
    add = command("delete", "jobs:delete", "delete a job, a collection, or some of its pages")
    add("job", nargs="?", metavar="JOB", help="cancelled if need be; its pages stay")
    add(
        "--collection", metavar="NAME", help="deleted at once and for good, unless --match is given"
    )
    add("--match", **GLOBS, help="remove only the collection's pages whose URL matches")
    add("-y", "--yes", **FLAG, help="do not ask first, as it does at a terminal")


def add_held(command: Any) -> None:
    add = command("held", "held:held", "list the replacements and removals that are held back")
    add("job", nargs="?", metavar="JOB|COLLECTION", default="")
    add("--collection", metavar="NAME", default="", help="default: that of the latest job")
    for name, about in (
        ("confirm", "apply the replacements and removals that a job held back"),
        ("drop", "forget what a job held back, and keep the stored pages"),
    ):
        add = command(name, f"held:{name}", about)
        add("job", metavar="JOB")
        add("--match", **GLOBS, help="only for the pages whose URL matches")


def add_keys(commands: Any) -> None:
    about = "create, list and revoke search keys, which can be put in a public page"
    keys = commands.add_parser("keys", help=about, description=about)
    command = partial(add_command, keys.add_subparsers(metavar="create|list|revoke", required=True))
    add = command("create", "keys:create", "make a key that can only search some collections")
    several = {"action": "append", "required": True}
    add("--collection", **several, metavar="NAME", help="one that it may search; repeatable")
    add("--origin", **several, metavar="URL", help="a site whose pages may use it; repeatable")
    add(
        "--rate",
        type=positive(float),
        default=0,
        metavar="N",
        help="searches a second (default 50)",
    )
    add_publishing(add)
    command("list", "keys:list_keys", "list the keys, without their secrets")
    add = command("revoke", "keys:revoke", "end a key at once", prints_data=False)
    add("key", metavar="ID|KEY")


def add_running(command: Any) -> None:
    for name, about in (
        ("up", "run the embedded pipeline, the API and the dashboard"),
        ("demo", "the same, after crawling a bundled sample site"),
    ):
        add = command(name, f"run:{name}", about, prints_data=False)
        add("--no-browser", **FLAG, help="do not open the dashboard")
        add("--no-dashboard", **FLAG, help="do not start it either")
    add = command("serve", "run:serve", "run one service of a cluster", prints_data=False)
    add("service", choices=["api", "fetcher", "parser", "indexer", "embedder", "ui"])
    add = command("mcp", "mcp:mcp", "let an agent search and read, over MCP", prints_data=False)
    add("--http", nargs="?", const="", metavar="HOST:PORT", help="not on standard input and output")
    add("--allow-crawl", **FLAG, help="let it crawl public sites too")
    command("doctor", "system:doctor", "check the stores, the workers and the lag")
    add = command(
        "dead-letters", "system:dead_letters", "list messages that could not be processed"
    )
    add("--retry", nargs="*", metavar="ID", help="put these, or all, back on their topics")
