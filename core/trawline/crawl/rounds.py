"""What the parser and the sweeper share about links that may be endless.

Such links wait until nothing else of their host is open, and then go out together as a round. A
page is compared only with its host's earlier rounds, so the order of answers decides nothing.
"""

from trawline.crawl.urls import fingerprint
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.state import LAST_RESORT, Records
from trawline.v1.crawl_pb2 import CrawlOptions
from trawline.v1.pipeline_pb2 import Link, Round

# With no depth limit, a round's links are held at this depth plus its number.
ROUND_ZERO = 200_000
# The depths at which links wait for a trial.
PROMISING, DOUBTED = LAST_RESORT - 2, LAST_RESORT - 1
# Nothing is worth doubting so near to the seeds.
_SHALLOW = 3
_KEY = "round"


def has_rounds(options: CrawlOptions) -> bool:
    return not (options.follow_traps or 0 < options.depth <= _SHALLOW)


def depth_of_round(number: int) -> int:
    return min(ROUND_ZERO + number, PROMISING - 1)


def round_of_host(current: Round, host: str) -> int:
    return max(current.number, current.ahead.get(host, 0))


def read_round(records: Records, job_id: str) -> Round:
    return Round.FromString(records.get(scratch_table(job_id), [_KEY])[0] or b"")


def write_round(records: Records, job_id: str, current: Round) -> None:
    records.put(scratch_table(job_id), {_KEY: current.SerializeToString()})


def found_key(trial: Link) -> str:
    """In the job's scratch table, if the trial has found something new."""
    return f"found:{fingerprint(trial.chain[0] if trial.chain else trial.url)}"
