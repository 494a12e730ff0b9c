"""What a page's own text is compared by. Readers work this out, as they have the text."""

from typing import NamedTuple
from zlib import crc32

from trawline.page.model import own_part
from trawline.page.readers.reading import Reading
from trawline.v1.pipeline_pb2 import Link
from trawline_parser.endless.addresses import is_open_ended, longer_forms
from trawline_parser.endless.dates import is_beyond_archives, without_dates

_SPACES = b" \t\r\n"


class Checksums(NamedTuple):
    """Of the text without its dates."""

    words: int
    with_numbers: int
    has_dates: bool


def text_checksums(link: Link, reading: Reading) -> Checksums | None:
    """None for a page that no endless space can have."""
    url, links = link.url, reading.links
    if not (link.is_trial or is_open_ended(url) or any(longer_forms(url, links))):
        return None
    own = own_part(reading.text, reading.frame, 0, len(reading.text))
    text, years = without_dates(f"{reading.title}\n{own}", [url, *links])
    packed = text.encode(errors="replace").translate(None, _SPACES)
    words = crc32(packed.translate(None, b"0123456789-"))
    # A calendar may print its offset, which is new on each page.
    return Checksums(words, words if is_beyond_archives(url, years) else crc32(packed), bool(years))
