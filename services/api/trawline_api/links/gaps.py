"""What a link report does not cover, in sentences."""

from collections.abc import Iterator

from trawline.crawl.reasons import REASONS, Reason
from trawline.v1.crawl_pb2 import Job
from trawline.wording import plural

_NOT_REQUESTED = (
    *(Reason.DEPTH_LIMIT, Reason.PAGE_LIMIT, Reason.HOST_LIMIT, Reason.URL_TOO_LONG),
    *(Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.TRAP, Reason.ACTION, Reason.NOT_DUE),
)


def not_checked(job: Job) -> Iterator[str]:
    counts = {counted.reason: counted.count for counted in job.reasons}
    yield from _cut_short(job, counts.get(Reason.CANCELLED, 0))
    for reason in filter(counts.__contains__, _NOT_REQUESTED):
        yield f"{plural(counts[reason], 'URL')} not requested: {REASONS[reason].meaning}."
    if count := counts.get(Reason.LINK_LIMIT):
        yield f"{plural(count, 'page')} had more links than are read from one page."
    if job.HasField("check"):
        yield from _left_out(job)
    else:
        yield (
            "A crawl asks only about the pages that it follows. A link check also covers images,"
            " scripts, style sheets, fragments, nofollow links and other sites."
        )


def _cut_short(job: Job, cancelled: int) -> Iterator[str]:
    if not job.end_time:
        yield f"The job has not ended: {plural(job.counts.pending, 'URL')} still waiting."
    elif job.state == Job.CANCELLED:
        yield f"The job was cancelled with {plural(cancelled, 'URL')} still waiting."
    elif job.state == Job.FAILED:
        yield "The job failed, so the site's links were not all read."


def _left_out(job: Job) -> Iterator[str]:
    if job.options.depth > 0:
        yield f"Pages beyond depth {job.options.depth} were not read for their links."
    if job.check.skip_external:
        yield "Links to other sites were left out."
    if job.check.skip_fragments:
        yield "Fragments were left out."
    if job.check.ignore or job.options.exclude:
        yield "Links that match an ignored or excluded pattern were left out."
