"""One run: a scenario's steps undisturbed, then under faults, with the same result after each."""

import random
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from deploy.stack import Brokers, Stack
from tests.chaos.deployments import PATIENCE, Cluster, Command, Embedded, patiently
from tests.chaos.faults import Faults
from tests.chaos.followers import Followers
from tests.chaos.results import differences, result
from tests.chaos.scenarios import Scenario
from tests.chaos.strikes import Strikes
from tests.chaos.web import CONNECTIONS, RATE, Web
from tests.chaos.work import Migration, Replay


@dataclass(frozen=True)
class Plan:
    """The seed decides the web, the depth limit and the choice of faults, but not their timing."""

    scenario: Scenario
    deployment: str
    seed: int
    folder: Path
    stack: Stack | None = None
    # Faults that land in the first step that takes any.
    required: tuple = ()
    # The setting that runs the release of format 1.
    format_1: dict = field(default_factory=dict)


@dataclass
class Report:
    faults: list[str] = field(default_factory=list)
    urls: int = 0
    # Requests beyond those of the undisturbed run.
    repeated: int = 0


def carry_out(plan, report):
    """Raises at the first difference. `report` has the figures so far."""
    scenario, rng = plan.scenario, random.Random(plan.seed)
    depth = 5 if plan.seed % 2 else "all"
    with Web(rng, scenario.pages, depth, scenario.words, scenario.scripts) as web:
        with Run(plan, web, plan.folder / "undisturbed") as calm:
            expected = list(calm.results())
        with TroubledRun(plan, web, plan.folder / "troubled") as run:
            report.faults = run.strikes.landed
            for (step, actual), (_, wanted) in zip(run.results(), expected, strict=True):
                assert not (found := differences(actual, wanted)), f"after the {step}: {found}"
    report.urls = sum(key[0] == "row" for key in actual)
    report.repeated = run.requests - calm.requests


class Run(ExitStack):
    """Undisturbed, embedded and at full speed."""

    collection = "chaos"
    rate, connections = "max", 8

    def __init__(self, plan, web, folder):
        super().__init__()
        self.plan, self.scenario, self.web, self.folder = plan, plan.scenario, web, folder
        self.rng, self.requests, self._followers = random.Random(plan.seed), 0, None
        # The held page may wait for as long as the faults last.
        self.options = {"scope": "any", "timeout_seconds": 600, "depth": web.depth}
        self.options |= {"rate": self.rate, "connections": self.connections}
        self.options["semantic"] = self.scenario.semantic

    def __enter__(self):
        try:
            self._open()
        except BaseException:
            self.close()
            raise
        return self

    def _open(self):
        deployment = self.deployment = self._deploy(self._settings())
        self.settings_after_upgrade = deployment.settings
        if Migration in self.scenario.steps:
            deployment.settings = deployment.settings | self.plan.format_1 | {"TRAWLINE_SINKS": ""}
        self.enter_context(deployment)

    def _deploy(self, settings):
        return Embedded(self.folder, **settings)

    def _settings(self):
        settings = {}
        if Replay in self.scenario.steps:
            settings["TRAWLINE_PROCESSORS"] = "tests.chaos.hooks:hold"
            settings |= {"CHAOS_HOLD": self.folder / "hold", "TRAWLINE_PARSE_SECONDS": PATIENCE}
        return settings

    def results(self):
        """After each step, and once more when all is calm."""
        for step in self.scenario.steps:
            self.web.forget_requests()
            work = step(self)
            self._see_through(work)
            assert work.fetches or not self.web.requests(), f"the {work.name} made requests"
            self.requests += self.web.requests()
            if work.has_result:
                yield work.name, self._result()
        self._calm_down()
        work.finish()
        yield "last fault was mended", self._result()

    def _see_through(self, work):
        work.release()
        patiently(work.is_done, f"the {work.name}")

    def _calm_down(self):
        pass

    def _result(self):
        return patiently(lambda: result(self), "the result")


class TroubledRun(Run):
    rate, connections = RATE, CONNECTIONS

    def _open(self):
        plan, self._brokers, self._required = self.plan, None, self.plan.required
        if self.scenario.loses_broker:
            self._brokers = Brokers(self.folder / "brokers")
            self.callback(self._brokers.erase)
            self._brokers.up()
            self._required = (*plan.required, ("lose", "broker"))
        super()._open()
        self._faults = Faults(self.deployment, self.rng, plan.stack, self._brokers)
        self.enter_context(closing(self._faults))
        choices = self.scenario.faults(plan.deployment)
        self.strikes = Strikes(self._faults, choices, self.scenario.most_faults, self.rng)

    def _deploy(self, settings):
        if self.plan.deployment != "cluster":
            kind = Command if self.plan.deployment == "command" else Embedded
            return kind(self.folder, **settings)
        servers = self.plan.stack.settings()
        if self._brokers:
            servers, settings = (
                servers | self._brokers.settings(),
                settings | {"TRAWLINE_REPLICAS": 3},
            )
        return Cluster(self.folder, servers, self.scenario.services(), **settings)

    def _settings(self):
        if not self.scenario.follows:
            return super()._settings()
        (copy := self.folder / "copy").mkdir(parents=True)
        return super()._settings() | {
            "TRAWLINE_SINKS": "tests.chaos.hooks:copy",
            "CHAOS_COPY": copy,
        }

    def _see_through(self, work):
        if not work.is_troubled:
            super()._see_through(work)
            return
        if self.scenario.follows and not self._followers and work.fetches:
            self._followers = self.enter_context(closing(Followers(self)))
        required, self._required = self._required, ()
        self.strikes.see_through(work, required)
        self.web.check_manners()

    def _calm_down(self):
        self._faults.wait_until_mended()
        assert not patiently(self.deployment.client.system, "the API").dead_letters
        assert "Fatal Python error" not in self.deployment.log(), "a process crashed"
        if self._brokers:
            self.deployment.check_new_namespace()

    def _result(self):
        found = super()._result()
        if self._followers:
            self._followers.check()
        return found
