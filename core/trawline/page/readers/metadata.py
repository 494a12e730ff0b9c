"""What an HTML page says about itself in `meta`, `link`, JSON-LD and microdata."""

from datetime import datetime

from turbohtml import Document, Element

from trawline.crawl.urls import resolve
from trawline.page.characters import line
from trawline.page.readers.directives import robots_directives
from trawline.page.readers.reading import Reading
from trawline.page.structured_data import add_json_ld, add_microdata, things_in
from trawline.page.tags import vocabulary
from trawline.v1.page_pb2 import Metadata

_PUBLISHED = vocabulary(
    "article:published_time datepublished date dc.date dc.created dcterms.created dcterms.issued"
)
_MODIFIED = vocabulary(
    "article:modified_time og:updated_time datemodified last-modified dcterms.modified"
)
_OPEN_GRAPH = ("og:", "article:", "product:", "book:", "profile:", "music:", "video:")
_MAX_PROPERTIES = 100


def read_metadata(reading: Reading, document: Document, base: str, agent: str) -> Element | None:
    """Returns the first `meta` that asks for a refresh."""
    reading.metadata = metadata = Metadata()
    if root := document.root:
        reading.language = root.attr("lang") or root.attr("xml:lang") or ""
    if canonical := document.select_one("link[rel~=canonical i][href]:not([href=''])"):
        reading.canonical = resolve(base, canonical.attr("href") or "") or ""
    refresh = None
    for meta in document.select(
        "meta[content]:not([name=viewport], [name=generator], [name=keywords])"
    ):
        name, content = _name_of(meta), meta.attr("content")
        if content and name == "refresh":
            refresh = refresh or meta
        elif content:
            _read_meta(reading, name, content, agent)
            _read_property(metadata, (meta.attr("property") or name).strip().lower(), content)
    for script in document.select("script[type^='application/ld+json' i]"):
        _read_json_ld(metadata, script.text)
    add_microdata(metadata, document, base)
    return refresh


def iso_date(written: object) -> str:
    """The date, with its time if it has one; empty if it is not in ISO 8601."""
    try:
        moment = datetime.fromisoformat(text := str(written).strip())
    except ValueError:
        return ""
    return moment.isoformat() if ":" in text else moment.date().isoformat()


def _name_of(meta: Element) -> str:
    name = meta.attr("name") or meta.attr("http-equiv") or meta.attr("property")
    if not name and (item := meta.attr("itemprop") or "").startswith("date"):
        name = item
    return (name or "").strip().lower()


def _read_meta(reading: Reading, name: str, content: str, agent: str) -> None:
    if name in ("robots", agent):
        reading.directives |= robots_directives(content, agent)
    elif name == "description" or (name == "og:description" and not reading.description):
        reading.description = line(content)
    elif name == "content-language":
        reading.language = reading.language or content


def _read_property(metadata: Metadata, name: str, content: str) -> None:
    if name in _PUBLISHED:
        metadata.published = metadata.published or iso_date(content)
    elif name in _MODIFIED:
        metadata.modified = metadata.modified or iso_date(content)
    if name.startswith(_OPEN_GRAPH) and len(metadata.open_graph) < _MAX_PROPERTIES:
        metadata.open_graph.add(name=line(name), value=line(content))


def _read_json_ld(metadata: Metadata, source: str) -> None:
    for thing in things_in(add_json_ld(metadata, source)):
        metadata.published = metadata.published or iso_date(thing.get("datePublished"))
        metadata.modified = metadata.modified or iso_date(thing.get("dateModified"))
