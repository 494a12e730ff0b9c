import argparse
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from deploy.stack import Stack
from tests.chaos.runs import cluster_run, embedded_run
from tests.deployment import Deployment


def _arguments():
    parser = argparse.ArgumentParser(
        prog="make chaos ARGS=", description="Crawl under faults; compare with undisturbed crawls."
    )
    parser.add_argument("--seed", type=int, default=1, help="the first run's seed (default: 1)")
    parser.add_argument("--cluster", type=int, default=10, help="runs of 13 faults (default: 10)")
    parser.add_argument("--embedded", type=int, default=5, help="runs of 10 kills (default: 5)")
    return parser.parse_args()


def _series(name, run, seeds, folder):
    """Returns the number of runs that failed."""
    faults, failed, began = Counter(), 0, time.monotonic()
    for seed in seeds:
        started = time.monotonic()
        try:
            report = run(seed, folder / f"{name}-{seed}")
        except Exception:
            failed += 1
            print(f"{name} seed {seed}: FAILED\n{traceback.format_exc()}", flush=True)
            continue
        faults.update(report.faults)
        print(
            f"{name} seed {seed}: same result; {report.urls} URLs, {len(report.faults)} faults, "
            f"{report.repeated} repeated requests, {time.monotonic() - started:.0f} s",
            flush=True,
        )
    print(
        f"{name}: {len(seeds) - failed} of {len(seeds)} runs passed, with {faults.total()} faults, "
        f"in {time.monotonic() - began:.0f} s"
    )
    print("".join(f"{n:5} {fault}\n" for fault, n in sorted(faults.items())), flush=True)
    return failed


def main():
    arguments = _arguments()
    folder, failed = Path(tempfile.mkdtemp(prefix="trawline-chaos-")), 0
    with Deployment(folder / "calm") as calm:
        if seeds := range(arguments.seed, arguments.seed + arguments.cluster):
            stack = Stack(folder / "stack")
            try:
                stack.up()
                run = partial(cluster_run, calm=calm, stack=stack)
                failed += _series("cluster", run, seeds, folder)
            finally:
                stack.erase()
        if seeds := range(arguments.seed, arguments.seed + arguments.embedded):
            failed += _series("embedded", partial(embedded_run, calm=calm), seeds, folder)
    if failed:
        sys.exit(f"The logs are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
