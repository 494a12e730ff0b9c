"""A step that is taken again after a crash comes to the same result."""

import os
import random
from dataclasses import replace

import pytest

from tests.chaos.cuts import Cutting
from tests.chaos.results import differences
from tests.chaos.runs import Plan, Run
from tests.chaos.scenarios import SCENARIOS
from tests.chaos.web import Web
from tests.refresh.magazine import BAD_DAYS, Magazine
from tests.site import Reply, redirect
from trawline_api.sweeper.finish import last_step

# HISTORIES=50 tries more.
SEEDS = range(1, 1 + int(os.environ.get("HISTORIES", 1)))


class CutRun(Run):
    def _deploy(self, settings):
        return Cutting(self.folder, **settings)


@pytest.mark.parametrize("seed", SEEDS)
def test_cuts_change_nothing_in_crawls_refreshes_and_decisions(seed, tmp_path):
    rng = random.Random(seed)
    plan = Plan(replace(SCENARIOS["decisions"], pages=60), "embedded", seed, tmp_path)
    with Web(rng, plan.scenario.pages, 3 if seed % 2 else "all", 60, 0) as web:
        with Run(plan, web, tmp_path / "undisturbed") as calm:
            expected = list(calm.results())
        with CutRun(plan, web, tmp_path / "cut") as run:
            for (step, actual), (_, wanted) in zip(run.results(), expected, strict=True):
                assert not (found := differences(actual, wanted)), f"after the {step}: {found}"
    assert run.deployment.cuts > 100


def test_removals_that_are_just_too_few_to_hold_back_are_applied(serve, tmp_path):
    with Cutting(tmp_path) as deployment:
        site = Magazine(deployment, serve(), 20)
        site.crawl()
        gone, replaced, new = site.paths[:2], site.paths[2:5], ["/new", "/newer"]
        site.paths += new
        site.trouble = dict.fromkeys(gone, Reply(status=404))
        site.trouble |= dict.fromkeys(replaced + new, BAD_DAYS["long notice"])
        crawl = site.crawl()
        assert site.held() == dict.fromkeys(replaced + new, "notice")
        assert site.stored().keys() == site.articles.keys() - set(gone)
        assert site.client.status(crawl.id).changes.removed == 2


def test_redirects_to_a_failure_still_make_a_refresh_incomplete(serve, tmp_path):
    with Cutting(tmp_path, within=last_step) as deployment:
        site = Magazine(deployment, serve(), 20)
        site.crawl()
        site.site.routes["/wartung"] = Reply(status=403)
        site.break_down(redirect("/wartung"), site.paths[:10])
        job = site.client.status(site.crawl().id)
        assert (job.counts.failed, job.verdict) == (11, job.INCOMPLETE)
