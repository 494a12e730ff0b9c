"""The order of `make chaos`'s runs, and what became of each."""

import time
import traceback
from dataclasses import dataclass
from itertools import count, cycle

from tests.chaos.runs import Plan, Report, carry_out
from tests.chaos.scenarios import SCENARIOS

DEPLOYMENTS = ("cluster", "embedded")
# By seed. Kafka and OpenSearch are slow to start, and every run on the stack waits for them.
_CRASHES = ("redis", "kafka", "redis", "redis", "opensearch")


def plans(names, deployments, first_seed, folder, stack, format_1):
    """Without end. Each round has two runs of a scenario on the cluster, and one embedded."""
    turns = [
        (SCENARIOS[name], deployment)
        for chosen in ("cluster", "embedded", "cluster")
        for name in names
        for deployment in SCENARIOS[name].deployments
        if chosen in deployments and (chosen == "cluster") == (deployment == "cluster")
    ]
    for seed, (scenario, deployment) in zip(count(first_seed), cycle(turns)):
        required = _crashes(scenario, seed) if deployment == "cluster" else ()
        own = folder / f"{scenario.name}-{deployment}-{seed}"
        yield Plan(scenario, deployment, seed, own, stack, required, format_1)


def _crashes(scenario, seed):
    server = _CRASHES[seed % len(_CRASHES)]
    return () if scenario.loses_broker and server == "kafka" else (("crash", server),)


@dataclass
class Outcome:
    title: str
    seed: int
    report: Report
    failure: str = ""
    seconds: float = 0

    def __str__(self):
        report, start = self.report, f"{self.title}, seed {self.seed}:"
        figures = f"{len(report.faults)} faults, {self.seconds:.0f} s"
        if self.failure:
            return f"{start} FAILED; {figures}; the last were {report.faults[-8:]}\n{self.failure}"
        return f"{start} same result; {figures}, {report.urls} URLs, {report.repeated} repeated"


def attempt(plan):
    outcome = Outcome(f"{plan.scenario.name}, {plan.deployment}", plan.seed, Report())
    started = time.monotonic()
    try:
        carry_out(plan, outcome.report)
    except Exception:
        outcome.failure = traceback.format_exc()
    outcome.seconds = time.monotonic() - started
    return outcome
