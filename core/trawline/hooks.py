"""The operator's own code: processors that clean or drop pages, and sinks that receive them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from trawline.errors import InvalidInput, one_line
from trawline.settings import split_list


@dataclass(slots=True)
class Document:
    """A page as hooks see it. A processor may change the fields from `title` on."""

    url: str
    collection: str
    media_type: str
    title: str
    description: str
    language: str
    headings: list[str]
    text: str
    # What the extraction rules gave. Values must be fit for JSON.
    fields: dict[str, Any] = field(default_factory=dict)
    # Sinks only: the page has left the collection.
    removed: bool = False


# Returns the document to keep it, or None to drop it.
Processor = Callable[[Document], Document | None]
# Gets each change at least once. If it raises, the batch is offered again.
Sink = Callable[[Sequence[Document]], object]


def load_hooks(names: str, setting: str) -> dict[str, Any]:
    """Import each `module:function`, from the working folder if it is not installed."""
    if names and "" not in sys.path:
        sys.path.append("")
    hooks = {}
    for name in split_list(names):
        try:
            hooks[name] = resolve_name(name)
        except Exception as error:
            how = "" if ":" in name else "; write module:function"
            raise InvalidInput(f"{setting}: cannot load {name}: {one_line(error)}{how}") from None
        if not callable(hooks[name]):
            raise InvalidInput(f"{setting}: {name} is not a function; write module:function")
    return hooks
