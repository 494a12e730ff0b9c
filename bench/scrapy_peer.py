"""Crawls seeds into OpenSearch, as fast as Scrapy allows. Runs in Scrapy's own environment.

python scrapy_peer.py SEEDS_FILE INDEX_URL CONCURRENCY SKIPPED_SUFFIX...
"""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib import request
from urllib.parse import urljoin

import orjson
from lxml import etree
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response

BULK_SIZE = 500
HREFS = etree.XPath("//a/@href", smart_strings=False)
TEXTS = etree.XPath("/html/body//text()", smart_strings=False)

SETTINGS = {
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "ROBOTSTXT_OBEY": True,
    "LOG_LEVEL": "WARNING",
    # The default of 5 MB stalls downloads behind one large page, or a few dozen middling ones.
    "RESPONSE_MAX_ACTIVE_SIZE": 100_000_000,
    # The spider's own seen set drops repeats before they cost a Request.
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "COOKIES_ENABLED": False,
    "DOWNLOADER_STATS": False,
    "HTTPPROXY_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "REFERER_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}


class Index:
    """Sends documents to an OpenSearch index in bulks, off the reactor."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._lines: list[bytes] = []
        self._threads = ThreadPoolExecutor(2)
        self._sent: list[Future[None]] = []

    def add(self, document: dict[str, str]) -> None:
        self._lines.append(b'{"index":{}}\n%b\n' % orjson.dumps(document))
        if len(self._lines) == BULK_SIZE:
            self._flush()

    def finish(self) -> None:
        """Return when every document is searchable."""
        if self._lines:
            self._flush()
        for bulk in self._sent:
            bulk.result()
        self._post("/_refresh", b"")

    def _flush(self) -> None:
        body, self._lines = b"".join(self._lines), []
        self._sent.append(self._threads.submit(self._post, "/_bulk?filter_path=errors", body))

    def _post(self, path: str, body: bytes) -> None:
        headers = {"Content-Type": "application/x-ndjson"}
        with request.urlopen(request.Request(self._address + path, body, headers)) as response:
            if orjson.loads(response.read()).get("errors"):
                raise RuntimeError("OpenSearch refused some documents.")


@cache
def parser(encoding: str) -> etree.HTMLParser:
    return etree.HTMLParser(encoding=encoding, huge_tree=True, collect_ids=False)


# Pages in one folder share most of their links.
resolve = lru_cache(maxsize=100_000)(urljoin)


class Pages(Spider):
    name = "pages"

    def __init__(self, seeds: list[str], index: Index, skipped: list[str], **options: Any) -> None:
        super().__init__(start_urls=seeds, **options)
        self._seen = set(seeds)
        self._index = index
        self._skipped = tuple(skipped)

    def parse(self, response: Response) -> Iterator[Request]:
        if not isinstance(response, HtmlResponse):
            return
        root = etree.fromstring(response.body, parser(response.encoding))
        yield from self._follow(response.url, HREFS(root))
        etree.strip_elements(root, "script", "style", "noscript", with_tail=False)
        title = root.findtext("head/title", "")
        self._index.add({"url": response.url, "title": title, "text": " ".join(TEXTS(root))})

    def _follow(self, page: str, hrefs: list[str]) -> Iterator[Request]:
        site = resolve(folder := page.partition("?")[0].rpartition("/")[0] + "/", "/")
        for href in {href.partition("#")[0].strip() for href in hrefs} - {""}:
            url = resolve(page if href[0] == "?" else folder, href)
            if url not in self._seen and url.startswith(site) and not url.endswith(self._skipped):
                self._seen.add(url)
                yield Request(url)


def main(seeds_file: str, index_url: str, concurrency: str, *skipped: str) -> None:
    gc.set_threshold(20_000)
    index = Index(index_url)
    process = AsyncCrawlerProcess(SETTINGS | {"CONCURRENT_REQUESTS": int(concurrency)})
    process.crawl(Pages, Path(seeds_file).read_text().split(), index, skipped)
    process.start()
    index.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
