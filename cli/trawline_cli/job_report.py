"""A job in words: the summary that says what happened, and what to type next."""

import shlex

from trawline.crawl.reasons import REASONS, Reason
from trawline.crawl.remarks import remarks, state_name
from trawline.rpc.json_format import enum_name
from trawline.v1.crawl_pb2 import Job, Outcome
from trawline.wording import plural
from trawline_cli.link_report import totals_in_words
from trawline_cli.output import print_json, say

COUNTS = ("indexed", "unchanged", "skipped", "failed", "pending")


def counts_in_words(job: Job) -> str:
    counts = {name: getattr(job.counts, name) for name in COUNTS}
    if job.HasField("check"):
        return (
            f"{job.counts.discovered - job.counts.pending:,} done, {job.counts.pending:,} pending"
        )
    return ", ".join(f"{n:,} {name}" for name, n in counts.items() if n or name == "indexed")


def print_job(job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job)
        return
    took = f" in {job.end_time - job.start_time:,.1f} s" if job.end_time and job.start_time else ""
    say(f"Job {job.id} ({job.collection or 'link check'}): {state_name(job)}{took}")
    say(f"{plural(job.counts.discovered, 'URL')}: {counts_in_words(job)}")
    for counted in job.reasons:
        outcome, meaning = enum_name(Outcome, counted.outcome), REASONS[counted.reason].meaning
        say(f"  {counted.count:>7,} {outcome}: {meaning} [{counted.reason}]")
    for remark in remarks(job):
        say(remark.in_words())
    if job.HasField("links"):
        say(totals_in_words(job, job.links))
    if steps := _next_steps(job):
        say("Next:")
        width = max(len(command) for command, _ in steps)
        for command, about in steps:
            say(f"  trawline {command:<{width}}  # {about}")


def _next_steps(job: Job) -> list[tuple[str, str]]:
    collection, counts = shlex.quote(job.collection), job.counts
    has_misfits = any(counted.reason == Reason.FIELD_TYPE for counted in job.reasons)
    # A login that was refused is not sent again, and says nothing about links.
    has_failures = counts.failed and all(c.reason != Reason.LOGIN_FAILED for c in job.reasons)
    is_crawl = not job.HasField("check")
    steps = [
        (job.state == Job.PAUSED, f"resume {job.id}", "carry on"),
        (job.state in (Job.QUEUED, Job.RUNNING), f"status {job.id} --watch", "follow it"),
        (job.changes.held_back, f"held {job.id}", "list the held replacements and removals"),
        (job.changes.held_back, f"confirm {job.id}", "apply them"),
        (job.changes.held_back, f"drop {job.id}", "keep the stored pages"),
        (
            is_crawl and counts.indexed + counts.unchanged,
            f"search WORDS --collection {collection}",
            "search",
        ),
        (has_misfits, f"urls {job.id} --reason {Reason.FIELD_TYPE}", "the values that do not fit"),
        (counts.failed, f"urls {job.id} --outcome failed", "what failed"),
        (has_failures or not is_crawl, f"links {job.id}", "the broken links, and their pages"),
        (is_crawl and has_failures and job.end_time, f"retry {job.id}", "try those again"),
        (counts.skipped, f"urls {job.id} --outcome skipped", "what was skipped"),
    ]
    return [(command, about) for applies, command, about in steps if applies]
