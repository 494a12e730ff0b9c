"""What `trawline try` shows of a page's structured data and fields."""

import json

from trawline.v1.api_pb2 import Page
from trawline_cli.output import say

_TITLES = {"json_ld": "JSON-LD", "microdata": "Microdata", "open_graph": "Open Graph"}


def print_extracted(page: Page) -> None:
    from trawline.page.fields.misfits import in_words  # Slow to import.

    for name, value in json.loads(page.structured_data_json or "{}").items():
        if value:
            _print_part(_TITLES.get(name, name), value)
    if not page.structured_data_json:
        say("\n== Structured data\nLeft out, since processors are set.")
    _print_part("Fields", json.loads(page.fields_json or "{}"))
    if page.field_errors:
        say("\n".join(["\n== Values that do not fit", *map(in_words, page.field_errors)]))


def _print_part(title: str, value: object) -> None:
    say(f"\n== {title}\n{json.dumps(value, indent=2, ensure_ascii=False)}")
