"""How much of two texts is the same, in a time that hardly grows with their length."""

_SAMPLES = 32
_SAMPLE_BYTES = 20
# A sample is looked for near its own place first.
_DRIFT = 1000


def are_alike(one: bytes, other: bytes, share: float) -> bool:
    """Whether about this share of each is in the other."""
    if one == other:
        return True
    if min(len(one), len(other)) < share * max(len(one), len(other)):
        return False
    return _is_mostly_in(one, other, share) and _is_mostly_in(other, one, share)


def _is_mostly_in(text: bytes, other: bytes, share: float) -> bool:
    last = max(len(text) - _SAMPLE_BYTES, 0)
    misses_left = _SAMPLES * (1 - share)
    for number in range(_SAMPLES):
        start = last * number // (_SAMPLES - 1)
        sample = text[start : start + _SAMPLE_BYTES]
        if other.find(sample, max(start - _DRIFT, 0)) < 0 and sample not in other:
            misses_left -= 1
            if misses_left < 0:
                return False
    return True
