"""One crawl and one replay on a cluster whose services and servers keep failing."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.chaos.faults import LEASE_SECONDS, Faults
from tests.chaos.results import OPTIONS, RULES, Report, check_same, documents, result
from tests.chaos.web import CONNECTIONS, RATE
from tests.deployment import Deployment, wait_until
from trawline.v1.api_pb2 import ReplayRequest

PATIENCE = 240


def cluster_on(stack, folder):
    return Deployment(
        folder,
        stack.settings(),
        copies=2,
        TRAWLINE_LEASE_SECONDS=LEASE_SECONDS,
        TRAWLINE_PROCESSORS="tests.chaos.hooks:hold",
        TRAWLINE_PARSE_SECONDS=PATIENCE,
        CHAOS_HOLD=Path(folder) / "hold",
    )


def crawl_under(plan, deployment, stack, web, calm, rng):
    """`plan` lists faults as (kind, target). They land at random points, and may overlap."""
    faults, report, client = Faults(deployment, stack), Report(calm.urls), deployment.client
    limits = {"depth": web.depth, "rate": RATE, "connections": CONNECTIONS}
    job = deployment.submit(*web.seeds, **limits, **OPTIONS)
    with ThreadPoolExecutor(len(plan)) as menders:
        mending = []
        for moment, fault in zip(calm.moments(rng, len(plan)), plan, strict=True):
            wait_until(
                lambda at=moment, f=fault: web.served() >= at and faults.can_strike(*f),
                f"page {moment} of job {job.id}",
                PATIENCE,
            )
            mending.append(menders.submit(faults.strike(*fault, rng)))
            report.faults.append(" ".join(fault))
        for mended in mending:
            mended.result()
    assert not wait_until(lambda: client.status(job.id), "the API").end_time
    wait_until(lambda: web.served() >= calm.served, f"the rest of job {job.id}", PATIENCE)
    web.gate.set()
    # Aimed at the job's last step. It may come too late, so it is not counted.
    time.sleep(rng.uniform(0, 0.4))
    faults.strike("kill", "api", rng)()
    ended = deployment.finish(job, PATIENCE).job
    check_same(result(client, ended), calm.result)
    web.check_manners()
    requests = web.requests()
    report.repeated = requests - calm.requests

    report.faults += _replay_under_faults(deployment, faults, job.collection, rng)
    check_same(documents(client, job.collection), calm.replayed)
    assert web.requests() == requests
    assert client.status(job.id) == ended
    assert not client.system().dead_letters
    return report


def _replay_under_faults(deployment, faults, collection, rng):
    hold = deployment.settings["CHAOS_HOLD"]
    hold.touch()
    request = ReplayRequest(collection=collection, replace_rules=True, rules=RULES)
    progress = deployment.client.calls.Replay(request)
    assert not next(progress).done
    time.sleep(rng.uniform(0.2, 1))
    plan = [(rng.choice(["kill", "freeze"]), name) for name in ("parser", "indexer")]
    menders = [faults.strike(*fault, rng) for fault in plan]
    hold.unlink()
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda mend: mend(), menders))
    wait_until(lambda: next(progress).done, "the replay", PATIENCE)
    return [f"{kind} {name} in a replay" for kind, name in plan]
