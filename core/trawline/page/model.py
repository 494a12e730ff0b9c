"""What the rest of Trawline asks of a page's content."""

import hashlib

from trawline.page.readers.reading import Reading
from trawline.v1.page_pb2 import Content


def content_from(reading: Reading) -> Content:
    """What is stored of a page that no rule or processor has changed."""
    return Content(
        title=reading.title,
        description=reading.description,
        headings=reading.headings,
        text=reading.text,
    )


def own_text(content: Content) -> str:
    """The visible text without the site's frame."""
    return content.text


def content_hash(content: Content, reading: Reading) -> bytes:
    """Changes when the page's own content does, and not with its frame."""
    rest = " ".join([reading.language, reading.canonical, *reading.links])
    return hashlib.sha256(content.SerializeToString() + rest.encode()).digest()[:12]
