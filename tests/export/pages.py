"""Pages to export."""

import random

from trawline.errors import Unavailable
from trawline.export import export
from trawline.v1.api_pb2 import Page

FILE_FORMATS = ["jsonl", "csv", "parquet", "warc", "sitemap-xml", "sitemap-html"]
FORMATS = [*FILE_FORMATS, "markdown"]


def page(url="https://example.com/docs/intro.html", **values):
    defaults = {
        "collection": "docs",
        "title": "Café",
        "text": "Hello\nworld",
        "markdown": "# Hello",
        "media_type": "text/html",
        "fetch_time": 1_800_000_000.5,
        "change_time": 1_700_000_000,
        "body": b"<p>Hello",
    }
    return Page(url=url, **defaults | values)


def removed(url):
    return Page(url=url, removed=True, change_time=1_700_000_000)


def many_pages(count, size):
    rng = random.Random(1)
    for number in range(count):
        text = rng.randbytes(size // 2).hex()
        url = f"https://example.com/{number}"
        yield page(url, text=text, markdown=text, body=text.encode(), links=[url + text])


def failing_after(count, size=100):
    yield from many_pages(count, size)
    raise Unavailable("the index is down")


def write(pages, format, to):
    return export(lambda parts: iter(pages), format, str(to))
