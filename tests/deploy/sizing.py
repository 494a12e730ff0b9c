"""Measures the bytes that a page takes in each store: `python -m tests.deploy.sizing`."""

import time

from opensearchpy import OpenSearch
from redis import Redis

from bench.cluster import cluster
from bench.sites import serve_folders
from bench.workloads import DOCUMENTATION, SKIPPED_SUFFIXES
from tests.deployment import wait_until
from tests.servers import STACK_FOLDER, shared_stack
from trawline import Client

FOLDERS = [DOCUMENTATION["python3.11-doc"], DOCUMENTATION["postgresql-doc-15"]]


def redis_bytes(redis, namespace):
    sizes = redis.pipeline()
    for key in redis.scan_iter(f"{namespace}:*", count=10_000):
        sizes.memory_usage(key, samples=0)
    return sum(size or 0 for size in sizes.execute())


def topic_bytes(namespace, topic):
    segments = (STACK_FOLDER / "kafka" / "data").glob(f"{namespace}.{topic}.*/*.log")
    return sum(segment.stat().st_size for segment in segments)


def index_bytes(search, index):
    search.indices.refresh(index=index)
    segments = search.cat.segments(index=index, format="json", bytes="b")
    return sum(int(row["size"]) for row in segments if row["searchable"] == "true")


def merged_bytes(search, index):
    """OpenSearch keeps a copy of each write for recovery, which a later merge drops."""

    def is_released():
        search.indices.flush(index=index)
        shards = search.indices.stats(index=index, level="shards")["indices"][index]["shards"]
        [shard] = shards["0"]
        kept_from = min(lease["retaining_seq_no"] for lease in shard["retention_leases"]["leases"])
        return kept_from > shard["seq_no"]["max_seq_no"] or time.sleep(2)

    wait_until(is_released, "the recovery copies to be released")
    search.indices.forcemerge(index=index, max_num_segments=1)
    return index_bytes(search, index)


def crawl(client, seeds, sample):
    """The job's counts, and (pending, closed, bytes) as it ran."""
    exclude = [f"*{suffix}" for suffix in SKIPPED_SUFFIXES]
    job = client.submit(*seeds, depth="all", rate="max", exclude=exclude).job
    samples = []
    while True:
        size = sample()
        if (job := client.status(job.id)).end_time:
            return job.counts, samples
        samples.append((job.counts.pending, job.counts.discovered - job.counts.pending, size))
        time.sleep(0.05)


def main():
    with (
        shared_stack(STACK_FOLDER) as servers,
        serve_folders(FOLDERS) as sites,
        cluster(servers, extra=sites.settings()) as running,
        Client(running.settings["TRAWLINE_SERVER"]) as client,
        Redis.from_url(servers["TRAWLINE_REDIS"]) as redis,
    ):
        name, search = running.namespace, OpenSearch(servers["TRAWLINE_OPENSEARCH"], timeout=120)
        counts, samples = crawl(client, sites.seeds, lambda: redis_bytes(redis, name))
        html = [path.stat().st_size for folder in FOLDERS for path in folder.rglob("*.html")]
        most_pending, closed_by_then, peak = max(samples)
        per_closed = min(size / closed for _, closed, size in samples if closed)
        figures = {
            "pages": counts.indexed,
            "URLs": counts.discovered,
            "HTML, a page": sum(html) / len(html),
            "Kafka pages, a page": topic_bytes(name, "pages") / counts.indexed,
            "Kafka index, a page": topic_bytes(name, "index") / counts.indexed,
            "Kafka frontier, a URL": topic_bytes(name, "frontier") / counts.discovered,
            "fresh documents, a page": index_bytes(search, f"{name}.documents") / counts.indexed,
            "merged documents, a page": merged_bytes(search, f"{name}.documents") / counts.indexed,
            "ledger, a URL": index_bytes(search, f"{name}.ledger") / counts.discovered,
            "Redis, a closed URL": per_closed,
            "Redis, a pending URL": (peak - closed_by_then * per_closed) / most_pending,
            "Redis, an ended job": redis_bytes(redis, name),
        }
    for label, value in figures.items():
        print(f"{label:<26}{value:>10,.0f}")


if __name__ == "__main__":
    main()
