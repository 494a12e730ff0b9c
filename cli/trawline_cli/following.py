"""Follows a job to its end, and turns its verdict into an exit status."""

import time
from argparse import Namespace
from collections import deque
from contextlib import closing, suppress

from trawline.crawl.remarks import state_name
from trawline.errors import TrawlineError, Unavailable, WrongState
from trawline.v1.crawl_pb2 import Job
from trawline_cli.job_report import counts_in_words, print_job
from trawline_cli.output import Progress, note, print_json
from trawline_cli.session import Session

_RECONNECT_SECONDS = 120
_EXIT_STATUSES = {Job.COMPLETE: 0, Job.UNSUCCESSFUL: 1, Job.INCOMPLETE: 3}


def exit_status(job: Job) -> int:
    if job.links.broken:
        return 1
    if job.verdict == Job.UNDECIDED:  # From a server that is older than verdicts.
        return 0 if job.state == Job.FINISHED else 1
    return _EXIT_STATUSES.get(job.verdict, 1)


def see_through(session: Session, job: Job, arguments: Namespace, is_own: bool = False) -> int:
    """Run the job to its end, or leave it running with --detach, and print it either way."""
    if not job.end_time and getattr(arguments, "detach", False):
        session.leave_running()
    elif not job.end_time:
        try:
            with session.working():
                follow(session, job, is_own)
        except (KeyboardInterrupt, TrawlineError):
            if arguments.json:
                print_json(job)
            raise
    print_job(job, arguments.json)
    return exit_status(job) if job.end_time else 0


def follow(session: Session, job: Job, is_own: bool = False) -> Job:
    """Show progress, and keep `job` up to date, until it has ended."""
    if job.state == Job.QUEUED and job.waiting:
        note(f"It is waiting: {job.waiting}.")
    try:
        with closing(Progress()) as progress:
            _show_progress(session, job, progress)
    except KeyboardInterrupt:
        note(_after_interrupt(session, job, is_own))
        raise
    session.finish_job(job.id)
    return job


def _show_progress(session: Session, job: Job, progress: Progress) -> None:
    """Outlasts restarts of the API or its stores."""
    recent: deque[tuple[float, int]] = deque(maxlen=50)
    heard = time.monotonic()
    while not job.end_time:
        try:
            for update in session.client.watch(job.id):
                job.CopyFrom(update)
                heard = time.monotonic()
                recent.append((heard, job.counts.indexed + job.counts.unchanged))
                rate = (recent[-1][1] - recent[0][1]) / max(0.5, heard - recent[0][0])
                progress.show(_progress_line(job, rate))
        except Unavailable as error:
            if time.monotonic() > heard + _RECONNECT_SECONDS:
                raise
            progress.show(f"waiting: {error}")
            time.sleep(0.5)


def _progress_line(job: Job, rate: float) -> str:
    if job.waiting:  # First, since a terminal cuts the line short.
        return f"waiting: {job.waiting}; {counts_in_words(job)}"
    return f"{state_name(job)}: {counts_in_words(job)}; {rate:,.0f} pages/s"


def _after_interrupt(session: Session, job: Job, is_own: bool) -> str:
    """Pausing keeps a crawl that was stopped from starting again with the folder's next one."""
    if is_own and session.is_embedded:
        with suppress(WrongState):
            job.CopyFrom(session.client.pause(job.id))
            return f"Paused. To carry on, run the same command or `trawline resume {job.id}`."
    return f"The job has not ended. `trawline status {job.id} --watch` follows it."
