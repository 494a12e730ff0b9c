"""PDF."""

from contextlib import closing

import pypdfium2

from trawline.crawl.reasons import Reason
from trawline.page.readers.reading import Reading, clean, line


def read_pdf(body: bytes) -> Reading:
    with closing(pypdfium2.PdfDocument(body)) as pdf:
        pages = [_text_of(page) for page in pdf]
        about = pdf.get_metadata_dict()
        headings = [line(mark.get_title()) for mark in pdf.get_toc()]
    # PDFium marks a hyphen at a line's end with U+FFFE.
    text = clean("\n\n".join(pages).replace("\r\n", "\n").replace("\ufffe", "").strip())
    return Reading(
        text=text,
        title=line(about.get("Title", "")) or line(text.partition("\n")[0]),
        description=line(about.get("Subject", "")),
        headings=headings,
        skip=None if text else Reason.NO_TEXT,
    )


def _text_of(page: pypdfium2.PdfPage) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        return str(text.get_text_range())
