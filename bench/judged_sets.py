"""Sites with judged queries, and how a ranking is scored on them."""

import gzip
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from html import escape
from pathlib import Path
from zlib import crc32

from bench.tools import BenchError

SETS = ("so-python", "git-tldr", "pg-index", "cranfield")
HALVES = ("tune", "held-out", "all")
# The folder of each Debian package, and the pages to leave out, which list all the others.
_PACKAGED = {
    "py": ("python3.11-doc", "python3.11/html", ("genindex*", "py-modindex*", "search.html")),
    "git": ("git-doc", "git-doc", ("index.html",)),
    "pg": ("postgresql-doc-15", "postgresql-doc-15/html", ("bookindex.html",)),
}
# By site: which pages have a name, and where in the page it is.
_NAMES = {
    "py": ("library/*", r"<title>([a-z_][\w.]*) (?:—|&#8212;)"),
    "git": ("git-*", r"<title>(git-[\w-]+)\(1\)"),
    "pg": ("sql-*", r"<title>([A-Z][A-Z ]+)</title>"),
}


@dataclass(frozen=True)
class Site:
    folder: Path
    # Under the folder, such as `library/os.html`.
    paths: list[str]


@dataclass(frozen=True)
class Judged:
    site: str
    query: str
    # The query with one mistake; empty for a name.
    typo: str
    relevant: list[str]


# Takes a site's name and a query, and gives the paths of the best ten pages.
Search = Callable[[str, str], list[str]]
Sites = Mapping[str, Site]


def load_sites(judgments: Path, work: Path) -> dict[str, Site]:
    """The Cranfield abstracts are written as pages under `work`."""
    sites = {}
    for name, (package, place, left_out) in _PACKAGED.items():
        if not (folder := Path("/usr/share/doc") / place).is_dir():
            raise BenchError(f"{folder} is missing. Run: apt-get install {package}")
        sites[name] = _site(folder, left_out)
    return sites | {"cran": _site(_write_cranfield(judgments, work / "cranfield"), ())}


def _site(folder: Path, left_out: Sequence[str]) -> Site:
    paths = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.html"))
    return Site(folder, [p for p in paths if not any(fnmatch(p, glob) for glob in left_out)])


def _write_cranfield(judgments: Path, folder: Path) -> Path:
    folder.mkdir()
    with gzip.open(judgments / "cranfield-documents.jsonl.gz", "rt") as lines:
        for row in map(json.loads, lines):
            body = f"<title>{escape(row['title'])}</title><p>{escape(row['text'])}</p>"
            (folder / row["page"]).write_text(f'<!doctype html><html lang="en">{body}</html>')
    return folder


def load_queries(judgments: Path, name: str) -> list[Judged]:
    lines = (judgments / f"{name}.jsonl").read_text().splitlines()
    return [Judged(**json.loads(line)) for line in lines]


def name_queries(sites: Sites, site: str) -> Iterator[Judged]:
    """A module's or command's name must find its own page."""
    glob, pattern = _NAMES[site]
    for path in (path for path in sites[site].paths if fnmatch(path, glob)):
        if name := re.search(pattern, (sites[site].folder / path).read_text()[:4000]):
            yield Judged(site, name[1].replace("-", " ", 1), "", [path])


def name_sets(sites: Sites) -> dict[str, list[Judged]]:
    return {site: list(name_queries(sites, site)) for site in _NAMES}


def in_half(queries: Sequence[Judged], half: str) -> list[Judged]:
    return [q for q in queries if half in ("all", HALVES[crc32(q.query.encode()) % 2])]


def ndcg(found: Sequence[str], relevant: Sequence[str]) -> float:
    """At 10, with binary gains. A page counts once."""
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    ranked = zip(gains, dict.fromkeys(found), strict=False)
    return sum(gain for gain, path in ranked if path in relevant) / sum(gains[: len(relevant)])
