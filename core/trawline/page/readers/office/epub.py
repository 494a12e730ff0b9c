"""EPUB: its chapters in reading order, as one tree."""

import posixpath
from collections import Counter
from urllib.parse import unquote

from turbohtml import Document, Element

from trawline.page.readers import xhtml
from trawline.page.readers.markdown import add_anchors
from trawline.page.readers.office.conversion import as_tree, properties_in
from trawline.page.readers.office.package import Package, beside, damaged, encrypted

_ENCRYPTION = "META-INF/encryption.xml"
# These name files inside the book, which are not on the site, or would act on a web page.
_LEFT_OUT = "script, style, link, meta, base, iframe, frame, embed, source, track"
_FILE_ATTRIBUTES = ("src", "srcset", "poster", "data")

# The book's id for each of a chapter's own. The empty one is the chapter's start.
_Ids = dict[tuple[str, str], str]


def parse(body: bytes, content_type: str) -> Document:
    package = Package(body)
    root_file = package.xml("META-INF/container.xml").find(".//{*}rootfile[@full-path]")
    if root_file is None:
        raise damaged("it does not name its package file")
    names = _chapter_names(package, opf := root_file.get("full-path"))
    if _ENCRYPTION in package and _encrypted_names(package).intersection(names):
        raise encrypted("DRM")
    package.unpack(names)
    chapters = {name: chapter for name in names if (chapter := _chapter(package.read(name)))}
    ids = _make_ids_unique(chapters)
    html = "".join(_chapter_html(name, chapter, ids) for name, chapter in chapters.items())
    properties = properties_in(package.xml(opf))
    properties["dcterms.created"] = properties.pop("dcterms.modified", "")  # A book's `dc:date`.
    add_anchors(tree := as_tree(properties, html))
    return tree


def _chapter_names(package: Package, opf: str) -> list[str]:
    root = package.xml(opf)
    files = {
        item.get("id"): beside(opf, item.get("href", ""))
        for item in root.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    listed = (files.get(entry.get("idref")) for entry in root.iterfind("{*}spine/{*}itemref"))
    return list(dict.fromkeys(filter(None, listed)))


def _encrypted_names(package: Package) -> set[str]:
    """Books without DRM list their fonts here too."""
    references = package.xml(_ENCRYPTION).iter("{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}


def _chapter(source: bytes) -> Element | None:
    is_utf8 = not source.startswith((b"\xff\xfe", b"\xfe\xff"))
    return xhtml.parse(source, "charset=utf-8" if is_utf8 else "").select_one("body")


def _make_ids_unique(chapters: dict[str, Element]) -> _Ids:
    ids: _Ids = {}
    used = Counter[str]()
    for name, chapter in chapters.items():
        ids[name, ""] = posixpath.basename(name).replace(" ", "-")
        for element in chapter.select("[id]:not([id=''])"):
            own = element.attr("id") or ""
            element.attrs["id"] = ids[name, own] = f"{own}-{used[own]}" if used[own] else own
            used[own] += 1
    return ids


def _chapter_html(name: str, chapter: Element, ids: _Ids) -> str:
    for element in chapter.select(_LEFT_OUT):
        element.extract()
    for element in chapter.select(", ".join(f"[{name}]" for name in _FILE_ATTRIBUTES)):
        for attribute in _FILE_ATTRIBUTES:
            element.attrs.pop(attribute, None)
    for link in chapter.select("[href]"):
        path, _, fragment = (link.attr("href") or "").partition("#")
        if ":" not in path:
            target = beside(name, path) if path else name
            link.attrs["href"] = "#" + (ids.get((target, unquote(fragment))) or "")
    chapter.tag = "div"
    chapter.attrs["id"] = ids[name, ""]
    return chapter.html
