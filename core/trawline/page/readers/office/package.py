"""A document's zip file, opened within limits on what it unpacks to."""

import posixpath
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any, NamedTuple
from urllib.parse import unquote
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
# For sheets, which are never in memory whole.
MAX_STREAMED_BYTES = 500 << 20
_LONGEST_ELEMENT = 16 << 20
_PIECE = 64 << 10

_XML_PARTS = (".xml", ".rels", "mimetype")
_ENCRYPTED_FLAG = 1
_XML_OPTIONS = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}
_XML = etree.XMLParser(**_XML_OPTIONS)


def damaged(why: object) -> Unreadable:
    return Unreadable(f"the document is damaged: {why}")


def encrypted(how: str = "a password") -> Unreadable:
    return Unreadable(f"the document is protected by {how}", Reason.ENCRYPTED)


def over_limit(what: str) -> Unreadable:
    return Unreadable(f"the document {what}", Reason.UNPACK_LIMIT)


def beside(name: str, href: str) -> str:
    """The part that `href` names, from within the part `name`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(href))).lstrip("/")


def attribute(element: Any, name: str) -> str:
    """Whatever its namespace, which differs between formats and their editions."""
    found = (value for key, value in element.items() if key.rpartition("}")[2] == name)
    return next(found, "")


class Relation(NamedTuple):
    # The last word of its type, such as `worksheet`.
    kind: str
    # A part's name, or an address outside the file.
    target: str


class Package:
    """Raises Unreadable for a file that is damaged, encrypted or past a limit."""

    def __init__(self, body: bytes) -> None:
        self._zip = _open(body)
        self._parts = {info.filename: info for info in self._zip.infolist()}
        self._trees: dict[str, Any] = {}
        if len(self._parts) > MAX_PARTS:
            raise over_limit(f"has {len(self._parts):,} parts; the limit is {MAX_PARTS:,}")
        self._unpacked: dict[str, bytes] = {}
        self._bytes = self._streamed_bytes = self._tags = 0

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
            with self._opened(info) as file:
                # With a size, no more is inflated than was declared; a false one fails the CRC.
                self._unpacked[info.filename] = data = file.read(info.file_size)
            self._tags += data.count(b"<")
            if self._tags > MAX_TAGS:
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

    def stream(self, name: str, *tags: str) -> Iterator[Any]:
        """Each element with one of these local names, which is freed soon after its turn."""
        info = self._info(name)
        self._streamed_bytes += info.file_size
        if self._streamed_bytes > MAX_STREAMED_BYTES:
            raise over_limit(f"has sheets that unpack to more than {MAX_STREAMED_BYTES:,} bytes")
        parser = etree.XMLPullParser(tag=[f"{{*}}{tag}" for tag in tags], **_XML_OPTIONS)
        with self._opened(info) as file:
            held = 0
            while piece := file.read(_PIECE):
                parser.feed(piece)
                ended = [element for _, element in parser.read_events()]
                if (held := 0 if ended else held + len(piece)) > _LONGEST_ELEMENT:
                    raise over_limit(f"has a row of more than {_LONGEST_ELEMENT:,} bytes")
                yield from ended
                if ended:
                    root = ended.pop().getroottree().getroot()
                    ended.clear()  # An element that is still held is slow to take out.
                    _free_ended(root, tags)
            parser.close()

    def relations(self, name: str) -> dict[str, Relation]:
        """What a part of a docx, xlsx or pptx refers to, by id."""
        folder, file = posixpath.split(name)
        listing, found = posixpath.join(folder, "_rels", f"{file}.rels"), {}
        for each in self.xml(listing) if listing in self else ():
            target = each.get("Target", "")
            found[each.get("Id")] = Relation(
                each.get("Type", "").rpartition("/")[2],
                target if each.get("TargetMode") == "External" else beside(name, target),
            )
        return found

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

    @contextmanager
    def _opened(self, info: ZipInfo) -> Iterator[IO[bytes]]:
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise encrypted()
        if info.compress_type > ZIP_DEFLATED:
            raise damaged("it is compressed in a way that documents are not")
        try:
            yield self._zip.open(info)
        except etree.XMLSyntaxError as error:
            raise damaged(f"{info.filename[:100]}: {one_line(error)}") from None
        except (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise damaged(one_line(error)) from None


def _free_ended(element: Any, wanted: tuple[str, ...]) -> None:
    """Only a last child can still be open."""
    while len(element) and str(element.tag).rpartition("}")[2] not in wanted:
        del element[:-1]
        element = element[0]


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
