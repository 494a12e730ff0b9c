"""PDF: a section for each page, and for each bookmark whose heading is found on its page."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import resolve
from trawline.page.characters import clean, line
from trawline.page.readers.metadata import iso_date
from trawline.page.readers.reading import PageLink, PageLinks, Reading, SectionStart
from trawline.v1.page_pb2 import Metadata

_PAGE_BREAK = "\n\n"
_DATE = re.compile(r"(?:D:)?(\d{8})")
# A heading's level and its words.
_Bookmark = tuple[int, str]


def read(body: bytes, content_type: str) -> Reading:
    with closing(pypdfium2.PdfDocument(body)) as pdf:
        pages = [_text_of(page) for page in pdf]
        about = pdf.get_metadata_dict()
        bookmarks = list(_bookmarks(pdf))
    text = _PAGE_BREAK.join(filter(None, pages))
    return Reading(
        text=text,
        title=line(about.get("Title", "")) or line(text.partition("\n")[0]),
        description=line(about.get("Subject", "")),
        metadata=Metadata(published=_date(about, "CreationDate"), modified=_date(about, "ModDate")),
        headings=[words for _, (_, words) in bookmarks],
        sections=list(_sections(pages, bookmarks)),
        skip=None if text else Reason.NO_TEXT,
    )


def read_links(body: bytes, url: str) -> PageLinks:
    with closing(pypdfium2.PdfDocument(body)) as pdf:
        links = [
            PageLink(target, address.partition("#")[2], in_own_content=True)
            for page in pdf
            for address in _addresses(pdf, page)
            if (target := resolve(url, address))
        ]
        return PageLinks(links, [f"page={number + 1}" for number in range(len(pdf))])


def _text_of(page: pypdfium2.PdfPage) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        # PDFium marks a hyphen at a line's end with U+FFFE.
        return clean(text.get_text_range().replace("\r\n", "\n").replace("\ufffe", "")).strip()


def _date(about: dict[str, str], key: str) -> str:
    match = _DATE.match(about.get(key, ""))
    return iso_date(match[1]) if match else ""


def _bookmarks(pdf: pypdfium2.PdfDocument) -> Iterator[tuple[int | None, _Bookmark]]:
    """Each with the index of its page."""
    for mark in pdf.get_toc():
        target = mark.get_dest()
        yield target.get_index() if target else None, (mark.level + 1, line(mark.get_title()))


def _sections(
    pages: list[str], bookmarks: list[tuple[int | None, _Bookmark]]
) -> Iterator[SectionStart]:
    by_page = defaultdict(list)
    for index, bookmark in bookmarks:
        by_page[index].append(bookmark)
    offset = 0
    for index, text in enumerate(pages):
        if not text:
            continue
        anchor = f"#page={index + 1}"
        yield SectionStart(offset, offset, 0, anchor)
        for start, end, level in _find_headings(text, by_page[index]):
            yield SectionStart(offset + start, offset + end, level, anchor)
        offset += len(text) + len(_PAGE_BREAK)


def _find_headings(text: str, bookmarks: list[_Bookmark]) -> Iterator[tuple[int, int, int]]:
    end = 0
    for level, words in bookmarks:
        # On the page, a heading may have a number before it and wrap onto another line.
        pattern = r"^[\d. ]{0,12}" + r"\s+".join(map(re.escape, words.split())) + " *$"
        if words and (match := re.compile(pattern, re.MULTILINE).search(text, end)):
            end = match.end()
            yield match.start(), end, level


def _addresses(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    with closing(page):
        while raw.FPDFLink_Enumerate(page, position, link):
            action = raw.FPDFLink_GetAction(link)
            if action and (length := raw.FPDFAction_GetURIPath(pdf, action, None, 0)):
                address = ctypes.create_string_buffer(length)
                raw.FPDFAction_GetURIPath(pdf, action, address, length)
                yield address.value.decode(errors="replace")
