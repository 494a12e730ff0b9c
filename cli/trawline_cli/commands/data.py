"""`collections`, `export` and `replay`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from trawline.rpc.json_format import from_plain, to_plain
from trawline.settings import Settings
from trawline.v1.api_pb2 import ReplayRequest
from trawline_cli.output import Progress, note, plural, print_json, print_table, say
from trawline_cli.session import Session

_FORMATS_BY_SUFFIX = {
    ".csv": "csv",
    ".parquet": "parquet",
    ".warc": "warc",
    ".xml": "sitemap-xml",
    ".html": "sitemap-html",
}


def collections(arguments: Namespace, settings: Settings) -> None:
    found = Session(settings).client.collections()
    if arguments.json:
        print_json([to_plain(collection) for collection in found])
    elif found:
        print_table(("pages", "collection"), [(c.pages, c.name) for c in found])
        note("Duplicates of a page count once.")
    else:
        note("There are no collections yet. Start one with `trawline crawl URL`.")


def export(arguments: Namespace, settings: Settings) -> None:
    suffix = Path(arguments.output.lower().removesuffix(".gz")).suffix
    format = arguments.format or _FORMATS_BY_SUFFIX.get(suffix, "jsonl")
    count = Session(settings).client.export(
        *(arguments.collection, format, arguments.output),
        since=arguments.since,
        duplicates=arguments.duplicates,
    )
    if arguments.json and arguments.output != "-":
        print_json({"pages": count})
    else:
        left_out = "" if arguments.duplicates else " Any duplicates are left out (--duplicates)."
        note(f"Exported {plural(count, 'page')}.{left_out}")


def replay(arguments: Namespace, settings: Settings) -> int:
    request = from_plain(ReplayRequest(), {"since_time": arguments.since})
    request.collection = arguments.collection
    if arguments.file:
        from trawline.crawl.urls import host_of
        from trawline_cli.crawl_file import read_crawl_file

        crawl = read_crawl_file(Path(arguments.file))
        named = crawl.collection or "".join(map(host_of, crawl.urls[:1]))
        request.collection, request.replace_rules = request.collection or named, True
        request.rules.extend(crawl.rules)
    session = Session(settings)
    with session.working(fetching=False), closing(Progress()) as progress:
        for update in session.client.calls.Replay(request):
            share = update.scanned / max(1, update.total)
            progress.show(f"replaying: {share:.0%}, {plural(update.pages, 'page')}")
    if arguments.json:
        print_json(update)
    else:
        failed = f"; {update.failed:,} could not be read and stay as they were" * bool(
            update.failed
        )
        say(f"Replayed {plural(update.pages, 'stored page')}{failed}.")
    return 0
