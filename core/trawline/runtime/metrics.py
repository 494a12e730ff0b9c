"""Every metric that Trawline exports. No label takes a host, URL or job."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)

MESSAGES = Counter("trawline_messages", "Messages consumed", ["group"])
BATCH_SECONDS = Histogram(
    "trawline_batch_seconds", "Time to process one batch", ["group"], buckets=_SECONDS
)
OUTAGE_RETRIES = Counter("trawline_outage_retries", "Steps repeated because a store was down")
DEAD_LETTERS_SENT = Counter("trawline_dead_letters_sent", "Messages set aside")

REQUEST_SECONDS = Histogram("trawline_request_seconds", "Requests to sites", buckets=_SECONDS)
RESPONSES = Counter("trawline_responses", "Requests to sites, by class of status", ["status"])
FETCHED_BYTES = Counter("trawline_fetched_bytes", "Bytes of pages, compressed for storage")
FETCH_RETRIES = Counter("trawline_fetch_retries", "Requests that were repeats")
OPEN_HOSTS = Gauge("trawline_open_hosts", "Host queues that this fetcher is working on")
OUTCOMES = Counter("trawline_outcomes", "URLs closed", ["outcome", "reason"])

CALL_SECONDS = Histogram("trawline_call_seconds", "API calls", ["method"], buckets=_SECONDS)
CALLS = Counter("trawline_calls", "API calls, by status", ["code"])
LAG = Gauge("trawline_lag", "Messages not yet consumed", ["topic"])
OPEN_URLS = Gauge("trawline_open_urls", "Pending URLs of running jobs", ["stage"])
JOBS = Gauge("trawline_jobs", "Jobs that have not ended", ["state"])
WORKERS = Gauge("trawline_workers", "Live workers", ["service"])
DEAD_LETTERS = Gauge("trawline_dead_letters", "Dead letters waiting")
STORE_UP = Gauge("trawline_store_up", "Whether a store passes its check", ["store"])
