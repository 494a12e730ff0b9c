"""zstd for bodies and document text."""

import sys
import threading

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class _PerThread(threading.local):
    def __init__(self) -> None:
        # Setting up a compressor costs as much as compressing a small page.
        self.compressor = zstd.ZstdCompressor(level=1)


_local = _PerThread()


def compress(data: bytes) -> bytes:
    return _local.compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes) -> bytes:
    return zstd.ZstdDecompressor().decompress(data)
