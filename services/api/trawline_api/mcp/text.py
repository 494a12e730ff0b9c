"""Text from pages as a line of a tool's result, which it can neither leave nor flood."""

from collections.abc import Iterable


def one_line(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def heading_path(title: str, headings: Iterable[str]) -> str:
    """A heading that the title starts with is left out."""
    path = [title, *(heading for heading in headings if not title.startswith(heading))]
    return " > ".join(one_line(part, 120) for part in path if part) or "Untitled"
