"""Paths that no real page has. Other endless spaces are known by their pages: see `endless`."""

from collections import Counter

from trawline.crawl.urls import target_of

MAX_SEGMENTS = 30
MAX_SEGMENT_REPEATS = 3


def trap_in(url: str) -> str:
    """The rule that this URL breaks, if any. A page that prints its own path is new each time."""
    segments = [segment for segment in target_of(url).partition("?")[0].split("/") if segment]
    if len(segments) > MAX_SEGMENTS:
        return f"its path has more than {MAX_SEGMENTS} segments"
    if len(segments) - len(set(segments)) >= MAX_SEGMENT_REPEATS:
        [(segment, count)] = Counter(segments).most_common(1)
        if count > MAX_SEGMENT_REPEATS and not segment.isdigit():
            return f"its path repeats {segment!r} more than {MAX_SEGMENT_REPEATS} times"
    return ""
