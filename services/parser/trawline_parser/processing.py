"""Applies a collection's extraction rules and the operator's processors to a page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import orjson

from trawline import hooks
from trawline.crawl.reasons import Reason
from trawline.errors import one_line
from trawline.page.fields.misfits import hide_texts_not_in, take_misfits
from trawline.page.model import content_from
from trawline.page.readers.by_media_type import read
from trawline.page.readers.reading import Reading
from trawline.page.readers.unreadable import Unreadable
from trawline.page.rewriting import with_text
from trawline.page.rules import Extractor
from trawline.page.structured_data import withhold
from trawline.v1.crawl_pb2 import FAILED, SKIPPED
from trawline.v1.page_pb2 import Content, FieldError
from trawline.v1.pipeline_pb2 import Fetched


@dataclass(frozen=True, slots=True)
class ReadingSetup:
    """How one collection's pages are read."""

    collection: str
    extractor: Extractor
    processors: Mapping[str, hooks.Processor]
    # What the extractor was made from.
    rules: bytes = b""


class Refusal(Exception):
    """The page gives no document."""

    def __init__(self, outcome: int, reason: Reason, detail: str = "") -> None:
        self.outcome, self.reason, self.detail = outcome, reason, detail


def read_page(fetched: Fetched, body: bytes, media_type: str, setup: ReadingSetup) -> Reading:
    try:
        return read(fetched, body, media_type, fetched.agent, setup.extractor)
    except Unreadable as error:
        raise Refusal(FAILED, error.reason, str(error)) from None


def process(
    fetched: Fetched, body: bytes, media_type: str, reading: Reading, setup: ReadingSetup
) -> Content:
    """Also sets the reading's language to the one that the processors leave."""
    if not setup.processors and not reading.extract_fields:
        return content_from(reading)
    page = hooks.Document(
        *(fetched.link.url, setup.collection, media_type, reading.title, reading.description),
        *(reading.language, list(reading.headings), reading.text),
    )
    step = "the extraction rules"
    try:
        page.fields = reading.extract_fields() if reading.extract_fields else {}
        errors = take_misfits(page.fields)
        for step, processor in setup.processors.items():
            if (kept := processor(page)) is None:
                raise Refusal(SKIPPED, Reason.DROPPED, f"by {step}")
            page = kept
        reading.language = str(page.language)[:35]
        content = _processed_content(reading, page) if setup.processors else content_from(reading)
        _add_fields(content, page.fields, errors, fetched.link.url, setup)
        return content
    except Refusal:
        raise
    except Exception as error:
        detail = f"{step}: {type(error).__name__}: {one_line(error)}"
        raise Refusal(FAILED, Reason.PROCESSOR_ERROR, detail) from None


def _add_fields(
    content: Content,
    fields: dict[str, object],
    errors: list[FieldError],
    url: str,
    setup: ReadingSetup,
) -> None:
    if not fields:
        return
    if not isinstance(fields, dict):
        raise TypeError("fields must be a dict")
    content.fields_json = orjson.dumps(fields).decode()
    if types := {name: kind for name, kind in setup.extractor.types(url).items() if name in fields}:
        content.field_types_json = orjson.dumps(types).decode()
    if setup.processors:
        hide_texts_not_in(content.text, errors)
    content.field_errors.extend(errors)


def _processed_content(reading: Reading, page: hooks.Document) -> Content:
    rewritten = page.text != reading.text
    kept = with_text(reading, page.text) if rewritten else reading
    content = content_from(
        replace(kept, title=page.title, description=page.description, headings=page.headings)
    )
    content.rewritten = rewritten
    withhold(content.metadata)
    return content
