"""Four sites that use scripts, built from their real npm packages, and a check of their crawls.

Each page has a word of its own, its marker. A site is indexed whole if each marker is found on
its page and on no other.
"""

import argparse
import json
import os
import random
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from bench import report
from bench.measure import Meter
from bench.running import Running, add_deployment_option, running
from bench.sites import Sites, serve_folders
from bench.tools import SOURCES, WORK, BenchError, output

PACKAGES = (
    *("docsify@5.1.0", "esbuild@0.28.2", "jquery@3.7.1"),
    *("react@19.3.1", "react-dom@19.3.1", "react-router@8.5.5"),
    *("vue@3.5.49", "vue-router@5.7.7"),
)
HOME = WORK / "script-sites"
# Chromium has no sandbox as root.
SETTINGS = {"TRAWLINE_RENDER_UNSANDBOXED": "true"} if os.geteuid() == 0 else {}
MENU_SIZE = 100

_WORDS = ("harbour", "lantern", "tide", "keeper", "signal", "channel", "beacon", "vessel", "reef")
_HEAD = '<!doctype html><html lang="en"><meta charset="utf-8">'


class Article(NamedTuple):
    name: str
    title: str
    sections: list[dict[str, str]]


def marker(name: str) -> str:
    return f"marker{name}x"


def articles(pages: int) -> list[Article]:
    """The home page, and so many others."""
    rng = random.Random(1)
    made = []
    for name in ("home", *(f"p{number}" for number in range(pages))):
        texts = [" ".join(rng.choices(_WORDS, k=90)) for _ in range(4)]
        texts[-1] += f" {marker(name)}"
        sections = [{"heading": f"Part {n} of {name}", "text": t} for n, t in enumerate(texts, 1)]
        made.append(Article(name, f"Article {name}", sections))
    return made


def _menu(every: list[Article]) -> list[Article]:
    """Pages beyond it are reached as seeds, so that a long run's pages are of the same size."""
    return every[1 : MENU_SIZE + 1]


@cache
def _modules() -> Path:
    if not shutil.which("npm"):
        raise BenchError("Building the sites needs Node.js 20 or newer, with npm.")
    installed = HOME / "installed.txt"
    if not installed.exists() or installed.read_text() != str(PACKAGES):
        HOME.mkdir(parents=True, exist_ok=True)
        output(["npm", "install", "--prefix", HOME, "--no-package-lock", "--no-audit", *PACKAGES])
        installed.write_text(str(PACKAGES))
    return HOME / "node_modules"


def _write_docsify(folder: Path, every: list[Article]) -> None:
    for name in ("docsify.min.js", "themes/core.min.css"):
        shutil.copy(_modules() / "docsify" / "dist" / name, folder)
    (folder / "index.html").write_text(
        f'{_HEAD}<title>Manual</title><link rel="stylesheet" href="core.min.css">'
        '<div id="app"></div><script>window.$docsify = {loadSidebar: true}</script>'
        '<script src="docsify.min.js"></script>'
    )
    (folder / "_sidebar.md").write_text(
        "".join(f"- [{a.title}]({a.name}.md)\n" for a in _menu(every))
    )
    for name, title, sections in every:
        parts = "".join(f"## {part['heading']}\n\n{part['text']}\n\n" for part in sections)
        (folder / f"{'README' if name == 'home' else name}.md").write_text(f"# {title}\n\n{parts}")


def _write_application(folder: Path, every: list[Article], source: str, root: str) -> str:
    """Returns its shell."""
    esbuild, entry = _modules() / ".bin" / "esbuild", HOME / source
    shutil.copy(SOURCES / "script_apps" / source, entry)
    output(
        [esbuild, entry, "--bundle", "--minify", "--jsx=automatic", f"--outfile={folder}/app.js"]
    )
    (folder / "data").mkdir()
    menu = [{"name": article.name, "title": article.title} for article in _menu(every)]
    (folder / "data" / "menu.json").write_text(json.dumps(menu))
    for article in every:
        (folder / "data" / f"{article.name}.json").write_text(json.dumps(article._asdict()))
    shell = f'{_HEAD}<div id="{root}"></div><script src="/app.js"></script>'
    (folder / "index.html").write_text(shell)
    return shell


def _write_react(folder: Path, every: list[Article]) -> None:
    shell = _write_application(folder, every, "react.jsx", "root")
    (folder / "pages").mkdir()
    for article in every[1:]:  # As a server does that gives the shell for any path.
        (folder / "pages" / article.name).write_text(shell)


def _write_vue(folder: Path, every: list[Article]) -> None:
    _write_application(folder, every, "vue.js", "app")


