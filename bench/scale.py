"""Large inputs: search on 150,000 pages, a million-URL job, and adding fetchers."""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import psutil
from redis import Redis

from bench import report
from bench.cluster import cluster
from bench.features import percentile, shown
from bench.running import Running, add_deployment_option, running
from bench.sites import serve_generated
from tests.servers import servers
from trawline import Client

PARTS = ["search", "urls", "fetchers"]


def configure(parser: argparse.ArgumentParser) -> None:
    add_deployment_option(parser)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--urls", nargs="+", type=int, default=[100_000, 1_000_000], help="the jobs' sizes"
    )


def main(options: argparse.Namespace) -> None:
    for part, step in (("search", _search), ("urls", partial(_urls, options.urls))):
        for deployment in options.deployment if part in options.part else ():
            with running(deployment) as up:
                step(up, partial(print, f"{deployment}:", flush=True))
    if "fetchers" in options.part:
        _fetchers()
    print(f"On {report.hardware()}.")


def _search(up: Running, say: Callable[[str], None]) -> None:
    with serve_generated(
        hosts=50, pages_per_host=3000, latency_ms=0, page_bytes=6000, back_links=5
    ) as sites:
        job, vocabulary = up.crawl(sites.seeds, "large"), sites.words()
        texts = [up.client.page(f"{seed}p/77.html").text for seed in sites.seeds]
    say(f"{job.counts.indexed:,} pages in {shown(job.end_time - job.start_time)}")
    rng = random.Random(1)

    def word() -> str:
        """Ranks are spread evenly over each power of ten, so the commonest words get their turn."""
        return vocabulary[int(len(vocabulary) ** rng.random()) - 1]

    def phrase() -> str:
        words = rng.choice(texts).split()
        start = rng.randrange(len(words) - 3)
        return " ".join(words[start : start + rng.randint(2, 3)])

    def words() -> str:
        return " ".join(word() for _ in range(rng.randint(1, 3)))

    def unfinished() -> str:
        text = words()
        return text[: rng.randint(text.rfind(" ") + 2, len(text))]

    def misspelt() -> str:
        text = words()
        return text[:-2] + "q" + text[-2:]

    modes = {
        "default": lambda: {"query": words()},
        "with a typo": lambda: {"query": misspelt()},
        "as you type": lambda: {"query": unfinished(), "prefix": True},
        "exact": lambda: {"query": words(), "exact": True},
        "phrase": lambda: {"query": phrase(), "phrase": True},
        "match case": lambda: {"query": word().capitalize(), "match_case": True},
        "regular expression": lambda: {"query": rf"{word()}\s+\w+", "regex": True},
    }
    for name, make in modes.items():
        count = 40 if name in ("match case", "regular expression") else 200
        for _ in range(count // 2):  # Other queries than the timed ones, to warm the servers up.
            up.client.search(collection="large", **make())
        times, exact = [], 0.0
        for _ in range(count):
            query, started = make(), time.perf_counter()
            exact += up.client.search(collection="large", **query).complete / count
            times.append(time.perf_counter() - started)
        median, high = shown(percentile(times, 0.5)), shown(percentile(times, 0.95))
        say(f"{name}: median {median}, p95 {high}, {exact:.0%} with an exact total")


def _urls(sizes: list[int], up: Running, say: Callable[[str], None]) -> None:
    for size in sizes:
        with serve_generated(
            hosts=20, pages_per_host=size // 20, latency_ms=0, page_bytes=300, back_links=3
        ) as sites:
            job, peak, per_url = up.submit(sites.seeds, f"urls-{size}"), (0, 0), ""
            while not (job := up.client.status(job.id)).end_time:
                peak = max(peak, *_memory(up))
                if job.counts.discovered == size and not per_url:
                    per_url = _redis_bytes(up, job.id, size)
                time.sleep(0.2)
        rate = job.counts.indexed / (job.end_time - job.start_time)
        largest = f"largest process {peak[0] / 1e6:.0f} MB ({peak[1] / 1e6:.0f} of mapped files)"
        say(f"{size:,} URLs: {rate:,.0f} a second, {largest}{per_url}")


def _memory(up: Running) -> Iterator[tuple[int, int]]:
    """Each process's resident bytes, and how many of those are files that it has mapped."""
    for process in up.processes():
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            yield memory.rss, memory.shared


def _redis_bytes(up: Running, job_id: str, seen: int) -> str:
    if "TRAWLINE_REDIS" not in up.settings:
        return ""
    key = f"{up.settings['TRAWLINE_NAMESPACE']}:job:{{{job_id}}}:seen"
    with Redis.from_url(up.settings["TRAWLINE_REDIS"]) as redis:
        return f", Redis {(redis.memory_usage(key, samples=1000) or 0) / seen:.0f} bytes a seen URL"


def _fetchers() -> None:
    """Each fetcher may have 8 requests in flight, and the sites answer in 100 ms."""
    single = 0.0
    for count in (1, 2, 4):
        with (
            serve_generated(hosts=400 * count, pages_per_host=3, page_bytes=2000) as sites,
            servers() as stack,
            cluster(
                stack,
                fetcher=count,
                parser=min(count, 2),
                indexer=min(count, 2),
                extra=sites.settings() | {"TRAWLINE_CONCURRENCY": "8", "TRAWLINE_READERS": "1"},
            ) as up,
            Client(up.settings["TRAWLINE_SERVER"]) as client,
        ):
            time.sleep(3)  # The last to join may still be taking its partitions over.
            job = client.wait(client.submit(*sites.seeds, rate="max", collection="wide").job.id)
            time.sleep(2)  # Workers report their counts with each heartbeat.
            shares = [f"{w.service} {w.handled}" for w in client.system().workers if w.handled]
        rate = job.counts.indexed / (job.end_time - job.start_time)
        single = single or rate
        print(f"{count} fetchers: {rate:.0f} pages a second, {rate / count / single:.0%} efficient")
        print(f"  handled: {', '.join(shares)}", flush=True)
