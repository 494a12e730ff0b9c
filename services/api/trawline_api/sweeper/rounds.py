"""Begins a job's rounds, and tries some of the links that only pages with nothing new have."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import nsmallest

from trawline.crawl.rounds import (
    ROUND_ZERO,
    depth_of_round,
    found_key,
    read_round,
    round_of_host,
    write_round,
)
from trawline.crawl.scope import claim_for
from trawline.crawl.urls import fingerprint, host_of, target_of
from trawline.storage.catalog import scratch_table
from trawline.storage.ports.state import NO_LIMIT, State
from trawline.v1.crawl_pb2 import Job
from trawline.v1.pipeline_pb2 import Link, Round

# Trials in a row that may find nothing new: in one part of a site, and on a whole host.
# A part's are enough for three empty years in each direction of a calendar.
TRIALS_PER_PART = 74
TRIALS_PER_HOST = 150
# Few at a time, so that a wide space does not use up the trials of a long chain beside it.
_FEW, _MANY = 4, 50
# As a round's level: its trials are chosen, and it has not begun.
_PLANNED = -1
_FIRST_FOLDER = re.compile(r"/[^/?]*(?=/.|/?\?)")
_WORD = re.compile(r"\w+")
_DIGITS = re.compile(r"\d+")


def begin_round(state: State, job: Job, level: int) -> None:
    """Before the URLs that are held at this depth are released. Safe to repeat."""
    current = read_round(state, job.id)
    if current.level != level and (job.options.depth > 0 or level > ROUND_ZERO):
        current.number = current.number + 1 if job.options.depth > 0 else level - ROUND_ZERO
        current.level = level
        write_round(state, job.id, current)


def is_round_released(state: State, job: Job) -> bool:
    """All that is held waits for a later round."""
    return (state.held_depth(job.id) or 0) > depth_of_round(read_round(state, job.id).number)


def begin_round_on_hosts(state: State, job: Job, hosts: Iterable[str]) -> None:
    """Before their held URLs are released, ahead of the job's other hosts."""
    current = read_round(state, job.id)
    for host in hosts:
        current.ahead[host] = round_of_host(current, host) + 1
    write_round(state, job.id, current)


def plan_trials(state: State, job: Job, held: Iterable[Link]) -> bool:
    """Have some doubted links held for the next round. False if there is none to try."""
    current = read_round(state, job.id)
    if current.level != _PLANNED:
        finders = _reset_counts(state, job, current)
        trials = list(_choose(current, held, finders))
        if not trials:
            return False
        # Stored first, so that a crash neither loses these trials nor counts them twice.
        number = max([current.number, *current.ahead.values()])
        current = Round(number=number, level=_PLANNED, trials=trials, spent=current.spent)
        write_round(state, job.id, current)
    claims = [claim_for(link, hold=True) for link in current.trials]
    if job.options.depth < 0:
        claims = [each._replace(depth=depth_of_round(current.number + 1)) for each in claims]
    state.claim(job.id, claims, NO_LIMIT, NO_LIMIT)
    return True


def _reset_counts(state: State, job: Job, current: Round) -> set[str]:
    """For hosts where a trial found something, but for their parts that have reached the limit.

    Returns the parts in which something was found.
    """
    found = state.get(scratch_table(job.id), [found_key(link) for link in current.trials])
    finders = {
        _part_of(link.url) for link, is_found in zip(current.trials, found, strict=True) if is_found
    }
    hosts = {_host_of_part(part) for part in finders}
    for name, spent in list(current.spent.items()):
        is_given_up = name not in finders | hosts and spent >= TRIALS_PER_PART
        if _host_of_part(name) in hosts and not is_given_up:
            del current.spent[name]
    return finders


def _choose(current: Round, held: Iterable[Link], finders: set[str]) -> Iterator[Link]:
    """They are counted as spent. A part that has just found something may try more at once."""
    spent = current.spent
    by_part = _best_by_part(link for link in held if link.is_trial)
    for part in sorted(by_part, key=lambda name: (name not in finders, spent.get(name, 0), name)):
        host = _host_of_part(part)
        for number, link in enumerate(by_part[part]):
            most = TRIALS_PER_HOST if link.is_promising else TRIALS_PER_PART
            at_once = _MANY if link.is_promising or part in finders else _FEW
            if number >= at_once or spent.get(part, 0) >= most or spent[host] >= TRIALS_PER_HOST:
                break
            spent[part] += 1
            spent[host] += 1
            link.skip_reason = link.skip_detail = ""
            yield link


def _best_by_part(links: Iterable[Link]) -> dict[str, list[Link]]:
    best = defaultdict[str, list[Link]](list)
    for link in links:
        own = best[_part_of(link.url)]
        own.append(link)
        if len(own) > 10 * _MANY:
            own[:] = nsmallest(_MANY, own, key=_rank)
    return {part: nsmallest(_MANY, own, key=_rank) for part, own in best.items()}


def _rank(link: Link) -> tuple[bool, int, str]:
    """Simple URLs first, and equally simple ones in an order that spreads the trials out."""
    target = target_of(link.url)
    return not link.is_promising, len(_WORD.findall(target)), fingerprint(target) + link.url


def _part_of(url: str) -> str:
    """Its host and first folder, whatever the numbers in that."""
    folder = _FIRST_FOLDER.match(target_of(url))
    return host_of(url) + (_DIGITS.sub("0", folder[0]) if folder else "/")


def _host_of_part(part: str) -> str:
    return part.partition("/")[0]