def _write_static(folder: Path, every: list[Article]) -> None:
    shutil.copy(_modules() / "jquery" / "dist" / "jquery.min.js", folder)
    menu = "".join(f'<a href="/{a.name}.html">{a.title}</a> ' for a in _menu(every))
    for name, title, sections in every:
        parts = "".join(f"<h2>{part['heading']}</h2><p>{part['text']}</p>" for part in sections)
        (folder / f"{'index' if name == 'home' else name}.html").write_text(
            f'{_HEAD}<title>{title}</title><script src="/jquery.min.js"></script>'
            f"<nav>{menu}</nav><main><h1>{title}</h1>{parts}</main>"
            '<script>$(() => $("h2").on("click", (e) => $(e.target).next().toggle()))</script>'
        )


class Kind(NamedTuple):
    write: Callable[[Path, list[Article]], None]
    # A page's URL after the site's root, with {} for its name.
    address: str


KINDS = {
    "docsify": Kind(_write_docsify, "#/{}"),
    "react": Kind(_write_react, "pages/{}"),
    "vue": Kind(_write_vue, "#/pages/{}"),
    "static": Kind(_write_static, "{}.html"),
}


def build(kind: str, pages: int = 100) -> Path:
    folder = HOME / f"{kind}-{pages}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    KINDS[kind].write(folder, articles(pages))
    return folder


@contextmanager
def serve(kind: str, pages: int = 100) -> Iterator[Sites]:
    with serve_folders([build(kind, pages)], default_type="text/html") as sites:
        yield sites


def urls_of(kind: str, root: str, pages: int) -> dict[str, str]:
    """Each page's URL, by its marker."""
    names = (f"p{number}" for number in range(pages))
    return {marker("home"): root} | {marker(n): root + KINDS[kind].address.format(n) for n in names}


def seeds_of(urls: list[str]) -> list[str]:
    """The home page, and those that its menu leaves out."""
    return [urls[0], *urls[MENU_SIZE + 1 :]]


def check_whole(trawline: Running, collection: str, urls: dict[str, str]) -> None:
    pages = trawline.client.pages(collection, duplicates=True)
    found = {page.url: re.findall(r"marker\w+", page.text) for page in pages}
    if wrong := set(found) ^ set(urls.values()) or [u for m, u in urls.items() if found[u] != [m]]:
        examples = {url: found.get(url) for url in sorted(wrong)[:5]}
        raise BenchError(f"{len(wrong)} pages are missing, extra or wrong: {examples}")
    word, url = list(urls.items())[-1]
    if trawline.client.search(word, collection=collection).hits[0].url != url:
        raise BenchError(f"A search for {word} does not find {url}.")


def _memory(trawline: Running) -> int:
    """Pages that processes share are counted once, since a browser is many processes."""
    total = 0
    for process in trawline.processes():
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def measure(trawline: Running, kind: str, pages: int, defaults: bool) -> list[str]:
    """A row of the table."""
    with serve(kind, pages) as sites, Meter(trawline.roots) as meter:
        urls = urls_of(kind, sites.seeds[0], pages)
        seeds = seeds_of(list(urls.values()))
        options = {} if defaults else {"rate": "max", "connections": 4}
        started, memory = time.monotonic(), {}
        job = trawline.client.submit(*seeds, collection=kind, **options).job
        while not (job := trawline.client.status(job.id)).end_time:
            if (quarter := 4 * job.counts.indexed // (pages + 1)) and quarter not in memory:
                memory[quarter] = _memory(trawline)
            time.sleep(0.25)
        seconds, requests = time.monotonic() - started, len(sites.requests())
    check_whole(trawline, kind, urls)
    return [
        f"{len(urls) / seconds:.1f}",
        f"{1000 * meter.cpu_seconds / len(urls):.0f}",
        f"{requests / len(urls):.2f}",
        ", ".join(f"{size >> 20:,}" for size in memory.values()),
    ]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sites", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--pages", type=int, default=100, help="try 3000, to see memory")
    parser.add_argument("--defaults", action="store_true", help="not --rate max --connections 4")
    add_deployment_option(parser)


def main(arguments: argparse.Namespace) -> None:
    rows = []
    for deployment in arguments.deployment:
        with running(deployment, SETTINGS) as trawline:
            rows += [
                [kind, deployment, *measure(trawline, kind, arguments.pages, arguments.defaults)]
                for kind in arguments.sites
            ]
    costs = ("Pages a second", "CPU ms a page", "Requests a page", "MiB after each quarter")
    print(f"Every site was indexed whole, on {report.hardware()}.\n")
    print(report.table(("Site", "Deployment", *costs), rows))
