"""JSON-LD, microdata and Open Graph: stored as the page is read, and parsed for users."""

import re
from typing import Any

import orjson
from turbohtml import Document, MicrodataItem

from trawline.v1.page_pb2 import Metadata

MAX_ITEMS = 500
# For JSON-LD, and again for microdata.
MAX_CHARACTERS = 1_000_000

_WRAPPER = re.compile(r"^[\s/*]*(?:<!--|<!\[CDATA\[)(?:\s*\*/)?|(?:/[/*]\s*)?(?:-->|\]\]>)[\s/*]*$")
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[]}])', re.DOTALL)
_SCHEMA_ORG = re.compile(r"^https?://(?:www\.)?schema\.org/")
# Sites write the time of each request into these, and a new version into each file's address.
# Each starts with a plain character, which makes the search several times quicker.
_DAY_AND_TIME = re.compile(r"-\d\d-\d\d(?:[T ][\d:.+Z-]*)?")
_QUERY = re.compile(r"\?[\w=&%.-]+")
_DEEPEST = 100
_MICRODATA = "[itemscope]"
# A long value of one of these repeats the page's text.
_WHOLE_TEXT = ("articleBody", "text", "mainContentOfPage")
_LONGEST_BODY = 5_000


def add_json_ld(metadata: Metadata, source: str) -> object:
    """Returns the block's value, or None if it is invalid or past the limits."""
    if not _has_room(metadata.json_ld, source):
        return None
    for repair in (str.strip, _repaired):
        try:
            value = orjson.loads(text := repair(source))
        except orjson.JSONDecodeError:
            continue
        if not isinstance(value, dict | list) or _is_too_deep(value, text):
            return None
        metadata.json_ld.append(text)
        return value
    return None


def _repaired(source: str) -> str:
    """Search engines forgive comment marks, raw line breaks and last commas, so sites have them."""
    text = re.sub(r"[\x00-\x1f]+", " ", _WRAPPER.sub("", source)).strip().removesuffix(";")
    return _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or "", text)


def _is_too_deep(value: object, text: str) -> bool:
    """JSON writers stop at a lesser depth than readers, and one page must not stop an export."""
    if text.count("{") + text.count("[") <= _DEEPEST:
        return False
    level = [value]
    for _ in range(_DEEPEST):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]  # type: ignore[attr-defined]
    return bool(level)


def add_microdata(metadata: Metadata, document: Document, base: str) -> None:
    if not document.select_one(_MICRODATA):
        return
    try:
        for item in document.microdata(base):
            if not item.properties:  # Themes mark their parts with a type alone.
                continue
            text = orjson.dumps(_as_json_ld(item, _DEEPEST // 2)).decode()
            if not _has_room(metadata.microdata, text):
                return
            metadata.microdata.append(text)
    except (RecursionError, ValueError):
        return  # Its items refer to one another in a circle, or nest without end.


def _as_json_ld(item: MicrodataItem | str, room: int) -> object:
    if isinstance(item, str):
        return " ".join(item.split())
    if not room:
        raise RecursionError
    types = [_SCHEMA_ORG.sub("", name) for name in (item.type or "").split()]
    thing = {"@type": _one_or_all(types)} if types else {}
    if item.id:
        thing["@id"] = item.id
    for name, values in item.properties.items():
        if name not in _WHOLE_TEXT or len(str(values[0])) <= _LONGEST_BODY:
            thing[name] = _one_or_all([_as_json_ld(value, room - 1) for value in values])
    return thing


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def _has_room(stored: Any, text: str) -> bool:
    return len(stored) < MAX_ITEMS and sum(map(len, stored), len(text)) <= MAX_CHARACTERS


def withhold(metadata: Metadata) -> None:
    """For a page that processors have had: they do not see these, so cannot have cleaned them."""
    del metadata.json_ld[:], metadata.microdata[:], metadata.open_graph[:]
    metadata.withheld = True


def lasting_part(metadata: Metadata) -> str:
    """What counts as a change when it differs, such as a price."""
    properties = (f"{each.name}={each.value}" for each in metadata.open_graph)
    # Other microdata is mostly visible text, and may lie in the frame.
    offer = next((item for item in metadata.microdata if '"offers":' in item), "")
    text = "".join([*metadata.json_ld, offer, *properties])
    return _QUERY.sub("", _DAY_AND_TIME.sub("", text))


def structured_data_json(metadata: Metadata) -> str:
    if metadata.withheld:
        return ""
    open_graph: dict[str, list[str]] = {}
    for each in metadata.open_graph:
        open_graph.setdefault(each.name, []).append(each.value)
    data = {
        "json_ld": [thing for text in metadata.json_ld for thing in things_in(orjson.loads(text))],
        "microdata": [orjson.Fragment(text) for text in metadata.microdata],
        "open_graph": {name: _one_or_all(values) for name, values in open_graph.items()},
    }
    return orjson.dumps(data).decode()


def things_in(value: object) -> list[dict[str, Any]]:
    """A block's items, whether it is one item, a list of them or a `@graph`."""
    if isinstance(value, list):
        return [thing for item in value for thing in things_in(item)]
    if not isinstance(value, dict):
        return []
    if "@graph" not in value:
        return [value]
    context = {"@context": value["@context"]} if "@context" in value else {}
    own = [{k: v for k, v in value.items() if k != "@graph"}] if "@type" in value else []
    return own + [context | thing for thing in things_in(value["@graph"])]
