"""Times in words."""

import time


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(0, seconds):.{1 if seconds < 10 else 0}f} s"


def ago(moment: float) -> str:
    """Relative, because the browser's time zone may not be the server's."""
    seconds = time.time() - moment
    return "just now" if seconds < 10 else f"{duration(seconds)} ago"


def due(moment: float) -> str:
    seconds = moment - time.time()
    return f"in {duration(seconds)}" if seconds > 1 else "now"
