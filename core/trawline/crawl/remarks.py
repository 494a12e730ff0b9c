"""What to tell a person about a job beyond its counts, for the command line and the dashboard."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Literal, NamedTuple

from trawline.crawl.reasons import LIMITS, REASONS, Reason
from trawline.rpc.json_format import enum_name
from trawline.v1.crawl_pb2 import CrawlOptions, Job
from trawline.wording import plural, sentence


class Remark(NamedTuple):
    tone: Literal["neutral", "warn", "bad"]
    # Whole sentences.
    text: str
    # The remedy of each would change it.
    reasons: tuple[Reason, ...] = ()

    def in_words(self, remedy: Callable[[Reason], str] = attrgetter("remedy")) -> str:
        """By default, the remedies are in the command line's terms."""
        remedies = "; or ".join(dict.fromkeys(filter(None, map(remedy, self.reasons))))
        return self.text + (remedies and f" To change that, {remedies}.")


def state_name(job: Job) -> str:
    """A job that fell short is not called finished, which would read as a success."""
    if job.superseded_by and job.state == Job.FINISHED:
        return "superseded"
    is_short = job.state == Job.FINISHED and job.verdict == Job.INCOMPLETE
    return "incomplete" if is_short else enum_name(Job.State, job.state)


def remarks(job: Job) -> Iterator[Remark]:
    if job.waiting:
        yield Remark("warn", _finished(f"Waiting: {job.waiting}"))
    if job.error:
        reasons = tuple(REASONS[counted.reason] for counted in job.reasons)
        yield Remark("bad", _finished(job.error), reasons)
    for problem in job.problems:
        yield Remark("warn", _finished(problem))
    yield from _limits(job)
    yield from _changes(job)


def _limits(job: Job) -> Iterator[Remark]:
    for reason in (REASONS[counted.reason] for counted in job.reasons):
        if reason in LIMITS:
            yield Remark("warn", f"Some links were {reason.meaning}.", (reason,))
        elif reason == Reason.NEEDS_JAVASCRIPT and job.options.render == CrawlOptions.AUTO:
            yield Remark("warn", f"Some pages were {reason.meaning}.", (reason,))
    if job.unrecorded_links:
        links = plural(job.unrecorded_links, "more link")
        yield Remark("neutral", f"The ledger has no row for about {links} past the limits.")


def _changes(job: Job) -> Iterator[Remark]:
    changes = job.changes
    if job.superseded_by:
        since = f"Job {job.superseded_by} has crawled these pages since"
        yield Remark("neutral", f"{since}, so what this one held back no longer waits for you.")
    if changes.held_back and job.verdict != Job.INCOMPLETE:  # Otherwise it is a problem above.
        pages = plural(changes.held_back, "stored page")
        yield Remark("warn", f"Held back: {pages} will be replaced or removed only if you confirm.")
    if job.end_time and (job.counts.unchanged or changes.changed or changes.removed):
        counts = changes.added, changes.changed, changes.removed
        yield Remark("neutral", "{:,} added, {:,} changed, {:,} removed.".format(*counts))


def _finished(text: str) -> str:
    return f"{sentence(text).removesuffix('.')}."
