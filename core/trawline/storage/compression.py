"""zstd for bodies and document text. A body that was served in gzip may be stored as it came."""

import threading

import zstandard
from zlib_ng import zlib_ng

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_HEADER = 16 + zlib_ng.MAX_WBITS


class _PerThread(threading.local):
    def __init__(self) -> None:
        # Setting up a context costs as much as a small page, and this library can reuse one.
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_local = _PerThread()


def compress(data: bytes) -> bytes:
    return _local.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    if data.startswith(_GZIP_MAGIC):
        return zlib_ng.decompressobj(_GZIP_HEADER).decompress(data)
    return _local.decompressor.decompress(data)
