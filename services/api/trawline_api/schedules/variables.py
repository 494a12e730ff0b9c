"""The values of the `${NAME}` references in a scheduled crawl's secrets."""

import json
import os
from collections.abc import Mapping

from trawline.crawl.urls import origin_of
from trawline.errors import WrongState
from trawline.settings import Settings
from trawline.storage.encryption import decrypt, encrypt
from trawline.v1.pipeline_pb2 import SavedCrawl
from trawline_api.jobs.saved_crawls import variables_of


def encrypt_variables(settings: Settings, saved: SavedCrawl, given: Mapping[str, str]) -> bytes:
    """Those that the crawl needs, but for any that the API reads from its own environment."""
    names = set(variables_of(saved)) - _own_variables(settings).keys()
    if not (values := {name: given[name] for name in sorted(names) if given.get(name)}):
        return b""
    if encrypted := encrypt(settings, json.dumps(values).encode(), _context(saved)):
        return encrypted
    raise WrongState(
        f"a schedule cannot keep {', '.join(values)} without a key: give every API "
        "TRAWLINE_SECRET_KEY, or set the variables there and list them in "
        "TRAWLINE_SCHEDULE_VARIABLES"
    )


def variables_for(settings: Settings, saved: SavedCrawl, encrypted: bytes) -> dict[str, str]:
    """Without the stored ones, if the key or the crawl's sites have changed since."""
    stored = decrypt(settings, encrypted, _context(saved)) if encrypted else None
    return dict(json.loads(stored or "{}")) | _own_variables(settings)


def _own_variables(settings: Settings) -> dict[str, str]:
    """Only those that the operator lists, since any caller could have one sent to a site."""
    names = settings.schedule_variables.replace(",", " ").split()
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def _context(saved: SavedCrawl) -> bytes:
    """A later crawl of other sites into the collection must not be given the values."""
    form = saved.references.login
    origins = set(map(origin_of, filter(None, (*saved.seeds.urls, form.url))))
    return " ".join(["schedule", *sorted(origins), *form.hosts]).encode()
