"""What the crawl benchmark crawls."""

import gzip
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.sites import Sites, serve_folders, serve_generated
from bench.tools import BenchError, scratch

DOCUMENTATION = {
    "python3.11-doc": Path("/usr/share/doc/python3.11/html"),
    "postgresql-doc-15": Path("/usr/share/doc/postgresql-doc-15/html"),
    "openjdk-17-doc": Path("/usr/share/doc/openjdk-17-doc/api"),
    "debian-handbook": Path("/usr/share/doc/debian-handbook/html"),
}

# The contest is over HTML, so no contestant requests the other files that the sites link to.
SKIPPED_SUFFIXES = (".txt", ".md", ".pdf", ".py", ".svg", ".png", ".gz")


@dataclass(frozen=True)
class Workload:
    sites: Sites
    sizes: list[int]  # Roughly how many pages each seed leads to.
    concurrency: int  # Requests in flight over all hosts, for peers that need to be told.


def documentation_folders() -> list[Path]:
    if missing := [package for package, folder in DOCUMENTATION.items() if not folder.is_dir()]:
        raise BenchError(
            f"The documentation sites are missing. Run: apt-get install {' '.join(missing)}\n"
            "(Slim images drop /usr/share/doc: see path-exclude in /etc/dpkg/dpkg.cfg.d.)"
        )
    return list(DOCUMENTATION.values())


@contextmanager
def docs() -> Iterator[Workload]:
    folders = documentation_folders()
    with serve_folders(folders) as sites:
        yield _documentation(sites, folders)


@contextmanager
def tls() -> Iterator[Workload]:
    folders = documentation_folders()
    with scratch() as home:
        # Compressed beforehand, since a real server does not do that on the crawler's cores.
        mirrors = [
            shutil.copytree(
                folder,
                home / str(number),
                copy_function=_mirror,
                ignore=shutil.ignore_patterns("*.gz"),
            )
            for number, folder in enumerate(folders)
        ]
        with serve_folders(mirrors, tls=True) as sites:
            yield _documentation(sites, folders)


@contextmanager
def broad() -> Iterator[Workload]:
    with serve_generated(hosts=2000, pages_per_host=5, latency_ms=100, page_bytes=150_000) as sites:
        yield Workload(sites, [5] * len(sites.seeds), concurrency=256)


def _documentation(sites: Sites, folders: list[Path]) -> Workload:
    sizes = [len(list(folder.rglob("*.html"))) for folder in folders]
    return Workload(sites, sizes, concurrency=16 * len(folders))


def _mirror(source: str, target: str) -> None:
    Path(target).symlink_to(source)
    if source.endswith(".html"):
        Path(f"{target}.gz").write_bytes(gzip.compress(Path(source).read_bytes(), 4))


WORKLOADS: dict[str, Callable[[], AbstractContextManager[Workload]]] = {
    "docs": docs,
    "tls": tls,
    "broad": broad,
}
