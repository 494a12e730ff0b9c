"""`collections`, `recover`, `export`, `changes` and `replay`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from trawline.errors import InvalidInput
from trawline.export.formats import format_for
from trawline.rpc.json_format import from_plain, to_plain
from trawline.runtime.allocation import tune_for_pages
from trawline.runtime.worker_settings import CALL
from trawline.settings import Settings
from trawline.v1.api_pb2 import PageParts, ReplayRequest
from trawline.wording import plural
from trawline_cli.output import Progress, local_minute, note, print_json, print_table, say
from trawline_cli.session import Session
from trawline_cli.settings_checks import Superseded

# The default format would make a file that no spreadsheet opens.
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".tsv")


def collections(arguments: Namespace, settings: Settings) -> None:
    found = Session(settings).client.collections()
    if arguments.json:
        print_json([to_plain(collection) for collection in found])
    elif found:
        rows = [(c.pages, local_minute(c.refresh_time), c.held_back, c.name) for c in found]
        print_table(("pages", "refreshed", "held back", "collection"), rows)
        note("Duplicates of a page count once.")
    else:
        note("There are no collections yet. Start one with `trawline crawl URL`.")


def recover(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    with session.working_offline(strict=False):
        found = session.client.recover_collections()
    if arguments.json:
        print_json([to_plain(collection) for collection in found])
    elif found:
        print_table(("pages", "collection"), [(c.pages, c.name) for c in found])
    else:
        say("There is nothing to recover: every document belongs to a collection.")


def changes(arguments: Namespace, settings: Settings) -> None:
    from trawline.export.change_lines import change_line

    for change in Session(settings).client.changes(
        arguments.collection,
        after=arguments.after,
        parts=PageParts(markdown=True),
        duplicates=arguments.duplicates,
        chunks=arguments.chunks,
        chunk_size=arguments.chunk_size,
    ):
        sys.stdout.buffer.write(change_line(change))


def export(arguments: Namespace, settings: Settings) -> None:
    if not arguments.format and arguments.output.lower().endswith(_SPREADSHEETS):
        raise InvalidInput(
            f"no format fits {arguments.output}; for a spreadsheet, end the name in .csv"
        )
    format = arguments.format or format_for(arguments.output)
    tune_for_pages()
    count = Session(settings).client.export(
        *(arguments.collection, format, arguments.output),
        since=arguments.since,
        duplicates=arguments.duplicates,
        chunk_size=arguments.chunk_size,
    )
    if arguments.json and arguments.output != "-":
        print_json({"pages": count})
    else:
        left_out = "" if arguments.duplicates else " Any duplicates are left out (--duplicates)."
        note(f"Exported {plural(count, 'page')} as {format}.{left_out}")


def replay(arguments: Namespace, settings: Settings) -> int:
    request = from_plain(ReplayRequest(), {"since_time": arguments.since})
    request.collection = arguments.collection
    if arguments.file:
        from trawline.crawl.urls import host_of
        from trawline_cli.crawl_file import read_crawl_file

        crawl = read_crawl_file(Path(arguments.file), secrets=False)
        named = crawl.collection or "".join(map(host_of, crawl.urls[:1]))
        request.collection, request.replace_rules = request.collection or named, True
        request.rules.extend(crawl.rules)
    session = Session(settings)
    if arguments.semantic is not None:
        request.semantic = arguments.semantic
    if request.semantic and settings.server and settings.embedding_model:
        session.check_settings([CALL])
    earlier = Superseded(replays_of=request.collection)
    with session.working_offline(superseded=earlier), closing(Progress()) as progress:
        for update in session.client.calls.Replay(request):
            share = update.scanned / max(1, update.total)
            reading = f"replaying: {share:.0%}, {plural(update.pages, 'page')}"
            progress.show(f"waiting: {update.waiting}" if update.waiting else reading)
    if arguments.json:
        print_json(update)
    else:
        failed = f"; {update.failed:,} could not be read and stay as they were" * bool(
            update.failed
        )
        say(f"Replayed {plural(update.pages, 'stored page')}{failed}.")
        if count := update.pages_with_field_errors:
            pages = plural(count, "page")
            say(f"Values on {pages} do not fit their types; an export's field_errors lists them.")
    return 0
