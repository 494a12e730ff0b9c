"""Undo Content-Encoding without letting a small body grow past a limit."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Protocol, cast

import brotli  # type: ignore[import-untyped]
from zlib_ng import zlib_ng as zlib

from trawline_fetcher.byte_search import find

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
MAX_CODINGS = 5

_ZlibError = cast(type[Exception], zlib.error)
_COMPACT_RATIO = 2
_STEP = 8 * 1024
_GZIP_MAGIC = (b"\x1f\x8b",)
_GZIP_MEMBER_START = b"\x1f\x8b\x08"
_ZSTD_MAGIC = (b"\x28\xb5\x2f\xfd", *(bytes([n]) + b"\x2a\x4d\x18" for n in range(0x50, 0x60)))
_GZIP_OR_ZLIB_HEADER = 32 + zlib.MAX_WBITS
_NO_HEADER = -zlib.MAX_WBITS


class CodingError(Exception):
    """A body could not be decoded."""


class TooLarge(CodingError):
    """The decoded body passes the limit."""


class Truncated(CodingError):
    """The compressed stream ends early."""


class BadCoding(CodingError):
    """The coding is unknown, or the body is not in it."""


def decode_body(raw: bytes, content_encoding: str, limit: int) -> bytes:
    """Decode a whole body to at most `limit` bytes, ignoring bytes after the compressed stream.

    Join repeated Content-Encoding headers with commas. A body that decodes is complete,
    whatever Content-Length said, unless it is empty or had no coding.
    """
    codings = [name.strip() for name in content_encoding.lower().split(",")]
    codings = [name for name in codings if name not in ("", "identity")]
    if len(codings) > MAX_CODINGS:
        raise BadCoding(f"{len(codings)} content codings are stacked; the limit is {MAX_CODINGS}")
    # Servers also label the empty bodies of redirects and 304s.
    for coding in reversed(codings if raw else ()):
        raw = _undo(coding, raw, limit)
    _check_size(len(raw), limit)
    return raw


def decode_start(raw: bytes, content_encoding: str, size: int) -> bytes:
    """About `size` bytes from the start of an unfinished body; fewer if they cannot be had yet."""
    try:
        match content_encoding.strip().lower():
            case "gzip" | "x-gzip" | "deflate":
                return zlib.decompressobj(_GZIP_OR_ZLIB_HEADER).decompress(raw, size)
            case "zstd":
                return zstd.ZstdDecompressor().decompress(raw, size)
            case "br":
                return bytes(brotli.Decompressor().process(raw, output_buffer_limit=size))
    except (_ZlibError, zstd.ZstdError, brotli.error):
        return b""
    return raw


def is_compact_gzip(raw: bytes, content_encoding: str, body: bytes) -> bool:
    """Whether `raw`, which gave `body`, is one gzip member that is worth storing as it is."""
    return (
        content_encoding.lower() == "gzip"
        and raw.startswith(_GZIP_MAGIC)
        and len(raw) * _COMPACT_RATIO < len(body)
        # It ends with the body's length, and no second member starts in it.
        and int.from_bytes(raw[-4:], "little") == len(body)
        and find(raw, _GZIP_MEMBER_START, 1) < 0
    )


def _undo(coding: str, raw: bytes, limit: int) -> bytes:
    if coding not in _DECODERS:
        raise BadCoding(f"unknown content coding {coding[:40]!r}")
    try:
        return _DECODERS[coding](raw, limit)
    except EOFError:
        raise Truncated(f"the {coding} stream ends early") from None
    except (_ZlibError, zstd.ZstdError, brotli.error) as error:
        raise BadCoding(f"corrupt {coding} body: {error}") from error


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"the decoded body is larger than the limit of {limit:,} bytes")


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: memoryview, /, max_length: int) -> bytes: ...


def _members(
    new_decompressor: Callable[[], _Decompressor], magic: tuple[bytes, ...], raw: bytes, limit: int
) -> bytes:
    """Decode the first stream, and each further one that starts with `magic`."""
    view, step = memoryview(raw), len(raw)
    parts: list[bytes] = []
    position = size = 0
    decompressor = new_decompressor()
    while position < len(raw):
        piece = view[position : position + step]
        if part := decompressor.decompress(piece, limit - size + 1):
            parts.append(part)
            size += len(part)
            _check_size(size, limit)
        position += len(piece) - len(decompressor.unused_data)
        if decompressor.eof:
            if not raw.startswith(magic, position):
                return b"".join(parts)
            # Each member copies the input that it leaves, so later ones are fed in small steps.
            decompressor, step = new_decompressor(), _STEP
    raise EOFError


def _inflate(raw: bytes, limit: int) -> bytes:
    try:
        return _gunzip(raw, limit)
    except _ZlibError:
        return _members(partial(zlib.decompressobj, _NO_HEADER), (), raw, limit)


def _unbrotli(raw: bytes, limit: int) -> bytes:
    # The library fails a piece that runs past the end of the stream just as it fails a corrupt
    # one. Going through that piece again a byte at a time tells the two apart.
    careful_from = len(raw)
    while True:
        decompressor, output, position = brotli.Decompressor(), bytearray(), 0
        try:
            while not decompressor.is_finished():
                if position >= len(raw):
                    raise EOFError
                step = _STEP if position < careful_from else 1
                _drain_brotli(decompressor, raw[position : position + step], output, limit)
                position += step
        except brotli.error:
            if careful_from < len(raw):
                raise
            careful_from = position
        else:
            return bytes(output)


def _drain_brotli(
    decompressor: brotli.Decompressor, piece: bytes, output: bytearray, limit: int
) -> None:
    while part := decompressor.process(piece, output_buffer_limit=_STEP):
        output += part
        _check_size(len(output), limit)
        if decompressor.is_finished():
            return
        piece = b""


_gunzip = partial(_members, partial(zlib.decompressobj, _GZIP_OR_ZLIB_HEADER), _GZIP_MAGIC)
_DECODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gunzip,
    "x-gzip": _gunzip,
    "deflate": _inflate,
    "br": _unbrotli,
    "zstd": partial(_members, zstd.ZstdDecompressor, _ZSTD_MAGIC),
}
