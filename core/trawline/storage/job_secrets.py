"""A job's secrets in State: encrypted, wherever its fetchers have the key."""

import hmac
from dataclasses import replace

from trawline.settings import Settings
from trawline.storage.encryption import decrypt, encrypt
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Secrets

_TABLE, _KEY = "key-ids", "fetcher"


def note_fetcher_key(stores: Stores) -> None:
    """Tells whoever submits a job whether the fetchers could decrypt its secrets."""
    if stores.state.get(_TABLE, [_KEY]) != [own := _key_id(stores.settings)]:
        stores.state.put(_TABLE, {_KEY: own})


def put_secrets(stores: Stores, job_id: str, secrets: Secrets) -> None:
    private = Secrets(credentials=secrets.credentials, logins=secrets.logins)
    if private.credentials.ByteSize() or private.logins:
        data = private.SerializeToString()
        if token := encrypt(_with_shared_key(stores), data, job_id.encode()):
            secrets = Secrets(webhook_secret=secrets.webhook_secret, encrypted=token)
    stores.catalog.secrets.put(job_id, secrets)


def get_secrets(stores: Stores, job_id: str) -> Secrets | None:
    """None if this process lacks the key."""
    stored = stores.catalog.secrets.get(job_id) or Secrets()
    if stored.encrypted:
        if (data := decrypt(stores.settings, stored.encrypted, job_id.encode())) is None:
            return None
        stored.ClearField("encrypted")
        stored.MergeFromString(data)
    return stored


def _with_shared_key(stores: Stores) -> Settings:
    """Without TRAWLINE_SECRET_KEY, unless the fetchers have it too."""
    settings = stores.settings
    [theirs] = stores.state.get(_TABLE, [_KEY])
    is_shared = theirs == _key_id(settings) or (theirs is None and not settings.is_cluster)
    return settings if is_shared else replace(settings, secret_key="")


def _key_id(settings: Settings) -> bytes:
    return hmac.digest(settings.secret_key.encode(), b"key id", "sha256")[:8]
