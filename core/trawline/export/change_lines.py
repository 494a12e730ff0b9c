"""The feed of changes as JSON Lines."""

from trawline.export.chunk_lines import chunk_row
from trawline.export.json_lines import json_line
from trawline.export.rows import row_of
from trawline.rpc.json_format import enum_name
from trawline.v1.api_pb2 import Change


def change_line(change: Change) -> bytes:
    head = {"op": enum_name(Change.Op, change.op), "id": change.id, "cursor": change.cursor}
    row = chunk_row(change.chunk) if change.HasField("chunk") else row_of(change.page)
    return json_line(head | row)
