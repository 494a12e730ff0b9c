"""Code blocks and formulas, which must reach the Markdown without escapes.

Each is a placeholder while the rest is written. Its NUL characters cannot come from a parsed page.
"""

import re

from turbohtml import Element

from trawline.page.characters import clean
from trawline.page.markdown.inline import free_from_marks
from trawline.page.markdown.languages import language_of

_PLACEHOLDER = re.compile(r"\0(\d+)\0")
_CONTAINER_MARKS = re.compile(r"(?:[ >]|[-*+] |\d{1,9}[.)] )*")
_BACKTICKS = re.compile(r"`+")
_BLANK_START = re.compile(r"\A\s*\n")
_LINE_END = re.compile(r"\r\n?")
# TeX ignores a space, which keeps these from being read as a tag, a link or an entity.
_ACTIVE_IN_TEX = re.compile(r"<(?! )|\](?=[(:])|!(?=\[)|&(?=#?\w+;)")


class Verbatim:
    def __init__(self) -> None:
        # Each text with its language, which is None for a formula.
        self.pieces: list[tuple[str, str | None]] = []

    def hold_code(self, pre: Element) -> None:
        code = _BLANK_START.sub("", _LINE_END.sub("\n", clean(pre.text)).rstrip(), count=1)
        language = language_of(pre)
        if language and (label := pre.previous_sibling) and label.text == language:
            label.extract()  # The fence names it.
        free_from_marks(pre)
        pre.tag, pre.text = "p", self._hold(code, language) if code else ""

    def hold_formula(self, formula: Element) -> None:
        tex = " ".join(clean(formula.text).split())
        if tex[:1] == "$" == tex[-1:] and not formula.closest("code, kbd"):
            formula.text = self._hold(_ACTIVE_IN_TEX.sub(r"\g<0> ", tex).replace("`", "'"), None)

    def _hold(self, text: str, language: str | None) -> str:
        self.pieces.append((text, language))
        return f"\0{len(self.pieces) - 1}\0"

    def restore(self, markdown: str) -> str:
        return _PLACEHOLDER.sub(self._written, markdown) if "\0" in markdown else markdown

    def _written(self, match: re.Match[str]) -> str:
        text, language = self.pieces[int(match[1])]
        markdown, start, end = match.string, match.start(), match.end()
        line_start = markdown.rfind("\n", 0, start) + 1
        marks = _CONTAINER_MARKS.match(markdown, line_start, start)
        prefix = marks[0] if marks else ""
        is_alone = line_start + len(prefix) == start and markdown[end : end + 1] in "\n"
        if language is not None and is_alone:
            return _fenced(text, language, re.sub(r"[^>]", " ", prefix))
        if markdown.startswith("|", line_start + len(prefix)):
            text = text.replace("|", "\\|")
        return text if language is None else f" {_code_span(' '.join(text.split()))} "


def _fenced(code: str, language: str, indent: str) -> str:
    fence = _fence_for(code, 3)
    block = f"{fence}{language}\n{code}\n{fence}"
    return block.replace("\n", f"\n{indent}") if indent else block


def _code_span(code: str) -> str:
    fence, margin = _fence_for(code, 1), " " * ("`" in code)
    return f"{fence}{margin}{code}{margin}{fence}"


def _fence_for(code: str, shortest: int) -> str:
    """A run of backticks that nothing in the code can close."""
    longest = max(map(len, _BACKTICKS.findall(code)), default=0)
    return "`" * max(shortest, longest + 1)
