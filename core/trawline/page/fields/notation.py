"""How a page writes numbers and dates, from its language or a rule's locale."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from babel import Locale


class DoesNotFit(Exception):
    """The message says why. It never quotes the text, which a processor may have to hide."""


class Notation(NamedTuple):
    # A language tag, such as `de-AT`; empty if none is known.
    tag: str = ""
    # The rule gave it, so a value that is written otherwise does not fit. A page's language
    # only settles what would be ambiguous, since templates often have it wrong.
    is_binding: bool = False

    @property
    def locale(self) -> "Locale | None":
        return locale_of(self.tag) if self.tag else None


@lru_cache(maxsize=256)
def locale_of(tag: str) -> "Locale | None":
    """An unknown pair of language and region, such as `en-JP`, counts as the language alone."""
    from babel import Locale, UnknownLocaleError  # Slow to import.

    parts = tag.strip().replace("-", "_").split("_")[:3]
    while parts:
        try:
            return Locale.parse("_".join(parts))
        except (ValueError, UnknownLocaleError):
            parts.pop()
    return None
