"""Recognises PDF, Office documents and EPUB by their bytes."""

import re
from collections.abc import Iterable
from io import BytesIO

PDF = "application/pdf"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
ODT = "application/vnd.oasis.opendocument.text"
ODS = "application/vnd.oasis.opendocument.spreadsheet"
ODP = "application/vnd.oasis.opendocument.presentation"
EPUB = "application/epub+zip"

ZIP_START = b"PK\x03\x04"
COMPOUND_FILE_START = b"\xd0\xcf\x11\xe0"
# This much of a body is enough for `starts_like_document`.
START_BYTES = 128

_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}%PDF-")
# Office keeps an encrypted document in a compound file's stream of this name.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_FIRST_NAME_AT = 30
# Programs write a document's parts in any order, so the first may be any of these.
_FIRST_NAMES = (
    *(b"[Content_Types].xml", b"_rels/", b"docProps/", b"docMetadata/", b"customXml/", b"[trash]/"),
    *(b"word/", b"xl/", b"ppt/", b"mimetype", b"content.xml", b"styles.xml", b"meta.xml"),
    *(b"settings.xml", b"manifest.rdf", b"Configurations2/", b"Thumbnails/", b"Pictures/"),
    *(b"META-INF/container", b"META-INF/manifest.xml", b"OEBPS/", b"EPUB/", b"OPS/"),
)
_MAIN_PARTS = (
    (DOCX, re.compile(r"word/document\d*\.xml")),
    (XLSX, re.compile(r"xl/workbook\.xml")),
    (PPTX, re.compile(r"ppt/presentation\.xml")),
    (EPUB, re.compile(r"META-INF/container\.xml")),
)
_NAMED_IN_MIMETYPE = (ODT, ODS, ODP, EPUB)
_LONGEST_MIMETYPE = 100


def starts_like_document(start: bytes) -> bool:
    """Whether the rest is worth downloading. Other zips are told apart by their first entry."""
    is_package = start.startswith(ZIP_START) and start.startswith(_FIRST_NAMES, _FIRST_NAME_AT)
    return is_package or bool(_PDF_START.match(start))


def type_by_content(body: bytes) -> str | None:
    if body.startswith(ZIP_START):
        return _package_type(body)
    if is_encrypted_office(body):
        return DOCX  # Its kind is encrypted too, and any of the readers says why it is not read.
    return PDF if _PDF_START.match(body) else None


def is_encrypted_office(body: bytes) -> bool:
    return body.startswith(COMPOUND_FILE_START) and _ENCRYPTED_STREAM in body


def _package_type(body: bytes) -> str | None:
    from zipfile import ZIP_DEFLATED, ZipFile  # Slow to import.

    try:
        with ZipFile(BytesIO(body)) as package:
            names = package.namelist()
            if "mimetype" in names and package.getinfo("mimetype").compress_type <= ZIP_DEFLATED:
                named = package.open("mimetype").read(_LONGEST_MIMETYPE)
                return _named_in(named) or _by_main_part(names)
            return _by_main_part(names)
    except Exception:  # A damaged zip raises errors of many kinds.
        return _damaged_type(body)


def _named_in(text: bytes) -> str | None:
    return next((name for name in _NAMED_IN_MIMETYPE if name.encode() in text), None)


def _by_main_part(names: Iterable[str]) -> str | None:
    found = (kind for name in names for kind, part in _MAIN_PARTS if part.fullmatch(name))
    return next(found, None)


def _damaged_type(body: bytes) -> str | None:
    """Any document's reader will say that it is damaged, so which one matters little."""
    return (_named_in(body[:START_BYTES]) or DOCX) if starts_like_document(body) else None
