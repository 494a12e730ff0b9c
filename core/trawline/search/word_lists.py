"""The one pass over a page's words in Python. The engines and the vocabulary use its result."""

import re
from collections.abc import Sequence

from trawline.search.analysis import fold, spaced_terms, terms_of, within_limits
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import WordLists

# In C++ and C#, the signs are what the word is about. A pattern that starts with one is quick.
_SIGNS = {sign: re.compile(rf"\{sign}(?<=\w.)[+#]?(?![^\W\d]|[+#])") for sign in "+#"}


def list_words(content: Content) -> WordLists:
    text, frame = content.text, content.frame[:]
    own_text = _between([0, *frame, len(text)], text)
    title, own = spaced_terms(content.title, keep_case=True), spaced_terms(own_text, keep_case=True)
    signed = _signed_words(f"{content.title} {own_text}")
    words = set(own.encode().split())  # Bytes split and hash sooner.
    listed = b" ".join(words)
    others = set(f"{title} {signed}".encode().split()) - words
    return WordLists(
        own=b" ".join([listed, *others]),
        characters=len(title) + len(own) + len(signed) + 2,
        frame_only=_missing_from(listed, _between(frame, text)) if frame else "",
        signed=signed,
    )


def _missing_from(own: bytes, frame: str) -> str:
    """Listing these is cheaper than indexing the own content a second time."""
    words = set(spaced_terms(frame).encode().split())
    words.difference_update(fold(own.decode()).encode().split())
    return within_limits(b" ".join(words).decode())


def _between(edges: Sequence[int], text: str) -> str:
    return " ".join([text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=False)])


def _signed_words(text: str) -> str:
    matches = (m for sign, signs in _SIGNS.items() if sign in text for m in signs.finditer(text))
    before = ((terms_of(text[max(m.start() - 32, 0) : m.start()]), m[0]) for m in matches)
    return " ".join(terms[-1] + signs for terms, signs in before if terms)
