import argparse
import math
import multiprocessing
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from itertools import islice, takewhile
from pathlib import Path

from deploy.stack import Stack
from tests.chaos.scenarios import SCENARIOS
from tests.chaos.schedule import DEPLOYMENTS, attempt, plans
from tests.dashboard.chromium import install_if_missing
from tests.migration.releases import unpack_format_1
from tests.servers import SHORT_LIVED


def _arguments():
    parser = argparse.ArgumentParser(
        prog="make chaos ARGS=", description="Work under faults; compare with undisturbed runs."
    )
    add = parser.add_argument
    add("--faults", type=int, default=1000, help="start runs until so many (default: 1000)")
    add("--runs", type=int, default=200, help="or until so many runs (default: 200)")
    add("--minutes", type=float, default=math.inf, help="or for so long (default: no limit)")
    add("--seed", type=int, default=1, help="the first run's seed (default: 1)")
    add("--scenario", nargs="+", choices=SCENARIOS, default=SCENARIOS, help="(default: all)")
    add("--deployment", nargs="+", choices=DEPLOYMENTS, default=DEPLOYMENTS, help="(default: both)")
    add("--at-once", type=int, default=4, help="runs side by side (default: 4)")
    add("--keep", action="store_true", help="keep the logs even if every run passes")
    return parser.parse_args()


def _has_room(arguments, counts, running):
    """`counts` has the faults of each run that has ended. Those under way will add theirs."""
    expected = sum(counts) + running * sum(counts) / (len(counts) + 1)
    return running < arguments.at_once and expected < arguments.faults


def _outcomes(waiting, arguments):
    """As each run ends."""
    running, counts = set(), []
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(arguments.at_once, spawn, max_tasks_per_child=1) as pool:
        while True:
            while _has_room(arguments, counts, len(running)) and (plan := next(waiting, None)):
                running.add(pool.submit(attempt, plan))
            if not running:
                return
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            for outcome in (each.result() for each in ended):
                counts.append(len(outcome.report.faults))
                yield outcome


def _print_table(outcomes):
    rows = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda each: each.title):
        rows[outcome.title].append(outcome)
    print(f"\n{'':24}{'Same result':>12}{'Faults':>8}{'URLs':>8}{'Repeated requests':>19}")
    for title, own in (rows | {"all": outcomes}).items():
        same = f"{sum(not each.failure for each in own)} of {len(own)}"
        reports = [each.report for each in own]
        faults, urls = sum(len(r.faults) for r in reports), sum(r.urls for r in reports)
        print(f"{title:24}{same:>12}{faults:8}{urls:8}{sum(r.repeated for r in reports):19}")
    kinds = Counter(fault for each in outcomes for fault in each.report.faults)
    print("\n" + ", ".join(f"{fault} {count}" for fault, count in sorted(kinds.items())))


def main():
    arguments, began, outcomes = _arguments(), time.monotonic(), []
    # When the shell that started a run ends, a frozen service is sent a hang-up, and would exit
    # with no message. Every service inherits this.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    folder = Path(tempfile.mkdtemp(prefix="trawline-chaos-"))
    install_if_missing()
    stack, format_1 = Stack(folder / "stack", SHORT_LIVED), unpack_format_1(folder / "format-1")
    try:
        if "cluster" in arguments.deployment:
            stack.up()
        chosen = arguments.scenario, arguments.deployment, arguments.seed
        waiting = islice(plans(*chosen, folder, stack, format_1), arguments.runs)
        waiting = takewhile(lambda _: time.monotonic() < began + 60 * arguments.minutes, waiting)
        for outcome in _outcomes(waiting, arguments):
            outcomes.append(outcome)
            print(outcome, flush=True)
    finally:
        stack.erase()
        _print_table(outcomes)
        print(f"It took {time.monotonic() - began:.0f} s.")
    if (has_failed := any(each.failure for each in outcomes)) or arguments.keep:
        print(f"The logs are in {folder}.")
        sys.exit(int(has_failed))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
