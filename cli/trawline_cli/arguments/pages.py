"""The commands that search, export and rebuild pages."""

import argparse
from typing import Any

from trawline.export.formats import DEFAULT_FORMAT, FORMATS
from trawline_cli.arguments.shared import (
    COUNT,
    FLAG,
    add_collection,
    positive,
)

_CHUNK_SIZE: dict[str, Any] = {
    "type": int,
    "default": 0,
    "metavar": "N",
    "help": "the most characters in a chunk (default 8000)",
}


def add_pages(command: Any) -> None:
    add = command("search", "find:search", "search the pages")
    add("query", nargs="+", metavar="QUERY")
    add("--exact", **FLAG, help="words as they are spelt, and every copy of a page")
    add("--prefix", **FLAG, help="the last word is unfinished")
    add("--semantic", **FLAG, help="refuse unless the collection has vectors")
    add("--all", **FLAG, help="pages need every word")
    add("--phrase", **FLAG, help="the words together, in order")
    add("--regex", **FLAG, help="a regular expression, matched like grep")
    add("--case", **FLAG, help="match case")
    add("--whole-word", **FLAG, help="a regular expression must match whole words")
    for name in ("collection", "host", "language", "media-type"):
        add(f"--{name}", metavar="NAME", help=f"only pages with this {name.replace('-', ' ')}")
    add("--facets", **FLAG, help="count the hits by those four")
    add("--limit", **COUNT, default=10, help="default 10")
    add("--page", **COUNT, default=1, help="which page of hits")
    add("--cursor", default="", help="carry on where an earlier search stopped")
    add("--budget", type=positive(float), metavar="SECONDS", help="time allowed for a scan")

    add = command("words", "find:words", "count the words of a job or a page")
    add("target", metavar="JOB|URL")
    add("--sort", choices=["count", "alpha"], default="count")
    add("--limit", **COUNT, default=0, help="default: all")
    add("--collection", metavar="NAME", default="")

    add = command("explain", "find:explain", "say why a page is, or is not, in the index")
    add("url", metavar="URL")
    add("--job", default="")
    add("--collection", metavar="NAME", default="")
    add("--brief", action="store_true", help="do not look for every page that links to it")

    add = command("export", "data:export", "write a collection's pages out")
    add_collection(add, "needed if there are several")
    add("--format", help=f"{', '.join(FORMATS)}; by default from the name, else {DEFAULT_FORMAT}")
    add("-o", "--output", default="-", metavar="PATH", help="a path, a URL such as s3://…, or -")
    add("--since", metavar="JOB", default="", help="only what changed after this job")
    add("--duplicates", **FLAG, help="also the pages that search hides as duplicates")
    add("--chunk-size", **_CHUNK_SIZE)

    add = command("changes", "data:changes", "print a collection's changes in order, as JSON Lines")
    add_collection(add, "needed if there are several")
    add("--after", metavar="CURSOR", default="", help="that of the last change that you applied")
    add("--duplicates", **FLAG, help="also the pages that search hides as duplicates")
    add("--chunks", **FLAG, help="changes of chunks instead of pages, as for a vector store")
    add("--chunk-size", **_CHUNK_SIZE)

    command("collections", "data:collections", "list the collections")
    command("recover", "data:recover", "give documents that have lost their collection one again")

    add = command("replay", "data:replay", "rebuild the index from stored pages, with no requests")
    add_collection(add, "default: all")
    add("--since", metavar="TIME", help="only pages fetched since then, such as 2027-01-31T09:00")
    add("-f", "--file", metavar="CRAWL.toml", help="first replace the collection's rules")
    add("--semantic", action=argparse.BooleanOptionalAction, help="turn its vectors on or off")
