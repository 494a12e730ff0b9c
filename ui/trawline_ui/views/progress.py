"""A job's state, progress bar and pages-a-second chart."""

import math
import time
from collections import Counter, deque
from collections.abc import Sequence
from itertools import pairwise

import streamlit as st
from markupsafe import Markup

from trawline.crawl.remarks import state_name
from trawline.crawl.urls import host_of
from trawline.v1.crawl_pb2 import Job
from trawline.wording import plural, sentence
from trawline_ui.connection import client
from trawline_ui.markup import Tone, badge, tag
from trawline_ui.wording import duration

_TONES: dict[int, Tone] = {
    Job.RUNNING: "busy",
    Job.PAUSED: "warn",
    Job.FINISHED: "good",
    Job.FAILED: "bad",
}
_BARS = 60
# An ended job's chart comes from its ledger, if reading that is quick.
_MAX_LEDGER_ROWS = 20_000


def state_badge(job: Job) -> Markup:
    tone = "warn" if job.verdict == Job.INCOMPLETE else _TONES.get(job.state, "neutral")
    if job.links.broken and job.verdict == Job.COMPLETE:
        return badge(plural(job.links.broken, "broken link"), "bad")
    return badge(state_name(job).capitalize(), "neutral" if job.superseded_by else tone)


def title(job: Job) -> str:
    return f"Link check of {host_of(job.seeds[0])}" if job.HasField("check") else job.collection


def why_not_done(job: Job) -> str:
    if job.waiting:
        return f"Waiting: {job.waiting}"
    return sentence(job.error or "".join(job.problems[:1]))


def pages(job: Job) -> int:
    return job.counts.indexed + job.counts.unchanged


def progress_bar(job: Job) -> Markup:
    counts = job.counts
    shares = {"good": pages(job), "neutral": counts.skipped, "bad": counts.failed}
    total = max(1, counts.discovered)
    parts = (tag(f"i.{tone}", style=f"width:{n / total:.2%}") for tone, n in shares.items())
    done = 100 * (counts.discovered - counts.pending) // total
    aria = {"aria-valuenow": str(done), "aria-label": "URLs done"}
    return tag("div.bar", *parts, role="progressbar", **aria)


def live_rates(job: Job) -> list[float]:
    """Notes the job's count, and gives the pages a second between this viewer's last looks."""
    samples = st.session_state.setdefault(f"samples-{job.id}", deque(maxlen=_BARS + 1))
    now = time.monotonic()
    if not job.end_time and (not samples or now > samples[-1][0] + 0.5):
        samples.append((now, pages(job)))
    return [max(0, b - a) / (end - start) for (start, a), (end, b) in pairwise(samples)]


def rate_chart(job: Job) -> Markup:
    if not job.end_time:
        rates = live_rates(job)
        return _chart([0.0] * (_BARS - len(rates)) + rates, "a minute ago", "now")
    seconds = job.end_time - job.start_time
    if not pages(job) or seconds < 3 or job.counts.discovered > _MAX_LEDGER_ROWS:
        return Markup()
    return _chart(_past_rates(job.id, job.start_time, seconds), "start", duration(seconds))


@st.cache_resource(max_entries=200, show_spinner=False)
def _past_rates(job_id: str, start: float, seconds: float) -> list[float]:
    step = math.ceil(seconds / _BARS)
    rows = (row for outcome in ("indexed", "unchanged") for row in client().urls(job_id, outcome))
    counts = Counter(int((row.close_time - start) // step) for row in rows)
    return [counts[number] / step for number in range(math.ceil(seconds / step))]


def _chart(rates: Sequence[float], first: str, last: str) -> Markup:
    peak = max(rates)
    bars = (
        tag("i", style=f"height:{rate / (peak or 1):.1%}", title=f"{rate:,.1f}") for rate in rates
    )
    return tag(
        "figure.chart",
        tag("figcaption.ends", tag("b", "Pages a second"), tag("span", f"peak {peak:,.1f}")),
        tag("div.bars", *bars),
        tag("div.ends", tag("span", first), tag("span", last)),
    )
