"""What one message of the index topic makes of a document."""

import time
from collections.abc import Iterator

from trawline.crawl.conclusions import Conclusion
from trawline.crawl.documents import content_of
from trawline.page.model import own_text
from trawline.v1.pipeline_pb2 import Document, Entry, Mark


def revise(stored: Document | None, entry: Entry, revision: int) -> Document | None:
    """The next revision, or None if the message comes too late or twice."""
    if stored and stored.revision >= revision:
        return None
    if entry.HasField("mark"):
        revised = _marked(stored, entry.mark) if stored and not stored.absent else None
    elif stored and stored.position.offset > entry.document.position.offset:
        revised = None
    else:
        revised = _replaced(stored, entry.document)
    if revised:
        is_change = _standing(revised) != _standing(stored)
        revised.revision = revision
        revised.change_revision = revision if is_change else stored.change_revision if stored else 0
    return revised


def outdated_by(stored: Document | None, revised: Document, first: int) -> Iterator[Conclusion]:
    """The counts that may no longer hold after the revisions from `first` on."""
    if revised.absent and not revised.change_revision:  # It was never in the collection.
        return
    # After a crash, a repeated message cannot tell what was there before.
    if stored is None or max(stored.revision, revised.change_revision) >= first:
        yield from (Conclusion.LINKS, Conclusion.WORDS)
        return
    if stored.link_targets != revised.link_targets:
        yield Conclusion.LINKS
    if stored.content != revised.content and _own(stored) != _own(revised):
        yield Conclusion.WORDS


def _own(document: Document) -> tuple[str, str]:
    content = content_of(document)
    return content.title, own_text(content)


def _standing(document: Document | None) -> tuple[bytes, bool] | str:
    """All that a follower of the changes can see."""
    if document is None or document.absent:
        return "removed" if document and document.change_time else "unknown"
    return document.content_hash, bool(document.duplicate_of)


def _marked(stored: Document, mark: Mark) -> Document:
    document = Document()
    document.CopyFrom(stored)
    if mark.forget_last_modified:
        document.last_modified = ""
    if bool(mark.duplicate_of) != bool(stored.duplicate_of):
        document.change_time = time.time()
    document.duplicate_of = mark.duplicate_of
    return document


def _replaced(stored: Document | None, document: Document) -> Document:
    """Carries over what a page's body cannot say."""
    document.first_run = (stored and stored.first_run) or document.first_run
    if stored is None:
        return document
    document.duplicate_of = "" if document.absent else stored.duplicate_of
    if (stored.absent, stored.content_hash) == (document.absent, document.content_hash):
        document.change_time, document.changed_by_job = stored.change_time, stored.changed_by_job
    elif stored.position.offset == document.position.offset or not document.change_time:
        document.change_time = time.time()  # New rules or a new processor changed it.
    return document
