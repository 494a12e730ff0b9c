"""PDF: a section for each page, and for each bookmark whose heading is found on its page."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import resolve
from trawline.page.characters import clean, line
from trawline.page.readers.metadata import iso_date
from trawline.page.readers.pdf_text import BrokenWords, largest_line, mended_text
from trawline.page.readers.reading import PageLink, PageLinks, Reading, SectionStart
from trawline.page.readers.unreadable import Unreadable
from trawline.v1.page_pb2 import Metadata

_PAGE_BREAK = "\n\n"
_DATE = re.compile(r"(?:D:)?(\d{8})")
# What programs write there by themselves: a file's name, or a word for a new document.
_PLACEHOLDER_TITLE = re.compile(
    r"""^Microsoft\ (Word|PowerPoint|Excel)\ -
    | \.(docx?|pptx?|xlsx?|od[tps]|rtf|pdf|dvi|tex|ps|indd|qx[dp]|cdr|pages|txt|tmp|html?)$
    | ^\W*(untitled([ -]document)?|no\ title|unknown|none|anonymous|title|document|slide|book
    |(powerpoint\ )?presentation|layout|unbenannt|sans\ titre|sin\ título|dokument)[\W\d]*$""",
    re.IGNORECASE | re.VERBOSE,
)
# A heading's level and its words.
_Bookmark = tuple[int, str]


def read(body: bytes, content_type: str) -> Reading:
    with closing(_open(body)) as pdf:
        pages = [_from_text_of(page, mended_text) for page in pdf]
        about = pdf.get_metadata_dict()
        bookmarks = list(_bookmarks(pdf))
        title = _stated_title(about) or _first_heading(pdf, pages)
    broken = BrokenWords(pages)
    pages = [broken.mend(page) for page in pages]
    text = _PAGE_BREAK.join(filter(None, pages))
    return Reading(
        text=text,
        title=title or line(text.partition("\n")[0]),
        other_spellings=list(broken.other_spellings),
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


def _open(body: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Unreadable("the document is protected by a password", Reason.ENCRYPTED) from error
        raise


def _from_text_of(page: pypdfium2.PdfPage, take: Callable[[pypdfium2.PdfTextPage], str]) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        return clean(take(text)).strip()


def _stated_title(about: dict[str, str]) -> str:
    title = line(about.get("Title", ""))
    return "" if _PLACEHOLDER_TITLE.search(title) else title


def _first_heading(pdf: pypdfium2.PdfDocument, pages: list[str]) -> str:
    first = next((index for index, text in enumerate(pages) if text), None)
    return "" if first is None else line(_from_text_of(pdf[first], largest_line))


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
