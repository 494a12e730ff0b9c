"""Applies a collection's extraction rules and the operator's processors to a page."""

from collections.abc import Mapping
from dataclasses import dataclass

import orjson

from trawline import hooks
from trawline.crawl.documents import header
from trawline.crawl.reasons import Reason
from trawline.errors import one_line
from trawline.page.markup import parse_markup
from trawline.page.media_types import PDF, TEXT
from trawline.page.readers.by_media_type import read
from trawline.page.readers.reading import Reading
from trawline.page.rules import Extractor
from trawline.v1.crawl_pb2 import FAILED, SKIPPED
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Fetched


@dataclass(frozen=True, slots=True)
class ReadingSetup:
    """How one collection's pages are read."""

    collection: str
    extractor: Extractor
    processors: Mapping[str, hooks.Processor]


class Refusal(Exception):
    """The page gives no document."""

    def __init__(self, outcome: int, reason: Reason, detail: str = "") -> None:
        self.outcome, self.reason, self.detail = outcome, reason, detail


def process(
    fetched: Fetched, body: bytes, media_type: str, reading: Reading, setup: ReadingSetup
) -> Content:
    url = fetched.link.url
    page = hooks.Document(
        *(url, setup.collection, media_type, reading.title, reading.description),
        *(reading.language, reading.headings, reading.text),
    )
    step = "the extraction rules"
    try:
        if media_type not in (PDF, TEXT) and setup.extractor.applies(url):
            # Rules see the page as it was served, and reading has changed the first tree.
            tree = parse_markup(body, media_type, header(fetched, "content-type"))
            page.fields = setup.extractor.extract(tree, url)
        for step, processor in setup.processors.items():
            if (kept := processor(page)) is None:
                raise Refusal(SKIPPED, Reason.DROPPED, f"by {step}")
            page = kept
        reading.language = str(page.language)[:35]
        return Content(
            title=page.title,
            description=page.description,
            headings=page.headings,
            text=page.text,
            rewritten=page.text != reading.text,
            fields_json=orjson.dumps(page.fields).decode() if page.fields else "",
        )
    except Refusal:
        raise
    except Exception as error:
        detail = f"{step}: {type(error).__name__}: {one_line(error)}"
        raise Refusal(FAILED, Reason.PROCESSOR_ERROR, detail) from None


def read_page(fetched: Fetched, body: bytes, media_type: str, setup: ReadingSetup) -> Reading:
    return read(fetched, body, media_type, fetched.agent)
