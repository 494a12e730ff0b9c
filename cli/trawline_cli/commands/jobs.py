"""Commands about jobs."""

import time
from argparse import Namespace

from trawline.crawl.accounting import OUTCOME_NAMES
from trawline.errors import InvalidInput, NotFound
from trawline.rpc.json_format import to_plain
from trawline.settings import Settings
from trawline.v1.crawl_pb2 import Job
from trawline_cli.job_report import follow, print_job, state_name
from trawline_cli.output import note, print_json, print_table, say
from trawline_cli.session import Session


def _see_through(session: Session, job: Job, arguments: Namespace) -> int:
    if not job.end_time:
        with session.working():
            job = follow(session, job)
    print_job(job, arguments.json)
    return 0 if job.state == Job.FINISHED else 1


def _latest(session: Session) -> Job:
    if jobs := session.client.jobs(limit=1):
        return jobs[0]
    raise NotFound("there are no jobs yet; start one with `trawline crawl URL`")


def status(arguments: Namespace, settings: Settings) -> int:
    session = Session(settings)
    job = session.client.status(arguments.job) if arguments.job else _latest(session)
    if arguments.watch:
        return _see_through(session, job, arguments)
    print_job(job, arguments.json)
    return 0


def list_jobs(arguments: Namespace, settings: Settings) -> None:
    jobs = Session(settings).client.jobs(arguments.collection, arguments.limit)
    if arguments.json:
        print_json([to_plain(job) for job in jobs])
    elif not jobs:
        note("There are no jobs yet. Start one with `trawline crawl URL`.")
    else:
        counts = ("indexed", "unchanged", "skipped", "failed", "pending")
        rows = [
            (
                *(job.id, time.strftime("%Y-%m-%d %H:%M", time.localtime(job.submit_time))),
                *(state_name(job), *(getattr(job.counts, name) for name in counts), job.collection),
            )
            for job in jobs
        ]
        print_table(("job", "submitted", "state", *counts, "collection"), rows)


def urls(arguments: Namespace, settings: Settings) -> None:
    for row in Session(settings).client.urls(arguments.job, arguments.outcome, arguments.reason):
        if arguments.json:
            print_json(row)
            continue
        say(f"{OUTCOME_NAMES[row.outcome]:<9} {row.status or '-':>3} {row.url}")
        if row.reason:
            why = f"{row.reason}: {row.detail}" if row.detail else row.reason
            say(f"{'':14}{why}" + (f"; linked from {row.parent}" if row.parent else ""))


def pause(arguments: Namespace, settings: Settings) -> None:
    print_job(Session(settings).client.pause(arguments.job), arguments.json)


def resume(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    job = session.client.resume(arguments.job)
    session.leave_running(job.id)
    print_job(job, arguments.json)


def cancel(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    with session.working(fetching=False):
        job = follow(session, session.client.cancel(arguments.job))
    print_job(job, arguments.json)


def retry(arguments: Namespace, settings: Settings) -> int:
    session = Session(settings)
    job = session.client.retry(arguments.job)
    if not arguments.detach:
        return _see_through(session, job, arguments)
    session.leave_running(job.id)
    print_job(job, arguments.json)
    return 0


def confirm(arguments: Namespace, settings: Settings) -> None:
    session = Session(settings)
    with session.working(fetching=False):
        job = session.client.confirm_removals(arguments.job)
    print_job(job, arguments.json)


def delete(arguments: Namespace, settings: Settings) -> None:
    if bool(arguments.job) == bool(arguments.collection):
        raise InvalidInput("give either a job or --collection NAME")
    session = Session(settings)
    with session.working(fetching=False):
        if arguments.job:
            session.client.delete_job(arguments.job)
        else:
            session.client.delete_collection(arguments.collection)
    if arguments.json:
        print_json({"deleted": arguments.job or arguments.collection})
    elif arguments.job:
        say(f"Deleted job {arguments.job}. Its pages stay in their collection.")
    else:
        say(f"Deleted the collection {arguments.collection}, its jobs and its stored pages.")
