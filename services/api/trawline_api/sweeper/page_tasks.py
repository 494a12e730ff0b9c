"""The tasks that change a collection's pages outside any job."""

from functools import partial
from itertools import chain

from trawline.crawl.globs import Globs
from trawline.crawl.writes import wait_for_indexer
from trawline.runtime.batches import batched
from trawline.storage.ended_jobs import chain_id
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import INDEXED
from trawline.v1.pipeline_pb2 import (
    Collection,
    DecisionTask,
    DeletePagesTask,
    JobRecord,
    LastSeen,
    RetriedLettersTask,
    Task,
)
from trawline_api.jobs.held import held_batches
from trawline_api.sweeper import verdict
from trawline_api.sweeper.dead_letter_retry import is_behind_another, live_relatives
from trawline_api.sweeper.finish import compact
from trawline_api.sweeper.refresh import judge, proposals
from trawline_api.sweeper.requests import matching_pages
from trawline_api.sweeper.seeding import note_edit
from trawline_api.sweeper.whole_collection import conclude_collection


def decide_held(stores: Stores, task_id: str, task: DecisionTask) -> bool:
    if stores.catalog.live_jobs.get(task.job_id):
        return False
    if (record := stores.catalog.ended_jobs.get(task.job_id)) is None:
        return True
    if not task.HasField("removed"):
        held = chain.from_iterable(held_batches(stores, record, task.match) if task.confirm else ())
        removals = sum(proposals.is_removal(seen.proposal) for seen in held)
        task.removed = record.job.changes.removed + removals
        stores.catalog.tasks.put(task_id, Task(decision=task))
    for batch in held_batches(stores, record, task.match):
        if task.confirm:
            _confirm(stores, batch)
        else:
            proposals.drop(stores, batch)
    _tidy(stores, record.collection_id)
    record.job.changes.removed = task.removed
    _bring_up_to_date(stores, record)
    return True


def _confirm(stores: Stores, batch: list[LastSeen]) -> None:
    real = {fingerprint for seen in batch for fingerprint in seen.proposal.notice}

    def forget(collection: Collection) -> None:
        collection.notices[:] = [each for each in collection.notices if each not in real]

    stores.catalog.collections.update(batch[0].collection_id, forget)
    replacing = [seen for seen in batch if not proposals.is_removal(seen.proposal)]
    proposals.correct_rows(stores, replacing, INDEXED, "")
    proposals.apply(stores, batch)


def delete_pages(stores: Stores, task: DeletePagesTask) -> bool:
    globs = Globs(task.match)
    for held in proposals.each_batch(stores, task.collection_id, step=LastSeen.HELD):
        proposals.drop(stores, [seen for seen in held if globs.first_match(seen.url)])
    stores.index.documents.refresh()
    for batch in batched(matching_pages(stores, task.collection_id, globs), 1000):
        proposals.write_pages(
            stores, [proposals.removal(d.collection_id, d.url, "", d.run) for d in batch]
        )
    _tidy(stores, task.collection_id)
    return True


def follow_retried_letters(stores: Stores, task_id: str, task: RetriedLettersTask) -> bool:
    log, catalog = stores.log, stores.catalog
    unread = any(at < end for at, end in zip(log.consumed(Topic.SLOW), task.slow_ends, strict=True))
    if unread or live_relatives(catalog, task.job_ids) or is_behind_another(catalog, task_id):
        return False
    wait_for_indexer(
        stores, {n: span.stop for n, span in enumerate(log.bounds(Topic.INDEX)) if span}
    )
    for record in catalog.ended_jobs.get_many(task.job_ids).values():
        if collection := catalog.collections.get(record.collection_id):
            stores.index.documents.refresh()
            removals = judge.hold_doubtful(stores, record, collection, task_id, set(task.urls))
            record.job.changes.removed = _noted_removals(stores, task_id, record, removals)
            judge.apply_sound(stores, record, task_id)
            _tidy(stores, collection.id)
            _bring_up_to_date(stores, record)
    return True


def _noted_removals(stores: Stores, task_id: str, record: JobRecord, removals: int) -> int:
    """The job's new total. After a crash halfway, fewer would be left to count."""
    job, total = record.job, record.job.changes.removed + removals

    def note(current: Task) -> None:
        if job.id not in current.retried_letters.removed:
            current.retried_letters.removed[job.id] = total

    noted = stores.catalog.tasks.update(task_id, note)
    return noted.retried_letters.removed[job.id] if noted else total


def _tidy(stores: Stores, collection_id: str) -> None:
    note_edit(stores, collection_id)
    stores.index.documents.refresh()
    conclude_collection(stores, collection_id)
    compact(stores, collection_id)


def _bring_up_to_date(stores: Stores, record: JobRecord) -> None:
    """The job, and the others of its chain that were holding changes back."""
    held, own_chain = judge.count_held(stores, record), chain_id(record)
    others = [
        other
        for other in stores.catalog.ended_jobs.newest(record.collection_id).values()
        if chain_id(other) == own_chain
        and other.job.changes.held_back
        and other.job.id != record.job.id
    ]
    for each in (record, *others):
        each.job.changes.held_back = held
        verdict.conclude(stores, each.job, verdict.recount(stores, each.job))
        stores.catalog.ended_jobs.update(each.job.id, partial(_replace, each))


def _replace(new: JobRecord, current: JobRecord) -> None:
    current.CopyFrom(new)
