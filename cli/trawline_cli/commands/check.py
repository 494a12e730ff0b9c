"""`check` and `links`."""

import codecs
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from trawline.client import Client
from trawline.crawl.remarks import remarks
from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline.v1.api_pb2 import CheckLinksRequest, ListLinkProblemsRequest
from trawline.v1.crawl_pb2 import Job
from trawline.v1.links_pb2 import CheckOptions
from trawline_cli.commands.crawl import crawl_request, report_problems
from trawline_cli.commands.jobs import latest_job
from trawline_cli.following import exit_status, follow, see_through
from trawline_cli.link_report import problem_lines, totals_in_words
from trawline_cli.output import note, print_json, safe, say
from trawline_cli.session import Session

_PAGES_OF_UNVERIFIED = 3


def check(arguments: Namespace, settings: Settings) -> int:
    request, format = _request(arguments, settings), _format(arguments)
    session = Session(settings)
    session.prepare()
    response = session.client.calls.CheckLinks(request)
    report_problems(list(response.refused), "seed")
    job = response.job
    if job.state == Job.PAUSED:
        job = session.client.resume(job.id)
    note(f"{'Carrying on with' if response.reused else 'Started'} check {job.id}.")
    if arguments.detach:
        return see_through(session, job, arguments)
    with session.working():
        follow(session, job, is_own=True)
    _print_report(session.client, job, arguments, format)
    return exit_status(job)


def links(arguments: Namespace, settings: Settings) -> int:
    format, session = _format(arguments), Session(settings)
    job = session.client.status(arguments.job) if arguments.job else latest_job(session)
    broken = _print_report(session.client, job, arguments, format)
    return 1 if broken else exit_status(job) if job.end_time else 3


def _request(arguments: Namespace, settings: Settings) -> CheckLinksRequest:
    crawl = crawl_request(arguments, settings)
    crawl.options.ClearField("semantic")  # A crawl file may serve both commands.
    options = CheckOptions(
        ignore=arguments.ignore,
        skip_external=arguments.no_external,
        skip_fragments=arguments.no_fragments,
    )
    return CheckLinksRequest(
        urls=crawl.urls,
        listed_urls=crawl.listed_urls,
        options=crawl.options,
        check=options,
        credentials=crawl.credentials,
        webhook=crawl.webhook,
    )


def _format(arguments: Namespace) -> str:
    """Also refuses a file that cannot be written, before any time is spent."""
    given = {arguments.format, arguments.json and "jsonl", arguments.csv and "csv"} - {None, False}
    if len(given) > 1:
        raise InvalidInput("give only one of --json, --csv and --format")
    if arguments.output == "-":
        arguments.output = None
    path = Path(arguments.output or "")
    if arguments.output and (path.is_dir() or not path.parent.is_dir()):
        raise InvalidInput(f"cannot write {path}: it must be a file in a folder that exists")
    by_name = path.suffix[1:].lower()
    return str(next(iter(given), by_name if by_name in ("csv", "json", "jsonl") else "text"))


def _print_report(client: Client, job: Job, arguments: Namespace, format: str) -> int:
    """Returns the number of broken links."""
    summary = client.calls.ListLinkProblems(ListLinkProblemsRequest(job_id=job.id, limit=1))
    _write_list(client, job, arguments, format)
    sys.stdout.flush()
    tell = say if format == "text" and not arguments.output else note
    for remark in remarks(job) if job.HasField("check") else ():
        tell(remark.in_words())
    for sentence in summary.not_checked:
        tell(sentence)
    totals = summary.totals
    tell(totals_in_words(job, totals))
    if not arguments.show and (totals.unchecked or (totals.unverified and format != "text")):
        tell(f"`trawline links {job.id} --show all` lists them all.")
    return totals.broken


def _write_list(client: Client, job: Job, arguments: Namespace, format: str) -> None:
    states = ["broken", "unverified"] if format == "text" else ["broken"]
    states = [arguments.show] if arguments.show else states
    problems = chain.from_iterable(client.link_problems(job.id, state) for state in states)
    if format == "text":
        lines = problem_lines(problems, None if arguments.show else _PAGES_OF_UNVERIFIED)
        _write((f"{safe(line)}\n".encode() for line in lines), arguments.output)
    elif format == "jsonl" and not arguments.output:
        for problem in problems:
            print_json(problem)
    else:
        from trawline.check.files import report_download  # Slow to import.

        blocks: Iterator[bytes] = report_download(problems, format).blocks
        if not arguments.output:  # As in an export: in a pipe, the mark spoils the first name.
            blocks = chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)
        _write(blocks, arguments.output)


def _write(blocks: Iterable[bytes], output: str | None) -> None:
    if not output:
        sys.stdout.buffer.writelines(blocks)
        return
    from trawline.export.files import output_file

    with output_file(output) as file:
        for block in blocks:
            file.write(block)
