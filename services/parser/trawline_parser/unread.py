"""Results that need no reading: those with no body, and pages that have not changed."""

from trawline.v1.pipeline_pb2 import Entry, Fetched, Position
from trawline_parser.outlinks import Outlinks, kept_outlinks
from trawline_parser.rows import bodiless_entry, gone_entry, unchanged_entry


def interpret_unread(
    fetched: Fetched, position: Position, rules: bytes, has_processors: bool
) -> tuple[Entry, Outlinks] | None:
    """None if the body has to be read. Processors may change at any time, so they always run."""
    if fetched.gone:
        return gone_entry(fetched, position), Outlinks()
    if fetched.outcome:
        return bodiless_entry(fetched), Outlinks(redirect=fetched.redirect)
    if fetched.not_modified and not has_processors and (kept := kept_outlinks(fetched, rules)):
        return unchanged_entry(fetched), kept
    return None
