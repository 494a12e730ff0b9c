"""The changes and removals that jobs hold back: listing them, and asking for a decision."""

from collections.abc import Iterator, Sequence

from trawline.crawl.globs import Globs
from trawline.errors import InvalidInput, WrongState
from trawline.storage.ended_jobs import chain_id
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import HeldChange, ListHeldChangesRequest, ListHeldChangesResponse
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import DecisionTask, JobRecord, LastSeen, Task
from trawline_api.jobs.control import status
from trawline_api.sweeper.refresh.proposals import each_batch, is_removal
from trawline_api.sweeper.requests import wait_for_task
from trawline_api.validation import check_patterns, checked_limit

# Each record holds a body.
_AT_ONCE = 100


def list_held(stores: Stores, request: ListHeldChangesRequest) -> ListHeldChangesResponse:
    if bool(request.job_id) == bool(request.collection):
        raise InvalidInput("give either a job or a collection")
    if request.job_id:
        record = stores.catalog.job(request.job_id)
        collection_id, job_id = record.collection_id, chain_id(record)
    else:
        collection_id, job_id = stores.catalog.collection(request.collection).id, ""
    limit, table = checked_limit(request.limit, 1000, 10_000), stores.index.last_seen
    response = ListHeldChangesResponse(cursor=request.cursor)
    table.refresh()
    while (room := limit - len(response.changes)) > 0:
        found, response.cursor = table.proposals(
            collection_id, job_id, response.cursor, min(room, _AT_ONCE)
        )
        response.changes.extend(_held_change(seen) for seen in found if seen.step == LastSeen.HELD)
        if not response.cursor:
            break
    return response


def _held_change(seen: LastSeen) -> HeldChange:
    proposal = seen.proposal
    action = HeldChange.REMOVE if is_removal(proposal) else HeldChange.REPLACE
    return HeldChange(
        url=seen.url,
        action=action,
        reason=proposal.reason,
        detail=proposal.detail,
        job_id=proposal.job_id,
    )


def held_batches(
    stores: Stores, record: JobRecord, match: Sequence[str]
) -> Iterator[list[LastSeen]]:
    globs = Globs(match)
    for batch in each_batch(stores, record.collection_id, chain_id(record), LastSeen.HELD):
        if wanted := [seen for seen in batch if not globs or globs.first_match(seen.url)]:
            yield wanted


def decide(stores: Stores, job_id: str, match: Sequence[str], confirm: bool) -> Job:
    check_patterns(match)
    record = stores.catalog.job(job_id)
    for other in stores.catalog.live_jobs.all().values():
        if other.collection_id == record.collection_id and other.job.state == Job.RUNNING:
            raise WrongState(f"job {other.job.id} is crawling the collection; see what it finds")
    if not any(held_batches(stores, record, match)):
        raise WrongState(_why_nothing_is_held(stores, record, match))
    asked = DecisionTask(job_id=record.job.id, match=match, confirm=confirm)
    # A collection's decisions take turns, since each starts from the counts that the last left.
    task_id, under_way = f"decide-{record.collection_id}", None
    while under_way != asked:
        under_way = stores.catalog.tasks.create(task_id, Task(decision=asked)).decision
        under_way.ClearField("removed")
        wait_for_task(stores, task_id)
    return status(stores, job_id)


def _why_nothing_is_held(stores: Stores, record: JobRecord, match: Sequence[str]) -> str:
    job = record.job
    latest = stores.catalog.collection(job.collection).latest_job_id
    if match and any(held_batches(stores, record, ())):
        return f"no page that job {job.id} holds back matches {' or '.join(match)}"
    if job.superseded_by or (job.changes.held_back and latest != job.id):
        return f"job {latest} has crawled the collection since; see what that one found"
    return f"job {job.id} holds back no removals or changes"
