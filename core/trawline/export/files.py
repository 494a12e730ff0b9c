"""Output that appears whole or not at all."""

import gzip
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO, cast

from trawline.errors import InvalidInput
from trawline.export.archive import Archive, zip_archive
from trawline.export.places import STANDARD_OUTPUT, Remote, Stream, explained, locate, shown

# S3 takes 10,000 parts, so an object can reach 156 GiB.
_UPLOAD_PART_BYTES = 16 << 20


@contextmanager
def output_file(to: str, *, gzip_by_name: bool = True) -> Iterator[BinaryIO]:
    """A stream whose content replaces `to` when the block ends without an error."""
    with explained(to), _open(to) as stream:
        if gzip_by_name and to.endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as compressed:
                yield cast(BinaryIO, compressed)
        else:
            yield stream


@contextmanager
def _open(to: str) -> Iterator[BinaryIO]:
    if isinstance(to, Stream):
        yield to.file
        return
    if to == STANDARD_OUTPUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    place = locate(to)
    if to.endswith("/") or (isinstance(place, Path) and place.is_dir()):
        raise InvalidInput(f"{shown(to)} is a folder; this format needs a file name")
    with _local_file(place) if isinstance(place, Path) else _upload(place) as stream:
        yield stream


@contextmanager
def _local_file(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():
        # A pipe or a device is to be written to, not replaced.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(_aside_name())
    try:
        with aside.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, aside)
            yield stream
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


@contextmanager
def _upload(place: Remote) -> Iterator[BinaryIO]:
    stream = place.store.open(place.path, "wb", block_size=_UPLOAD_PART_BYTES, autocommit=False)
    try:
        yield stream
        stream.close()
        stream.commit()
    except BaseException:
        # Closed first, or the garbage collector would start the upload again.
        for step in (stream.close, stream.discard):
            with suppress(Exception):
                step()
        raise


def _aside_name() -> str:
    return f".trawline-{secrets.token_hex(6)}.part"


class Folder:
    """Changes to a folder, kept on disk until all of them are known."""

    def __init__(self, aside: Path, names: IO[str]) -> None:
        self._aside = self._last_folder = aside
        self._names = names

    def write(self, name: str, content: bytes) -> None:
        path = self._aside / name
        if path.parent != self._last_folder:
            self._last_folder = path.parent
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        print(f"+{name}", file=self._names)

    def remove(self, name: str) -> None:
        print(f"-{name}", file=self._names)

    def changes(self) -> Iterator[tuple[str, Path | None]]:
        """Each name with its new file, or None if it is to go."""
        self._names.seek(0)
        for line in self._names:
            name = line[1:-1]
            if line.startswith("-"):
                yield name, None
            elif (self._aside / name).exists():  # A name that came twice has been moved already.
                yield name, self._aside / name


@contextmanager
def output_folder(to: str) -> Iterator[Folder | Archive]:
    """Applies the changes when the block ends without an error. Other files are left alone."""
    if isinstance(to, Stream):
        with zip_archive(to.file) as archive:
            yield archive
        return
    if to == STANDARD_OUTPUT:
        raise InvalidInput("this format is a folder of files; give a path or a URL instead of -")
    with explained(to), tempfile.TemporaryFile("w+", encoding="utf-8") as names:
        place = locate(to)
        stage = _local_folder(place, names) if isinstance(place, Path) else _mirror(place, names)
        with stage as folder:
            yield folder


@contextmanager
def _local_folder(root: Path, names: IO[str]) -> Iterator[Folder]:
    root = root.resolve()
    if root.exists() and not root.is_dir():
        raise NotADirectoryError("it is a file, and this format needs a folder")
    # Inside an existing folder, because it may be a mount point or the only writable place.
    aside = (root if root.exists() else root.parent) / _aside_name()
    aside.mkdir(parents=True)
    try:
        yield (folder := Folder(aside, names))
        if not root.exists():
            aside.rename(root)
            return
        for name, staged in folder.changes():
            if staged:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                staged.replace(root / name)
            else:
                _remove(root, Path(name))
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _remove(root: Path, name: Path) -> None:
    (root / name).unlink(missing_ok=True)
    with suppress(OSError):  # Stops at the first folder that is not empty.
        for parent in name.parents[:-1]:
            (root / parent).rmdir()


@contextmanager
def _mirror(place: Remote, names: IO[str]) -> Iterator[Folder]:
    store = place.store
    with tempfile.TemporaryDirectory() as aside:
        yield (folder := Folder(Path(aside), names))
        for name, staged in folder.changes():
            path = f"{place.path.rstrip('/')}/{name}"
            if staged is None:
                with suppress(FileNotFoundError):
                    store.rm_file(path)
                continue
            # Object stores have no folders, and there `makedirs` would create a mistyped bucket.
            if not store.async_impl:
                store.makedirs(path.rpartition("/")[0], exist_ok=True)
            store.pipe_file(path, staged.read_bytes())
