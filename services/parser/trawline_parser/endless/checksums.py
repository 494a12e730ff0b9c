"""What a page's own content is compared by. Readers work this out, as they have the text."""

import re
from typing import NamedTuple
from zlib import crc32

from trawline.page.model import own_part
from trawline.page.readers.reading import Reading
from trawline.v1.pipeline_pb2 import Link
from trawline_parser.endless.addresses import is_open_ended, longer_forms, words_in, words_of
from trawline_parser.endless.calendars import lasting_text
from trawline_parser.endless.dates import is_beyond_archives
from trawline_parser.endless.items import checksums_on_host

_SPACES = b" \t\r\n"
_SENTENCE = re.compile(r"[^\n.!?。]{8,}")
_SENTENCES_KEPT, _SAMPLED_CHARACTERS = 8, 2000


class Checksums(NamedTuple):
    """Of the text without its dates. They differ between hosts."""

    words: int
    # With its numbers, and the addresses of its pictures.
    with_numbers: int
    has_dates: bool
    # Of some sentences, for a page with several parameters.
    sentences: list[int]


def text_checksums(link: Link, reading: Reading) -> Checksums | None:
    """None for a page that no endless space can have."""
    url, links = link.url, reading.links
    if not (link.is_trial or is_open_ended(url) or any(longer_forms(url, links))):
        return None
    content = own_part(reading.text, reading.frame, 0, len(reading.text))
    text, years = lasting_text(f"{reading.title}\n{content}", url, links)
    # A query may only keep a picture out of caches.
    media = [address.partition("?")[0] for address in reading.media] if years else reading.media
    packed = text.encode(errors="replace").translate(None, _SPACES)
    words = crc32(packed.translate(None, b"0123456789-"))
    with_numbers = crc32(" ".join(["", *media]).encode(errors="replace"), crc32(packed))
    if years and is_beyond_archives(url, years):  # A calendar may print its offset on each page.
        with_numbers = words
    sentences = [f"sentence:{each}" for each in _sentences(url, text)] if "&" in url else []
    own = checksums_on_host(url, [f"words:{words}", f"all:{with_numbers}", *sentences])
    return Checksums(own[0], own[1], bool(years), own[2:])


def _sentences(url: str, text: str) -> list[int]:
    """From the middle of the text, and without the URL's words, which a list of filters repeats."""
    start = max(0, (len(text) - _SAMPLED_CHARACTERS) // 2)
    own = {word.lower() for word in words_of(url)}
    sentences = (
        " ".join(word for word in words_in(sentence) if word not in own)
        for sentence in _SENTENCE.findall(text[start : start + _SAMPLED_CHARACTERS].lower())
    )
    checksums = {crc32(each.encode()) for each in sentences if each}
    return sorted(checksums)[:_SENTENCES_KEPT]
