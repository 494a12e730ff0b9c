"""Crawl4AI, with its cache, pauses and background features off."""

import asyncio

import searchable
from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig
from crawl4ai.browser_manager import BrowserManager

_launch_options = BrowserManager._build_browser_args


def _with_our_chromium(manager: BrowserManager) -> dict:
    """It has no setting for the program's path."""
    return _launch_options(manager) | {"executable_path": searchable.CHROMIUM, "channel": None}


async def main() -> None:
    BrowserManager._build_browser_args = _with_our_chromium
    config = CrawlerRunConfig(
        cache_mode=CacheMode.BYPASS,
        wait_for=f"css:{searchable.CONTENT}",
        delay_before_return_html=0,
        verbose=False,
    )
    urls = iter(searchable.SEEDS)
    async with AsyncWebCrawler(config=BrowserConfig(light_mode=True, verbose=False)) as crawler:

        async def work() -> None:
            for url in urls:
                searchable.add(url, str((await crawler.arun(url, config)).markdown))

        await asyncio.gather(*(work() for _ in range(searchable.TABS)))
        searchable.finish()


asyncio.run(main())
