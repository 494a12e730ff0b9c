"""Makes sure that the settings of the process that does the work are the ones that were meant."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from trawline.errors import WrongState
from trawline.runtime.worker_settings import (
    WORKER_SETTINGS,
    check_job_settings,
    is_met,
    noted_settings,
    values_of,
    variable,
)
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import Job
from trawline_cli.output import note


@dataclass(frozen=True, slots=True)
class Superseded:
    """Unfinished work that the command deletes or does again, whose settings do not matter."""

    # A collection's name.
    jobs_of: str = ""
    # Likewise, or empty for every collection.
    replays_of: str | None = None


def check_own_settings(
    settings: Settings,
    services: Collection[str],
    actual: Mapping[str, str],
    where: str,
    strict: bool,
) -> None:
    """Refuse, or with little at stake warn, if the services `where` lack a setting of ours."""
    notes = []
    for name, wanted in values_of(settings, services).items():
        setting = WORKER_SETTINGS[name]
        if wanted and name not in actual:
            notes.append(
                f"{variable(name)} applies only if the {setting.service} is started with it"
            )
        elif not is_met(name, wanted, actual.get(name, "")):
            theirs = f"has it set to {actual[name]}" if actual[name] else "does not have it"
            problem = (
                f"{variable(name)} has no effect here: the work is done by {where}, which {theirs}"
            )
            if strict and not setting.is_minor:
                raise WrongState(f"{problem}; start that with the same setting, or unset it here")
            notes.append(problem)
    for line in notes:
        note(f"trawline: {line}")


def check_unfinished_work(
    stores: Stores, services: Collection[str], superseded: Superseded
) -> None:
    """Refuse to carry on another process's work without its settings."""
    own, reading = values_of(stores.settings, services), values_of(stores.settings, ["parser"])
    for job in (record.job for record in stores.catalog.live_jobs.all().values()):
        if job.collection == superseded.jobs_of or not job.settings:
            continue
        if stores.state.counters(job.id).get("fetched"):
            check_job_settings(job, reading, "delete its collection")
        if "fetcher" in services and job.state in (Job.QUEUED, Job.RUNNING):
            check_job_settings(job, own, f"`trawline pause {job.id}`")
    if superseded.replays_of != "":
        _check_replays(stores, own["processors"], superseded.replays_of)


def _check_replays(stores: Stores, processors: str, except_for: str | None) -> None:
    earlier = noted_settings(stores.state).get("processors", "")
    if is_met("processors", earlier, processors):
        return
    exempt = stores.catalog.collection(except_for).id if except_for else None
    replays = (task.replay for task in stores.catalog.tasks.all().values() if task.replay.ends)
    if any(not replay.done and replay.collection_id != exempt for replay in replays):
        raise WrongState(
            f"a replay was started with TRAWLINE_PROCESSORS set to {earlier}, and has not ended; "
            "run it again with that"
        )
