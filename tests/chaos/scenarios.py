"""What is done under faults. Each scenario is a web, and steps of work on one collection."""

from dataclasses import dataclass
from functools import partial

from tests.chaos.work import Edit, Job, Migration, OldJob, Replay
from tests.deployment import SERVICES

CRAWL, EDITS, BAD_DAY, MENDED = (
    partial(Job, day=day) for day in ("first", "edited", "bad", "mended")
)
OLD_CRAWL, OLD_EDITS = (partial(OldJob, day=day) for day in ("first", "edited"))
# Each takes some of the pages, by the last digit of their names.
DECISIONS = [
    partial(Edit, name=name, match=[f"*{digit}" for digit in digits])
    for name, digits in (("confirmation", "0123"), ("drop", "456"), ("deletion", "37"))
]


@dataclass(frozen=True)
class Scenario:
    name: str
    steps: tuple
    deployments: tuple[str, ...] = ("cluster", "embedded")
    pages: int = 300
    # In each of a page's three sections.
    words: int = 60
    # The share of pages that need a browser.
    scripts: float = 0
    semantic: bool = False
    # Whether readers follow the feeds, and a sink is set.
    follows: bool = False
    loses_broker: bool = False
    # The most faults in a step, besides those that a run requires.
    most_faults: int = 1000

    def services(self):
        return (*SERVICES, "embedder") if self.semantic else SERVICES

    def faults(self, deployment):
        """To choose from. One that is listed twice comes twice as often."""
        parts = ("browser", "tab", "browser's helper") if self.scripts else ()
        browser = [("kill", part) for part in parts]
        if deployment != "cluster":
            top = "up" if deployment == "embedded" else "command"
            children = [("kill", "child")] * 3 + [("freeze", "child")]
            return [("kill", top), ("freeze", top), *children, *browser]
        names = [*self.services(), *["embedder"] * self.semantic]
        return [
            *(
                (kind, name)
                for kind in ("kill", "kill", "freeze", "freeze", "terminate")
                for name in names
            ),
            *((kind, name) for kind in ("add", "remove") for name in names[1:]),
            ("kill", "child"),
            *browser * 4,
        ]


SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        Scenario("crawl", (CRAWL, Replay), ("cluster",), pages=400),
        Scenario("command", (CRAWL,), ("command",), pages=400),
        Scenario("refresh", (CRAWL, EDITS, BAD_DAY, MENDED)),
        Scenario("decisions", (CRAWL, BAD_DAY, *DECISIONS, MENDED), pages=200, follows=True),
        Scenario("rendering", (CRAWL, EDITS), pages=150, scripts=0.5),
        Scenario("vectors", (CRAWL, EDITS), pages=200, words=8, semantic=True),
        Scenario("feed", (CRAWL, EDITS, Replay, MENDED), follows=True),
        Scenario("migration", (OLD_CRAWL, OLD_EDITS, Migration, BAD_DAY), follows=True),
        Scenario("lost-broker", (CRAWL, EDITS), ("cluster",), follows=True, loses_broker=True),
    )
}
