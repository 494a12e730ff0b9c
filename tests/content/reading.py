"""Reads a page as the parser does, with no pipeline around it."""

from trawline.page.model import content_hash
from trawline.page.rules import Extractor, check_rules
from trawline.storage.compression import compress
from trawline.v1.api_pb2 import PageParts
from trawline.v1.pipeline_pb2 import Document, Fetched
from trawline_api.pages.parts import to_page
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
        self.hash = content_hash(self.content, self.reading)

    def markdown(self):
        document = Document(url=self.fetched.link.url, media_type=self.media_type)
        document.content = compress(self.content.SerializeToString())
        self.fetched.body = compress(self.body)
        return to_page(document, "test", self.fetched, PageParts(markdown=True)).markdown
