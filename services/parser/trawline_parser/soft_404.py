"""Recognises an error page that is served with status 200."""

import re

from trawline.crawl.urls import target_of
from trawline.v1.pipeline_pb2 import Link

_LONGEST_TEXT = 600
_CODE = re.compile(r"(?<![\w.,#-])404(?![\w]|[.,]\d)")
_LEADING_CODE = re.compile(r"\W*(?:\w+\W+)?404\b|.*\bnot found\W+404\b", re.IGNORECASE)
_ERROR_WORDS = re.compile(r"not[\W_]?found|\berror\b", re.IGNORECASE)
_NOT_FOUND = re.compile(
    r"(?:^|[|·–—-])\W*(?:page |file )?not found\W*?(?:$|[|·–—-])", re.IGNORECASE
)


def is_titled_not_found(link: Link, title: str) -> bool:
    """Enough to report a link, though not to take a page out of a collection."""
    return bool(_NOT_FOUND.search(title)) and not _asks_for_error(link)


def _asks_for_error(link: Link) -> bool:
    asked_for = target_of(link.chain[0] if link.chain else link.url)
    return "404" in asked_for or bool(_ERROR_WORDS.search(asked_for))


def names_404(title: str) -> bool:
    return "404" in title and bool(_CODE.search(title))


def is_soft_404(link: Link, title: str, own_text: str) -> bool:
    """A page that was asked for by such a name is about the error, and is no error itself."""
    asked_for = target_of(link.chain[0] if link.chain else link.url)
    if len(own_text) > _LONGEST_TEXT or _asks_for_error(link):
        return False
    if link.chain and target_of(link.url).rstrip("/") != asked_for.rstrip("/"):
        return True
    return bool(_LEADING_CODE.match(title) and _ERROR_WORDS.search(title))
