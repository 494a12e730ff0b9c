"""Where an export goes, and what to say when it cannot go there."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

from trawline.errors import InvalidInput, TrawlineError, Unavailable, one_line, quoted
from trawline.runtime.extras import install_command

STANDARD_OUTPUT = "-"
_WRONG_PLACE = (
    PermissionError,
    FileNotFoundError,
    FileExistsError,
    IsADirectoryError,
    NotADirectoryError,
)


@dataclass(frozen=True, slots=True)
class Remote:
    """A path in an fsspec file system."""

    store: Any
    path: str


class Stream(str):
    """A destination that is already open and cannot seek. Its text is the file's name."""

    file: BinaryIO

    def __new__(cls, name: str, file: BinaryIO) -> Self:
        stream = super().__new__(cls, name)
        stream.file = file
        return stream


def is_stream(to: str) -> bool:
    """Whether it takes one file, with none beside it."""
    return to == STANDARD_OUTPUT or isinstance(to, Stream)


def locate(to: str) -> Path | Remote:
    if "://" not in to:
        return Path(to).expanduser()
    from fsspec import url_to_fs  # type: ignore[import-untyped]

    try:
        # A cached store would keep old credentials and listings.
        store, path = url_to_fs(to, skip_instance_cache=True)
    except ImportError as error:
        if to.startswith(("s3://", "s3a://")):
            raise InvalidInput(
                f"exporting to S3 needs an extra: `{install_command('s3')}`"
            ) from None
        raise InvalidInput(f"cannot write {shown(to)}: {one_line(error)}") from None
    except ValueError as error:
        raise InvalidInput(f"cannot write {shown(to)}: {one_line(error)}") from None
    return Path(path) if getattr(store, "local_file", False) else Remote(store, path)


def is_terminal(to: str) -> bool:
    if to == STANDARD_OUTPUT:
        return sys.stdout.isatty()
    with suppress(OSError):
        if Path(to).is_char_device():
            with os.fdopen(os.open(to, os.O_WRONLY | os.O_NOCTTY), "wb") as device:
                return device.isatty()
    return False


def shown(to: str) -> str:
    """The destination without any login."""
    if to == STANDARD_OUTPUT:
        return "standard output"
    scheme, mark, rest = to.partition("://")
    authority, slash, path = rest.partition("/")
    return quoted(scheme + mark + authority.rpartition("@")[2] + slash + path)


@contextmanager
def explained(to: str) -> Iterator[None]:
    """Turn a failure to write into an error for users."""
    try:
        yield
    except TrawlineError:
        raise
    except OSError as error:
        if isinstance(error, BrokenPipeError) and is_stream(to):
            raise
        wrong = isinstance(error, _WRONG_PLACE) or error.errno in (errno.ENAMETOOLONG, errno.EROFS)
        cause = error.strerror or one_line(error)
        raise (InvalidInput if wrong else Unavailable)(
            f"cannot write {shown(to)}: {cause}"
        ) from error
    except Exception as error:
        if "://" not in to:
            raise
        # Each store's library has exceptions of its own, with no common base.
        raise Unavailable(f"cannot write {shown(to)}: {one_line(error)}") from error
