"""A job in words: live progress, and the summary that says what to type next."""

import shlex
import time
from collections import deque
from contextlib import closing, suppress

from trawline.crawl.accounting import OUTCOME_NAMES
from trawline.crawl.reasons import LIMITS, REASONS
from trawline.errors import Unavailable, WrongState
from trawline.v1.crawl_pb2 import Job
from trawline_cli.output import Progress, note, plural, print_json, say
from trawline_cli.session import Session

_RECONNECT_SECONDS = 120


def state_name(job: Job) -> str:
    return Job.State.Name(job.state).lower()


def follow(session: Session, job: Job, is_own: bool = False) -> Job:
    """Show progress until the job has ended, through restarts of the API or its stores."""
    _note_wait(session, job)
    recent: deque[tuple[float, int]] = deque(maxlen=50)
    heard = time.monotonic()
    with closing(Progress()) as progress:
        while not job.end_time:
            try:
                for job in session.client.watch(job.id):  # noqa: B020
                    heard = time.monotonic()
                    recent.append((heard, job.counts.indexed + job.counts.unchanged))
                    rate = (recent[-1][1] - recent[0][1]) / max(0.5, heard - recent[0][0])
                    progress.show(f"{state_name(job)}: {_counts(job)}; {rate:,.0f} pages/s")
            except Unavailable as error:
                if time.monotonic() > heard + _RECONNECT_SECONDS:
                    raise
                progress.show(f"waiting: {error}")
                time.sleep(0.5)
            except KeyboardInterrupt:
                progress.close()
                note(_after_interrupt(session, job, is_own))
                raise
    session.finish_chores(job.id)
    return job


def _note_wait(session: Session, job: Job) -> None:
    for other in session.client.jobs(job.collection) if job.state == Job.QUEUED else ():
        if other.state == Job.RUNNING and other.id != job.id:
            note(
                f"It waits for job {other.id}, which is crawling the same collection. "
                f"`trawline cancel {other.id}` ends that one."
            )


def _after_interrupt(session: Session, job: Job, is_own: bool) -> str:
    """Pausing keeps a crawl that was stopped from starting again with the folder's next one."""
    if is_own and session.is_embedded:
        with suppress(WrongState):
            session.client.pause(job.id)
            return f"Paused. To carry on, run the same command or `trawline resume {job.id}`."
    return f"The job has not ended. `trawline status {job.id} --watch` follows it."


def _counts(job: Job) -> str:
    names = ("indexed", "unchanged", "skipped", "failed", "pending")
    counts = {name: getattr(job.counts, name) for name in names}
    return ", ".join(f"{n:,} {name}" for name, n in counts.items() if n or name == "indexed")


def print_job(job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job)
        return
    took = f" in {job.end_time - job.start_time:,.1f} s" if job.end_time and job.start_time else ""
    say(f"Job {job.id} ({job.collection}): {state_name(job)}{took}")
    say(f"{plural(job.counts.discovered, 'URL')}: {_counts(job)}")
    for counted in job.reasons:
        outcome, meaning = OUTCOME_NAMES[counted.outcome], REASONS[counted.reason].meaning
        say(f"  {counted.count:>7,} {outcome}: {meaning} [{counted.reason}]")
    for line in _remarks(job):
        say(line)
    if steps := _next_steps(job):
        say("Next:")
        width = max(len(command) for command, _ in steps)
        for command, about in steps:
            say(f"  trawline {command:<{width}}  # {about}")


def _remarks(job: Job) -> list[str]:
    changes, lines = job.changes, []
    if job.counts.unchanged or changes.changed or changes.removed:
        lines.append(
            f"{changes.added:,} added, {changes.changed:,} changed, {changes.removed:,} removed"
        )
    if job.error:
        lines.append(job.error[0].upper() + job.error[1:])
    for reason in (REASONS[counted.reason] for counted in job.reasons):
        if reason in LIMITS:
            name = reason.replace("host_", "per-host_").replace("_", " ")
            lines.append(f"The {name} cut this crawl short: {reason.remedy}.")
        elif job.error and reason.remedy:
            lines.append(f"To fix it, {reason.remedy}.")
    if job.unrecorded_links:
        lines.append(
            f"About {job.unrecorded_links:,} more links past the limits have no ledger row."
        )
    if changes.held_back:
        gone = plural(changes.held_back, "page")
        lines.append(f"The site says that {gone} of the collection are gone. None was removed yet.")
    return lines


def _next_steps(job: Job) -> list[tuple[str, str]]:
    collection, counts = shlex.quote(job.collection), job.counts
    steps = [
        (job.state == Job.PAUSED, f"resume {job.id}", "carry on"),
        (job.state in (Job.QUEUED, Job.RUNNING), f"status {job.id} --watch", "follow it"),
        (job.changes.held_back, f"confirm {job.id}", "remove the pages that are gone"),
        (counts.indexed + counts.unchanged, f"search WORDS --collection {collection}", "search"),
        (counts.failed, f"urls {job.id} --outcome failed", "what failed, and what links to it"),
        (counts.failed and job.end_time, f"retry {job.id}", "try those again"),
        (counts.skipped, f"urls {job.id} --outcome skipped", "what was skipped"),
    ]
    return [(command, about) for applies, command, about in steps if applies]
