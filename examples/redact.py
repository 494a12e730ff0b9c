"""A processor that hides e-mail addresses and drops drafts.

TRAWLINE_PROCESSORS=examples.redact:redact trawline crawl example.com
"""

import re

from trawline.hooks import Document

# The look back keeps the time linear on a long run of letters.
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def redact(page: Document) -> Document | None:
    if page.title.lower().startswith("draft:"):
        return None
    page.title, page.description, page.text = map(_hide, (page.title, page.description, page.text))
    page.headings = [_hide(heading) for heading in page.headings]
    return page


def _hide(text: str) -> str:
    return _ADDRESS.sub("[address]", text)
