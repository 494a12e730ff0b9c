"""A folder as a zip archive, written to a stream."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_REMOVED = "removed.txt"
_READABLE_FILE = 0o100644 << 16


class Archive:
    def __init__(self, file: ZipFile) -> None:
        self._file = file
        self.removed: list[str] = []

    def write(self, name: str, content: bytes) -> None:
        entry = ZipInfo(name, time.localtime()[:6])
        entry.external_attr = _READABLE_FILE
        self._file.writestr(entry, content, ZIP_DEFLATED)

    def remove(self, name: str) -> None:
        self.removed.append(name)


@contextmanager
def zip_archive(stream: BinaryIO) -> Iterator[Archive]:
    """An archive cannot delete files, so `removed.txt` lists any that are to go."""
    with ZipFile(stream, "w") as file:
        yield (archive := Archive(file))
        if archive.removed:
            archive.write(_REMOVED, "".join(f"{name}\n" for name in archive.removed).encode())
