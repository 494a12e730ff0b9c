"""How much of two texts is the same, in a time that hardly grows with their length."""

_SAMPLES = 32
_SAMPLE_BYTES = 20
# A sample is first looked for from this far before where the last one suggests.
_SLACK = 100


def are_alike(one: bytes, other: bytes, share: float) -> bool:
    """Whether about this share of each is in the other."""
    if one == other:
        return True
    if min(len(one), len(other)) < share * max(len(one), len(other)):
        return False
    return _is_mostly_in(one, other, share) and _is_mostly_in(other, one, share)


def _is_mostly_in(text: bytes, other: bytes, share: float) -> bool:
    last = max(len(text) - _SAMPLE_BYTES, 0)
    misses_left, shift = _SAMPLES * (1 - share), 0
    for number in range(_SAMPLES):
        start = last * number // (_SAMPLES - 1)
        sample = text[start : start + _SAMPLE_BYTES]
        if (found := other.find(sample, max(start + shift - _SLACK, 0))) >= 0:
            shift = min(found - start, shift + _SLACK)
        elif sample not in other:
            misses_left -= 1
            if misses_left < 0:
                return False
    return True
