"""Pagefind, over pages that hold only their own content. Node runs its browser code."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from html import escape
from pathlib import Path
from subprocess import PIPE, Popen

from bench.search_peers.pages import HITS, Page, SiteSearch, without_stop_words
from bench.tools import WORK, BenchError, output, scratch

PACKAGE = "pagefind@1.6.0"
_SCRIPT = Path(__file__).with_name("pagefind_search.mjs")


@contextmanager
def running(pages: Sequence[Page]) -> Iterator[SiteSearch]:
    indexer = _install()
    with scratch() as home:
        for number, page in enumerate(pages):
            (home / f"{number}.html").write_text(_html(page))
        output([indexer, "--site", home])
        (home / "package.json").write_text('{"type": "module"}')
        command = ["node", str(_SCRIPT), str(home), str(HITS)]
        with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as node:
            yield partial(_search, node, pages)


def _search(node: Popen[str], pages: Sequence[Page], query: str) -> list[str]:
    assert node.stdin and node.stdout
    # It wants every word on the page, so stop words only lose hits.
    print(json.dumps(without_stop_words(query)), file=node.stdin, flush=True)
    if not (answer := node.stdout.readline()):
        raise BenchError(f"Pagefind stopped at the query {query!r}.")
    return [pages[int(Path(url).stem)].path for url in json.loads(answer)]


@cache
def _install() -> Path:
    if not (shutil.which("node") and shutil.which("npm")):
        raise BenchError("Pagefind needs Node 18 or newer, and npm, on the PATH.")
    folder = WORK / "pagefind"
    output(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", PACKAGE])
    return folder / "node_modules" / ".bin" / "pagefind"


def _html(page: Page) -> str:
    parts = [f'<html lang="en"><title data-pagefind-meta="title">{escape(page.title)}</title>']
    parts.append("<body data-pagefind-body>")
    if not any(section.level for section in page.sections):
        parts.append(f"<h1>{escape(page.title)}</h1>")
    for section in page.sections:
        if section.level and section.headings:
            parts.append(f"<h{section.level}>{escape(section.headings[-1])}</h{section.level}>")
        parts += (f"<p>{escape(line)}</p>" for line in section.text.splitlines() if line)
    return "\n".join([*parts, "</body></html>"])
