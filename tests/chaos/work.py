"""The kinds of work that faults land on. Making one starts it."""

import math
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.chaos.deployments import patiently
from trawline.crawl.accounting import fill_counts
from trawline.errors import WrongState
from trawline.v1.api_pb2 import ReplayRequest
from trawline.v1.crawl_pb2 import Field, Rule
from trawline_api.migration.run import is_current

# Given to a replay, so that every document has to change.
RULES = [Rule(fields=[Field(name="name", css="title::text")])]


class Work:
    name = ""
    fetches = False
    # Whether faults may land on it, and whether its end is a result to compare.
    is_troubled = has_result = True
    # Of its faults, those that may hit a process that is still starting.
    share_while_starting = 0.1

    def __init__(self, run):
        self._run, self._deployment = run, run.deployment

    def progress(self):
        """Changes each time that the work has moved on far enough for more faults."""

    def is_under_way(self):
        """Whether it is time for the faults that are required."""
        return True

    def aim(self, faults):
        """Those of the deployment's faults that would trouble this work."""
        return faults

    def required(self, faults):
        """Some of the deployment's faults, for work that would otherwise end before any landed."""
        return []

    def release(self):
        """Until this, the work cannot end."""

    def is_done(self):
        raise NotImplementedError

    def finish(self):
        """Called once it is done and every fault is mended, if it is the last."""


class Job(Work):
    """The first crawl, or a refresh on a later day."""

    fetches = True

    def __init__(self, run, day):
        super().__init__(run)
        self.name = "crawl" if day == "first" else f"refresh ({day})"
        run.web.show(day)
        run.web.gate.clear()
        self._job = self._submit_once(self._crawl if day == "first" else self._refresh)
        self._well_begun = run.rng.uniform(0.05, 0.25) * run.web.size

    def _crawl(self):
        run = self._run
        return self._deployment.submit(*run.web.seeds, collection=run.collection, **run.options)

    def _refresh(self):
        return self._deployment.client.refresh(self._run.collection).job

    def _submit_once(self, submit):
        """A call that fails may have made the job all the same."""
        client = self._deployment.client
        [count] = patiently(lambda: [len(client.jobs())], "the API")
        return patiently(
            lambda: jobs[0] if len(jobs := client.jobs()) > count else submit(), "a job"
        )

    def _record(self):
        return self._deployment.stores.catalog.job(self._job.id)

    def _closed(self):
        fill_counts(self._job, self._deployment.stores.state.counters(self._job.id))
        return self._job.counts.discovered - self._job.counts.pending

    def progress(self):
        record = self._record()
        last_step = record.phase, record.proposals_judged, record.awaits_vectors
        vectors = self._deployment.stores.catalog.vector_sets.get(record.collection_id)
        embedded = record.awaits_vectors and vectors and list(vectors.offsets)
        return self._closed() // self._deployment.stride, last_step, embedded

    def is_under_way(self):
        return self._closed() >= self._well_begun

    def release(self):
        self._run.web.gate.set()

    def is_done(self):
        return self._record().job.end_time > 0

    def finish(self):
        patiently(lambda: self._deployment.finish(self._job), "the job")


class OldJob(Job):
    """A job of the release that wrote format 1, whose stores this code must not open yet."""

    is_troubled = has_result = False

    def _refresh(self):
        return self._crawl()

    def is_done(self):
        return self._deployment.client.status(self._job.id).end_time > 0


class Replay(Work):
    name = "replay"

    def __init__(self, run):
        super().__init__(run)
        self._catalog = self._deployment.stores.catalog
        self._hold = Path(self._deployment.settings["CHAOS_HOLD"])
        self._hold.touch()
        request = ReplayRequest(collection=run.collection, replace_rules=True, rules=RULES)
        patiently(lambda: [next(self._deployment.client.calls.Replay(request))], "the replay")
        self._well_begun = time.monotonic() + run.rng.uniform(0.2, 1)

    def is_under_way(self):
        return time.monotonic() > self._well_begun

    def required(self, faults):
        kinds, names = ("kill", "freeze"), ("parser", "indexer", "child")
        return self._run.rng.sample([f for f in faults if f[0] in kinds and f[1] in names], 2)

    def progress(self):
        return self._catalog.replay_progress.all()

    def release(self):
        self._hold.unlink(missing_ok=True)

    def is_done(self):
        tasks = self._catalog.tasks.all().values()
        return all(task.replay.done for task in tasks if task.HasField("replay"))


class Edit(Work):
    """A call that changes pages outside any job. It is made again if it fails, as a user would."""

    share_while_starting = 0.5

    def __init__(self, run, name, match):
        super().__init__(run)
        self.name, self._catalog = name, self._deployment.stores.catalog
        client, self._started = self._deployment.client, time.monotonic()
        job = patiently(client.jobs, "the API")[0]
        call = {
            "confirmation": lambda: client.confirm_removals(job.id, match),
            "drop": lambda: client.drop_held(job.id, match),
            "deletion": lambda: client.delete_pages(run.collection, match),
        }[name]
        thread = ThreadPoolExecutor(1)
        self._call = thread.submit(patiently, lambda: self._attempt(call), f"the {name}")
        thread.shutdown(wait=False)

    def _attempt(self, call):
        with suppress(WrongState):  # An earlier attempt has left nothing to decide.
            call()
        return True

    def progress(self):
        """It has no count, so faults come at growing intervals, and only a few."""
        return min(int(math.log2(1 + 50 * (time.monotonic() - self._started))), 7)

    def aim(self, faults):
        return [fault for fault in faults if fault[1] in ("api", "indexer", "up", "child")]

    def is_done(self):
        if not self._call.done():
            return False
        return self._call.result() and not self._catalog.tasks.all()


class Migration(Work):
    """Stops the old release and starts this one. Each attempt gets longer than the last."""

    name = "migration"
    share_while_starting = 1

    def __init__(self, run):
        super().__init__(run)
        deployment = self._deployment
        counts = {name: len(group) for name, group in deployment.processes.items()}
        for name in [name for name, count in counts.items() for _ in range(count)]:
            deployment.stop(name, signal.SIGTERM)
        deployment.settings = run.settings_after_upgrade
        self._attempts = dict.fromkeys(counts, 0)
        self._migrator, self._seconds, self._due, self._number = "", 0.04, 0.0, 0
        for name in counts:  # One of each, so that a log names its process.
            deployment.start(name)

    def progress(self):
        for name, known in self._attempts.items():
            log = (self._deployment.folder / f"{name}.log").read_text()
            if (attempts := log.count("upgrading to format 2: jobs")) > known:
                self._attempts[name], self._migrator = attempts, name
                self._seconds *= 1.4
                self._due = time.monotonic() + self._seconds * self._run.rng.uniform(0.5, 1)
        if self._due and time.monotonic() > self._due:
            self._due, self._number = 0, self._number + 1
        return self._number

    def aim(self, faults):
        # Only in a cluster does another process take over from a frozen one.
        kinds = ["kill"] * 4 + ["terminate"] + ["freeze"] * bool(self._deployment.servers)
        return [(kind, self._migrator) for kind in kinds]

    def is_done(self):
        return is_current(self._deployment.stores)
