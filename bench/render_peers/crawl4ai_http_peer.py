"""Crawl4AI with no browser, and with all that Markdown does not need turned off.

Usage: crawl4ai_http_peer.py URLS OUTPUT. It writes a JSON line for each URL in the file, and
prints the CPU seconds that the pages took.
"""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

REQUESTS_AT_ONCE = 8


def stay_on_loopback(event: str, arguments: tuple) -> None:
    """Exits, since a library would catch an exception."""
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if not str(host).startswith("127."):
        print(f"Crawl4AI tried to reach {host}", file=sys.stderr, flush=True)
        os._exit(1)


async def main(urls_file: str, output: str) -> None:
    import crawl4ai
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

    class WithoutCitations(crawl4ai.DefaultMarkdownGenerator):
        def generate_markdown(self, **arguments: object) -> object:
            return super().generate_markdown(**arguments, citations=False)

    config = crawl4ai.CrawlerRunConfig(
        cache_mode=crawl4ai.CacheMode.DISABLED,
        scraping_strategy=crawl4ai.LXMLWebScrapingStrategy(),
        table_extraction=crawl4ai.NoTableExtraction(),
        markdown_generator=WithoutCitations(),
        excluded_tags=["nav", "header", "footer"],
        exclude_all_images=True,
        verbose=False,
    )
    started, urls = time.process_time(), iter(Path(urls_file).read_text().split())
    quiet = crawl4ai.BrowserConfig(verbose=False)
    async with crawl4ai.AsyncWebCrawler(AsyncHTTPCrawlerStrategy(), quiet) as crawler:
        with Path(output).open("w") as file:

            async def work() -> None:
                for url in urls:
                    markdown = (await crawler.arun(url, config)).markdown or ""
                    print(json.dumps({"url": url, "markdown": str(markdown)}), file=file)

            await asyncio.gather(*(work() for _ in range(REQUESTS_AT_ONCE)))
    print(time.process_time() - started, flush=True)


sys.addaudithook(stay_on_loopback)
asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # Its many modules are slow to unload.
