import gzip
import random
import tracemalloc
import zlib

import brotli
import pytest

from trawline_fetcher.http.codings import (
    ACCEPT_ENCODING,
    BadCoding,
    TooLarge,
    Truncated,
    decode_body,
    zstd,
)

PAGE = random.Random(1).randbytes(20_000).hex().encode() + b"<p>text</p>" * 9000
LIMIT = 1 << 20


def streamed_zstd(body):
    compressor = zstd.ZstdCompressor()
    return compressor.compress(body) + compressor.flush()


CODINGS = [
    ("gzip", gzip.compress),
    ("X-GZip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", lambda body: brotli.compress(body, quality=4)),
    ("zstd", streamed_zstd),
]
each_coding = pytest.mark.parametrize(("coding", "compress"), CODINGS)


@each_coding
def test_a_whole_stream_is_told_from_a_cut_one(coding, compress):
    raw = compress(PAGE)
    assert decode_body(raw, coding, LIMIT) == PAGE
    for cut in (1, 5, len(raw) // 2, len(raw) - 1):
        with pytest.raises(Truncated):
            decode_body(raw[:cut], coding, LIMIT)


@pytest.mark.parametrize("wbits", [15, 9, -15])
def test_both_kinds_of_deflate(wbits):
    assert decode_body(zlib.compress(PAGE, wbits=wbits), "deflate", LIMIT) == PAGE


@each_coding
@pytest.mark.parametrize("tail", [b"\n<!-- cached -->", bytes(20_000)], ids=["comment", "zeros"])
@pytest.mark.parametrize("page", [PAGE, b"short"], ids=["long", "short"])
def test_bytes_after_the_stream_are_ignored(coding, compress, tail, page):
    assert decode_body(compress(page) + tail, coding, LIMIT) == page


@pytest.mark.parametrize(("coding", "compress"), [CODINGS[0], CODINGS[-1]])
def test_every_member_is_decoded(coding, compress):
    raw = compress(PAGE) * 2 + compress(b"x") * 50_000
    assert decode_body(raw, coding, LIMIT) == PAGE * 2 + b"x" * 50_000
    with pytest.raises(TooLarge):
        decode_body(raw, coding, 2 * len(PAGE) + 10)


def test_everything_advertised_is_decoded():
    assert zstd.get_frame_info(streamed_zstd(PAGE)).decompressed_size is None
    for coding in ACCEPT_ENCODING.split(", "):
        assert decode_body(dict(CODINGS)[coding](PAGE), coding, LIMIT) == PAGE


@pytest.mark.parametrize("coding", ["compress", "gzip", "deflate", "br", "zstd"])
def test_unknown_or_corrupt_codings_are_named(coding):
    with pytest.raises(BadCoding, match=coding):
        decode_body(b"\xff" * 100, coding, LIMIT)


def test_stacked_codings_are_undone_in_reverse():
    rng = random.Random(2)
    for _ in range(40):
        raw, names = PAGE, []
        for coding, compress in rng.choices([*CODINGS, ("identity", bytes)], k=rng.randrange(5)):
            raw = compress(raw)
            names.append(coding)
        assert decode_body(raw, " , ".join(names), LIMIT) == PAGE


def test_endless_stacks_are_refused():
    with pytest.raises(BadCoding, match="limit is 5"):
        decode_body(b"x", "gzip," * 6, LIMIT)


def test_a_wrong_checksum_is_corruption():
    with pytest.raises(BadCoding):
        decode_body(gzip.compress(PAGE)[:-8] + bytes(8), "gzip", LIMIT)


def test_an_empty_body_needs_no_decoding():
    assert decode_body(b"", "gzip", LIMIT) == b""


@pytest.mark.parametrize(("coding", "compress"), [*CODINGS, ("", bytes)])
def test_the_limit_is_exact(coding, compress):
    assert decode_body(compress(PAGE), coding, len(PAGE)) == PAGE
    with pytest.raises(TooLarge, match="138,999 bytes"):
        decode_body(compress(PAGE), coding, len(PAGE) - 1)


@each_coding
def test_a_bomb_is_stopped_near_the_limit(coding, compress):
    bomb = compress(bytes(20 * LIMIT))
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge):
            decode_body(bomb, coding, LIMIT)
        assert tracemalloc.get_traced_memory()[1] < 3 * LIMIT
    finally:
        tracemalloc.stop()
