"""Finds the proposals of a job that look like a site's bad day, from all of them together."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from trawline.crawl.documents import content_of
from trawline.crawl.reasons import NOTHING_TO_INDEX, Reason
from trawline.crawl.urls import host_of
from trawline.storage.ports.index import Selection
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Collection, Document, LastSeen
from trawline_api.sweeper.refresh.comparison import (
    Loss,
    digest,
    loss_between,
    repeated_lines,
    say_the_same,
)
from trawline_api.sweeper.refresh.proposals import each_batch, is_removal, stored_documents
from trawline_api.sweeper.refresh.redirects import Target, targets_of
from trawline_api.sweeper.refresh.wording import as_notice, nearly_the_same, rewritten

# Pages that a site's frame is learnt from: of one host, and of all.
_SAMPLE, _WHOLE_SAMPLE = 25, 300


class Doubt(NamedTuple):
    reason: str
    detail: str
    notice: frozenset[bytes] = frozenset()


@dataclass(slots=True)
class Findings:
    """By URL. A proposal that is in none of these is sound."""

    doubted: dict[str, Doubt] = field(default_factory=dict)
    # Redirects that end in a failure, which is theirs too.
    failed: dict[str, Doubt] = field(default_factory=dict)
    # Temporary redirects, and removals of what is no longer there.
    void: set[str] = field(default_factory=set)
    # Permanent redirects to the same content, which lose nothing.
    moved: set[str] = field(default_factory=set)
    # Those that lose most of a page, doubted or not.
    losses: dict[str, Loss] = field(default_factory=dict)
    # Where doubted pages redirect to.
    targets: dict[str, Doubt] = field(default_factory=dict)
    # The `proposal_hash` of each that these findings apply to.
    covered: "array[int]" = field(default_factory=lambda: array("Q"))


def proposal_hash(seen: LastSeen) -> int:
    return int.from_bytes(digest(f"{seen.run} {seen.url}"))


def find_doubts(stores: Stores, collection: Collection, job_id: str, only: Set[str]) -> Findings:
    """What earlier jobs still hold back counts as evidence, as do the notices that they met.

    So do the job's proposals outside `only`, if it names any URLs.
    """
    findings, frames = Findings(), _frames(stores, collection.id, job_id)
    targets: dict[str, str] = {}
    for seen, old, target in _cases(stores, collection.id, job_id):
        if seen.step == LastSeen.PROPOSED and (not only or seen.url in only):
            findings.covered.append(proposal_hash(seen))
        if old is None or old.absent:
            findings.void.update([seen.url] * is_removal(seen.proposal))
        elif seen.proposal.reason in NOTHING_TO_INDEX:
            findings.doubted[seen.url] = Doubt(seen.proposal.reason, "nothing is left to index")
        elif target and (failure := failure_at(target)):
            findings.failed[seen.url] = failure
        elif not (target and target.row and target.row.reason == Reason.SOFT_404):
            _weigh(findings, seen, old, target, frames.get(host_of(seen.url), set()))
            targets |= {seen.url: target.url} if target else {}
    _compare_wording(findings, set(collection.notices))
    _doubt_notices(findings, set(collection.notices))
    findings.void -= findings.doubted.keys()
    findings.targets = {
        to: findings.doubted[url] for url, to in targets.items() if url in findings.doubted
    }
    return findings


def _cases(
    stores: Stores, collection_id: str, job_id: str
) -> Iterator[tuple[LastSeen, Document | None, Target | None]]:
    for batch in each_batch(stores, collection_id):
        batch = [s for s in batch if s.step == LastSeen.HELD or s.proposal.job_id == job_id]
        targets = targets_of(stores, batch)
        for seen, old in zip(batch, stored_documents(stores, batch), strict=True):
            yield seen, old, targets.get(seen.url)


def _frames(stores: Stores, collection_id: str, job_id: str) -> dict[str, set[str]]:
    """By host."""
    first = islice(stores.index.documents.scan(Selection(collection_id)), _SAMPLE)
    proposed = (
        d for b in each_batch(stores, collection_id, job_id) for d in stored_documents(stores, b)
    )
    samples: dict[str, dict[str, Content]] = defaultdict(dict)
    for document in islice(filter(None, chain(first, proposed)), _WHOLE_SAMPLE):
        if len(sample := samples[host_of(document.url)]) < _SAMPLE and not document.absent:
            sample[document.text_hash] = Content(text=content_of(document).text[:100_000])
    return {host: repeated_lines(sample.values()) for host, sample in samples.items()}


def failure_at(target: Target) -> Doubt | None:
    row, where = target.row, f"it redirects to {target.url}"
    if target.document and target.document.is_login_form:
        return Doubt(Reason.LOGIN_WALL, where)
    if row and row.outcome == FAILED and row.status not in (404, 410) and row.reason not in _JUDGED:
        return Doubt(row.reason, f"{where}: {row.detail}")
    return None


_JUDGED = (Reason.SOFT_404, Reason.NOTICE, Reason.COLLAPSED)


def _weigh(
    findings: Findings, seen: LastSeen, old: Document, target: Target | None, frame: set[str]
) -> None:
    url, proposal = seen.url, seen.proposal
    if target and not proposal.removes:
        findings.void.add(url)
    new = target.document if target else proposal.document
    if new and new.content and proposal.reason != Reason.SOFT_404:
        loss = loss_between(url, content_of(old), content_of(new), frame)
        if loss is None and target and target.url != url and proposal.removes:
            findings.moved.add(url)
    else:  # Nothing is known of what stands there, but many pages may lead to it.
        is_unread = target and not (target.row and target.row.outcome == FAILED)
        loss = Loss(old.content_hash, frozenset(), 0, False) if is_unread else None
    if loss is None:
        return
    if target:
        shown = frozenset() if target.is_established else loss.after
        wording = None if target.is_established else loss.wording
        loss = loss._replace(after=shown | {digest(_place(target))}, wording=wording)
    findings.losses[url] = loss
    if new and new.has_password_field and not old.has_password_field:
        findings.doubted[url] = Doubt(
            Reason.LOGIN_WALL, "a form with a password stands in its place"
        )
    elif loss.has_collapsed:
        findings.doubted[url] = Doubt(
            Reason.COLLAPSED, f"{loss.size:,} characters of its own are left"
        )


def _place(target: Target) -> str:
    """Without a page to compare, the query is taken for the way back, as in `?next=/here`."""
    return target.url if target.document else target.url.partition("?")[0]


def _compare_wording(findings: Findings, known: set[bytes]) -> None:
    """A rewrite may shorten pages or add a box to sign in. A notice may differ in a few words."""
    pages = {url: loss.wording for url, loss in findings.losses.items() if loss.wording}
    for url in rewritten(pages):
        findings.doubted.pop(url, None)
    alike = sorted(nearly_the_same(pages, known))
    notice = as_notice([pages[url] for url in alike])
    doubt = Doubt(Reason.NOTICE, "it says nearly the same as pages that were different")
    for url in alike:
        findings.doubted[url] = findings.doubted.get(url, doubt)._replace(notice=notice)


def _doubt_notices(findings: Findings, known: set[bytes]) -> None:
    groups: dict[bytes, list[str]] = defaultdict(list)
    for url, loss in findings.losses.items():
        for fingerprint in loss.after:
            groups[fingerprint].append(url)
    for fingerprint, urls in sorted(groups.items(), key=lambda group: (len(group[1]), group[0])):
        if say_the_same([findings.losses[url] for url in urls]):
            detail = f"{len(urls):,} pages that were different now say the same"
        elif fingerprint in known:
            detail = "it says what other pages said on an earlier day"
        else:
            continue
        for url in urls:
            earlier = findings.doubted.get(url, Doubt("", ""))
            notice = earlier.notice | {fingerprint}
            is_plainer = earlier.reason == Reason.LOGIN_WALL or (
                not findings.losses[url].size and earlier.reason == Reason.COLLAPSED
            )
            doubt = earlier if is_plainer else Doubt(Reason.NOTICE, detail)
            findings.doubted[url] = doubt._replace(notice=notice)
