"""Crawlee's adaptive crawler, which learns where plain HTTP is enough, with queues in memory."""

import asyncio
from datetime import timedelta
from urllib.parse import urljoin

import searchable
from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import AdaptivePlaywrightCrawler, AdaptivePlaywrightCrawlingContext
from crawlee.storage_clients import MemoryStorageClient
from html2text import html2text


def _request(url: str) -> Request:
    return Request.from_url(url.removesuffix("#/"), keep_url_fragment=True)


async def _read(context: AdaptivePlaywrightCrawlingContext) -> None:
    url, patience = context.request.url, timedelta(seconds=10)
    page = await context.parse_with_static_parser(searchable.CONTENT, patience)
    await context.push_data({"url": url, "markdown": html2text(page.css("main").get(""))})
    links = [urljoin(url, link) for link in page.css("a::attr(href)").getall()]
    # docsify gives each heading a link of this form.
    await context.add_requests([_request(link) for link in links if "?id=" not in link])


async def main() -> None:
    tabs = searchable.TABS
    launch = {"executable_path": searchable.CHROMIUM, "chromium_sandbox": False}
    crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
        request_handler=_read,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(tabs, tabs, desired_concurrency=tabs),
        playwright_crawler_specific_kwargs={
            "browser_launch_options": launch,
            "fingerprint_generator": None,
            "goto_options": {"wait_until": "domcontentloaded"},
        },
    )
    await crawler.run([_request(url) for url in searchable.SEEDS])
    for item in (await crawler.get_data()).items:
        searchable.add(item["url"], item["markdown"])
    searchable.finish()


asyncio.run(main())
