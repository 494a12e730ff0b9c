"""zstd for bodies and document text."""

import threading

import zstandard


class _PerThread(threading.local):
    def __init__(self) -> None:
        # Setting up a context costs as much as a small page, and this library can reuse one.
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_local = _PerThread()


def compress(data: bytes) -> bytes:
    return _local.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    return _local.decompressor.decompress(data)
