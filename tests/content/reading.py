"""Reads a page as the parser does, with no pipeline around it."""

import hashlib

from trawline.page.rules import Extractor, check_rules
from trawline.storage.compression import compress
from trawline.v1.api_pb2 import PageParts
from trawline.v1.pipeline_pb2 import Document, Fetched
from trawline_api.pages.parts import to_page
from trawline_parser.editions import version_of
from trawline_parser.processing import ReadingSetup, process, read_page

URL = "https://site.example/docs/page"


class Read:
    def __init__(self, body, media_type="text/html", url=URL, rules=(), processor=None):
        check_rules(rules)
        self.body = body.encode() if isinstance(body, str) else body
        self.media_type = media_type
        self.fetched = Fetched(agent="trawline")
        self.fetched.link.url = url
        self.fetched.headers.add(name="content-type", value=f"{media_type}; charset=utf-8")
        setup = ReadingSetup("test", Extractor(rules), {"test": processor} if processor else {})
        self.reading = read_page(self.fetched, self.body, media_type, setup)
        self.content = process(self.fetched, self.body, media_type, self.reading, setup)
        self.fetched.body = compress(self.body)
        self.fetched.body_hash = hashlib.sha256(self.body).digest()
        self.hash = version_of(self.fetched, self.reading, self.content).content_hash

    def is_change_from(self, old):
        """As a refresh would find, with `old` as the stored page."""
        fetched = Fetched(replaced=old.fetched)
        fetched.MergeFrom(self.fetched)
        fetched.prior.content_hash, fetched.prior.body_hash = old.hash, old.fetched.body_hash
        return version_of(fetched, self.reading, self.content).content_hash != old.hash

    def page(self, **parts):
        document = Document(url=self.fetched.link.url, media_type=self.media_type)
        document.content = compress(self.content.SerializeToString())
        return to_page(document, "test", self.fetched, PageParts(**parts))

    def markdown(self):
        return self.page(markdown=True).markdown
