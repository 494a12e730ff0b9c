"""The settings that take effect in a worker, which may be another process than the command.

Services note theirs in State, so that a command's own are never silently ignored. An embedded job
also keeps those that it depends on, since any later command may be the one to carry it on.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from ipaddress import collapse_addresses, ip_network
from pathlib import Path
from typing import Any, NamedTuple

from trawline.errors import WrongState
from trawline.settings import Settings, split_list
from trawline.storage.ports.state import Records
from trawline.v1.crawl_pb2 import Job

_TABLE = "service-settings"
# Read by whichever process takes the call, and so never noted.
CALL = "call"


class WorkerSetting(NamedTuple):
    service: str
    # Without it a job gives the same pages, so a command warns and does not refuse.
    is_minor: bool = False
    # A job that began with it must not go on without it.
    is_kept_by_job: bool = False


WORKER_SETTINGS = {
    "processors": WorkerSetting("parser", is_kept_by_job=True),
    "parse_seconds": WorkerSetting("parser"),
    "readers": WorkerSetting("parser", is_minor=True),
    "sinks": WorkerSetting("indexer"),
    "embedder_threads": WorkerSetting("embedder", is_minor=True),
    "proxy": WorkerSetting("fetcher", is_kept_by_job=True),
    "allow_networks": WorkerSetting("fetcher", is_kept_by_job=True),
    "ca_file": WorkerSetting("fetcher", is_kept_by_job=True),
    "host_patience_seconds": WorkerSetting("fetcher"),
    "chromium": WorkerSetting("fetcher", is_minor=True),
    "render_unsandboxed": WorkerSetting("fetcher", is_minor=True),
    "render_tabs": WorkerSetting("fetcher", is_minor=True),
    "concurrency": WorkerSetting("fetcher", is_minor=True),
    "fetchers": WorkerSetting("fetcher", is_minor=True),
    "lease_seconds": WorkerSetting("fetcher", is_minor=True),
    "embedding_model": WorkerSetting(CALL),
    "own_hosts": WorkerSetting(CALL),
    "max_rate": WorkerSetting(CALL),
    "max_connections": WorkerSetting(CALL),
    "max_pages": WorkerSetting(CALL),
    "max_jobs": WorkerSetting(CALL),
    "secret_key": WorkerSetting(CALL, is_minor=True),
}


def variable(name: str) -> str:
    return f"TRAWLINE_{name.upper()}"


def values_of(settings: Settings, services: Collection[str]) -> dict[str, str]:
    """As text that holds no secret and means the same on any machine. A default is empty."""
    default = Settings()
    return {
        name: ""
        if (value := getattr(settings, name)) == getattr(default, name)
        else _text(name, value)
        for name, setting in WORKER_SETTINGS.items()
        if setting.service in services
    }


def _text(name: str, value: Any) -> str:
    match name:
        case "secret_key":
            return "a key"
        case "ca_file":
            return (
                f"a file with SHA-256 {hashlib.sha256(Path(value).read_bytes()).hexdigest()[:16]}"
            )
        case "proxy":
            return re.sub(r"[^/]*@", "", value).rstrip("/")
    return (
        ",".join(split_list(value))
        if isinstance(value, str)
        else str(float(value)).removesuffix(".0")
    )


def note_settings(state: Records, settings: Settings, services: Iterable[str]) -> None:
    notes = {service: json.dumps(values_of(settings, [service])).encode() for service in services}
    if state.get(_TABLE, list(notes)) != list(notes.values()):  # A full disk can still be read.
        state.put(_TABLE, notes)


def noted_settings(state: Records) -> dict[str, str]:
    """Those that each service was last started with."""
    notes = state.scan(_TABLE).values()
    return {name: value for note in notes for name, value in json.loads(note).items()}


def is_met(name: str, wanted: str, actual: str) -> bool:
    """A list is met by any that includes it."""
    if name == "allow_networks":
        return _merged(f"{wanted},{actual}") == _merged(actual)
    return set(wanted.split(",")) - {""} <= set(actual.split(","))


def _merged(networks: str) -> list[Any]:
    parsed: list[Any] = [ip_network(text, strict=False) for text in split_list(networks)]
    return [list(collapse_addresses(n for n in parsed if n.version == v)) for v in (4, 6)]


def kept_by_job(state: Records, settings: Settings) -> dict[str, str]:
    """A cluster's workers are the operator's to change, so its jobs keep none."""
    if settings.is_cluster:
        return {}
    values = values_of(settings, ("fetcher", "parser"))
    # The running pipeline's too: the command that submits may outlive it, and take over.
    processors = f"{noted_settings(state).get('processors', '')},{values['processors']}"
    values["processors"] = ",".join(dict.fromkeys(split_list(processors)))
    return {n: value for n, value in values.items() if value and WORKER_SETTINGS[n].is_kept_by_job}


def check_job_settings(job: Job, actual: Mapping[str, str], otherwise: str) -> None:
    """Of the job's settings, those that `actual` names. `otherwise` is the user's other choice."""
    for name, wanted in sorted(job.settings.items()):
        # A proxy or a file of authorities may be replaced, as when it stops working.
        is_replaced = name in ("proxy", "ca_file") and actual.get(name)
        if name in actual and not is_replaced and not is_met(name, wanted, actual[name]):
            raise WrongState(
                f"job {job.id} ({job.collection}) was started with {variable(name)} set to "
                f"{wanted}, which this pipeline lacks; set that again, or {otherwise}"
            )
