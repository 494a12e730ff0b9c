"""Commands about jobs."""

from argparse import Namespace

from trawline.client import Client
from trawline.crawl.remarks import state_name
from trawline.errors import InvalidInput, NotFound
from trawline.rpc.json_format import enum_name, to_plain
from trawline.settings import Settings
from trawline.v1.crawl_pb2 import Job, Outcome
from trawline.wording import plural
from trawline_cli.confirmation import ask, can_ask
from trawline_cli.following import follow, see_through
from trawline_cli.job_report import COUNTS, print_job
from trawline_cli.output import local_minute, note, print_json, print_table, say
from trawline_cli.session import Session
from trawline_cli.settings_checks import Superseded


def latest_job(session: Session) -> Job:
    if jobs := session.client.jobs(limit=1):
        return jobs[0]
    raise NotFound("there are no jobs yet; start one with `trawline crawl URL`")


def status(arguments: Namespace, settings: Settings) -> int:
    session = Session(settings)
    job = session.client.status(arguments.job) if arguments.job else latest_job(session)
    if arguments.watch:
        if not job.end_time:
            session.prepare(strict=False)
        return see_through(session, job, arguments)
    print_job(job, arguments.json)
    return 0


def list_jobs(arguments: Namespace, settings: Settings) -> None:
    jobs = Session(settings).client.jobs(arguments.collection, arguments.limit)
    if arguments.json:
        print_json([to_plain(job) for job in jobs])
    elif not jobs:
        note("There are no jobs yet. Start one with `trawline crawl URL`.")
    else:
        header = ("job", "submitted", "state", *COUNTS, "collection", "")
        print_table(header, [_row(job) for job in jobs])


def _row(job: Job) -> list[object]:
    submitted = local_minute(job.submit_time)
    counts = [getattr(job.counts, name) for name in COUNTS]
    why = f"waiting: {job.waiting}" if job.waiting else "".join(job.problems[:1])
    return [job.id, submitted, state_name(job), *counts, job.collection or "(link check)", why]


def urls(arguments: Namespace, settings: Settings) -> None:
    for row in Session(settings).client.urls(arguments.job, arguments.outcome, arguments.reason):
        if arguments.json:
            print_json(row)
            continue
        say(f"{enum_name(Outcome, row.outcome):<9} {row.status or '-':>3} {row.url}")
        if row.reason:
            why = f"{row.reason}: {row.detail}" if row.detail else row.reason
            say(f"{'':14}{why}" + (f"; linked from {row.parent}" if row.parent else ""))


def pause(arguments: Namespace, settings: Settings) -> None:
    print_job(Session(settings).client.pause(arguments.job), arguments.json)


def resume(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    session.prepare()
    job = session.client.resume(arguments.job)
    session.leave_running()
    print_job(job, arguments.json)


def cancel(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    with session.working_offline(strict=False):
        job = follow(session, session.client.cancel(arguments.job))
    print_job(job, arguments.json)


def retry(arguments: Namespace, settings: Settings) -> int:
    session = Session(settings)
    session.prepare()
    return see_through(session, session.client.retry(arguments.job), arguments)


def delete(arguments: Namespace, settings: Settings) -> None:
    if bool(arguments.job) == bool(arguments.collection):
        raise InvalidInput("give either a job or --collection NAME")
    if arguments.job and arguments.match is not None:
        raise InvalidInput("--match removes pages, so it takes --collection NAME and no job")
    session = Session(settings)
    if arguments.job:
        arguments.job = session.client.status(arguments.job).id
    if can_ask() and not arguments.yes:
        ask(_question(session.client, arguments))
    result, summary = _delete(session, arguments)
    if arguments.json:
        print_json(result)
    else:
        say(summary)


def _question(client: Client, arguments: Namespace) -> str:
    if arguments.job:
        job = client.status(arguments.job)
        if job.HasField("check"):
            return f"Delete the link check {job.id}, with its report?"
        return f"Delete job {job.id} ({job.collection}, {state_name(job)})? Its pages stay."
    name = arguments.collection
    jobs = plural(len(client.jobs(name)), "job")  # An unknown name is refused before the question.
    if arguments.match is not None:
        return f"Remove the pages of {name} that match {' or '.join(arguments.match)}?"
    pages = plural(sum(each.pages for each in client.collections() if each.name == name), "page")
    return f"Delete the collection {name} for good, with its {pages} and {jobs}?"


def _delete(session: Session, arguments: Namespace) -> tuple[object, str]:
    job, name = arguments.job, arguments.collection
    if arguments.match is not None:
        with session.working_offline():
            removed = session.client.delete_pages(name, arguments.match)
        return {"removed": removed}, f"Removed {plural(removed, 'page')} from {name}."
    with session.working_offline(strict=False, superseded=Superseded(name, name) if name else None):
        if job:
            is_check = session.client.status(job).HasField("check")
            session.client.delete_job(job)
            rest = "" if is_check else " Its pages stay in their collection."
            return {"deleted": job}, f"Deleted job {job}.{rest}"
        session.client.delete_collection(name)
    return {"deleted": name}, f"Deleted the collection {name}, its jobs and its stored pages."
