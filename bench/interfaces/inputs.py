"""Made-up manuals and Office documents of any size, which are the same on every run."""

import random
import re
import zipfile
from collections.abc import Callable
from itertools import product
from pathlib import Path

from bench.tools import SOURCES

_SAMPLES = SOURCES.parent / "tests" / "content" / "office"
_WORDS = ["".join(letters) for letters in product("bdklmnrst", "aeiou", "lmnrst", "aeio")]
_COLUMNS = "ABCDEFGHIJ"


def write_manual(folder: Path, pages: int, sections: int) -> None:
    """From `0.html`, each page links to ten more, and one in fifty to a page that is missing."""
    folder.mkdir()
    for number in range(pages):
        chance = random.Random(number)
        below = range(10 * number + 1, min(10 * number + 11, pages))
        menu = "".join(f'<a href="{other}.html">Chapter {other}</a>' for other in below)
        menu += f'<a href="missing-{number}.html">Old</a>' * (number % 50 == 49)
        body = "".join(_section(chance, own, pages, sections) for own in range(sections))
        title = f"{_words(chance, 3)} {number}"
        (folder / f"{number}.html").write_text(
            f'<!doctype html><html lang="en"><title>{title}</title>'
            f"<nav>{menu}</nav><main><h1>{title}</h1>{body}</main>"
        )


def _words(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(_WORDS, k=count))


def _section(chance: random.Random, number: int, pages: int, sections: int) -> str:
    link = f'<a href="{chance.randrange(pages)}.html#s{chance.randrange(sections)}">see</a>'
    lines = [_words(chance, 5) for _ in range(4)]
    extra = [
        f"<ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>",
        f"<pre><code>{chr(10).join(lines)}</code></pre>",
        f"<table>{''.join(f'<tr><td>{line}</td><td>{number}</td></tr>' for line in lines)}</table>",
    ][number % 3]
    heading = f'<h2 id="s{number}">{_words(chance, 3)}</h2>'
    return f"{heading}<p>{_words(chance, 50)} {link} <em>{_words(chance, 8)}</em>.</p>{extra}"


def write_docx(path: Path, count: int) -> None:
    """Of so many paragraphs."""

    def paragraph(number: int) -> str:
        style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' * (number % 10 == 0)
        text = _words(random.Random(number), 3 if style else 40)
        return f"<w:p>{style}<w:r><w:t>{text}</w:t></w:r></w:p>"

    _fill("report.docx", path, "word/document.xml", "w:body", count, paragraph)


def write_xlsx(path: Path, count: int) -> None:
    """Of so many cells."""

    def row(number: int) -> str:
        chance, place = random.Random(number), number + 1
        name = f'<c r="A{place}" t="inlineStr"><is><t>{_words(chance, 2)}</t></is></c>'
        values = (f'<c r="{c}{place}"><v>{chance.randrange(9999)}</v></c>' for c in _COLUMNS[1:])
        return f'<row r="{place}">{name}{"".join(values)}</row>'

    _fill("fees.xlsx", path, "xl/worksheets/sheet1.xml", "sheetData", count // len(_COLUMNS), row)


def write_odp(path: Path, count: int) -> None:
    """Of so many slides."""

    def slide(number: int) -> str:
        chance = random.Random(number)
        frames = (
            f'<draw:frame presentation:class="{kind}"><draw:text-box>'
            f"<text:p>{_words(chance, words)}</text:p></draw:text-box></draw:frame>"
            for kind, words in (("title", 3), ("outline", 40))
        )
        return f'<draw:page draw:name="page{number}">{"".join(frames)}</draw:page>'

    _fill("talk.odp", path, "content.xml", "office:presentation", count, slide)


def _fill(
    sample: str, path: Path, part: str, element: str, count: int, item: Callable[[int], str]
) -> None:
    """Copy a file that a real program saved, with `count` items in one element of one part."""
    inside = re.compile(f"(?<=<{element}>).*(?=</{element}>)", re.DOTALL)
    with zipfile.ZipFile(_SAMPLES / sample) as old, zipfile.ZipFile(path, "w") as new:
        for entry in old.infolist():
            data = old.read(entry)
            if entry.filename == part:
                before, after = inside.split(data.decode())
                data = "".join([before, *map(item, range(count)), after]).encode()
            new.writestr(entry, data)
