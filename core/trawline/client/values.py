"""Arguments that callers may write in more than one way."""

from collections.abc import Iterable


def as_list(values: Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)
