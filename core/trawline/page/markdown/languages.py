"""The language that a highlighter names on a `pre`, on its `code` or on a wrapper."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from turbohtml import Element

_NAMED = re.compile(
    r"""(?:^|[ ])(?:language-|lang-|highlight-(?:source-)?|brush:[ ]?|sourceCode[ ]|src-)
    ([\w+#-]{1,30})(?![^ ;])""",
    re.ASCII | re.VERBOSE,
)
_NO_LANGUAGE = {"default", "none", "text", "plain", "plaintext", "txt", "fallback"}
_TABLE_PARTS = ("td", "tr", "tbody", "table")
_WRAPPERS = 3


def language_of(pre: Element) -> str:
    for element in _holders(pre):
        stated = element.attr("data-language") or element.attr("data-lang")
        classes = f"lang-{stated}" if stated else element.attr("class") or ""
        if element.tag == "figure":  # Hexo names it bare.
            classes = classes.replace("highlight ", "lang-")
        elif element.tag == "pre" and classes.startswith("rust "):  # So does rustdoc.
            classes = f"lang-{classes}"
        if (language := _named_in(classes[:300])) is not None:
            return language
    return ""


def _holders(pre: Element) -> Iterator[Element]:
    yield from islice(pre.iter_elements("code"), 1)
    yield pre
    # A table may lie between, which held the line numbers.
    outer = (e for e in islice(pre.ancestors, 10) if isinstance(e, Element))
    yield from islice((e for e in outer if e.attr("class") and not _was_table(e)), _WRAPPERS)


def _was_table(element: Element) -> bool:
    return element.tag in _TABLE_PARTS or element.matches(".code, [class*=table]")


@lru_cache(maxsize=1024)
def _named_in(classes: str) -> str | None:
    match = _NAMED.search(classes)
    return match and ("" if match[1] in _NO_LANGUAGE else match[1].lower())
