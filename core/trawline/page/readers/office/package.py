"""A document's zip file, opened within limits on what it unpacks to."""

import zlib
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from lxml import etree  # type: ignore[import-untyped]

from trawline.crawl.reasons import Reason
from trawline.errors import one_line
from trawline.page.readers.unreadable import Unreadable
from trawline.page.signatures import COMPOUND_FILE_START, ZIP_START, is_encrypted_office

MAX_PARTS = 20_000
# Pictures and other media are never unpacked, and do not count.
MAX_UNPACKED_BYTES = 100 << 20
MAX_TAGS = 2_500_000

_XML_PARTS = (".xml", ".rels", "mimetype")
_ENCRYPTED_FLAG = 1
_XML = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


def damaged(why: object) -> Unreadable:
    return Unreadable(f"the document is damaged: {why}")


def encrypted(how: str = "a password") -> Unreadable:
    return Unreadable(f"the document is protected by {how}", Reason.ENCRYPTED)


def over_limit(what: str) -> Unreadable:
    return Unreadable(f"the document {what}", Reason.UNPACK_LIMIT)


class Package:
    """Raises Unreadable for a file that is damaged, encrypted or past a limit."""

    def __init__(self, body: bytes) -> None:
        self._zip = _open(body)
        self._parts = {info.filename: info for info in self._zip.infolist()}
        self._trees: dict[str, Any] = {}
        if len(self._parts) > MAX_PARTS:
            raise over_limit(f"has {len(self._parts):,} parts; the limit is {MAX_PARTS:,}")
        self._unpacked: dict[str, bytes] = {}
        self._bytes = self.tags = 0

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def xml_names(self) -> list[str]:
        return [name for name in self._parts if name.endswith(_XML_PARTS)]

    def unpack(self, names: list[str]) -> None:
        """Their declared sizes are checked first, so that a refusal is quick."""
        new = [self._info(name) for name in dict.fromkeys(names) if name not in self._unpacked]
        self._bytes += sum(info.file_size for info in new)
        if self._bytes > MAX_UNPACKED_BYTES:
            sizes = f"{self._bytes:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}"
            raise over_limit(f"unpacks to {sizes}")
        for info in new:
            self._unpacked[info.filename] = data = self._inflate(info)
            self.tags += data.count(b"<")
            if self.tags > MAX_TAGS:
                raise over_limit(f"has more than {MAX_TAGS:,} XML tags")

    def read(self, name: str) -> bytes:
        self.unpack([name])
        return self._unpacked[name]

    def xml(self, name: str) -> Any:
        """The part's root element. Changes to it are in `repacked`."""
        if name not in self._trees:
            try:
                self._trees[name] = etree.fromstring(self.read(name), _XML)
            except etree.XMLSyntaxError as error:
                raise damaged(f"{name[:100]}: {one_line(error)}") from None
        return self._trees[name]

    def repacked(self) -> bytes:
        """A zip of the unpacked parts alone. It is the last call, and frees their memory."""
        with ZipFile(packed := BytesIO(), "w") as copy:
            for name, data in self._unpacked.items():
                root = self._trees.pop(name, None)
                copy.writestr(
                    name, data if root is None else etree.tostring(root, encoding="utf-8")
                )
        self._unpacked.clear()
        return packed.getvalue()

    def _info(self, name: str) -> ZipInfo:
        if name not in self._parts:
            raise damaged(f"it lacks {name[:100]}")
        return self._parts[name]

    def _inflate(self, info: ZipInfo) -> bytes:
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise encrypted()
        if info.compress_type > ZIP_DEFLATED:
            raise damaged("it is compressed in a way that documents are not")
        try:
            # With a size, no more is inflated than was declared, and a false one fails the CRC.
            return self._zip.open(info).read(info.file_size)
        except (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise damaged(one_line(error)) from None


def _open(body: bytes) -> ZipFile:
    if is_encrypted_office(body):
        raise encrypted()
    if body.startswith(COMPOUND_FILE_START):
        raise Unreadable("it is in the format of Office 97 to 2003, which is not read")
    if not body.startswith(ZIP_START):
        raise Unreadable("it is named as an Office document or EPUB, but is not one")
    try:
        return ZipFile(BytesIO(body))
    except (BadZipFile, ValueError, NotImplementedError):
        raise damaged("it is cut short, or its list of parts is broken") from None
