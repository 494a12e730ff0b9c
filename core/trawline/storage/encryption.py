"""Encrypts credentials and cookies, with a key that is never kept beside the data."""

import hashlib
import hmac
import os
import secrets
import tempfile
from base64 import urlsafe_b64encode
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from trawline.settings import Settings

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


def encrypt(settings: Settings, data: bytes, context: bytes) -> bytes:
    """Empty if there is no key. Only the same `context` decrypts it."""
    key = settings.secret_key.encode() or _own_key(settings, create=True)
    return _cipher(key, context).encrypt(data) if key else b""


def decrypt(settings: Settings, token: bytes, context: bytes) -> bytes | None:
    """None if the key that encrypted it is not at hand."""
    from cryptography.fernet import InvalidToken

    for key in filter(None, (settings.secret_key.encode(), _own_key(settings, create=False))):
        with suppress(InvalidToken):
            return _cipher(key, context).decrypt(token)
    return None


def slow_hash(secret: bytes, salt: bytes) -> bytes:
    """Recognises a secret again, and makes guessing it from the result costly."""
    return hashlib.scrypt(secret, salt=salt, n=1 << 12, r=8, p=1, dklen=32)


def _cipher(key: bytes, context: bytes) -> "Fernet":
    from cryptography.fernet import Fernet  # Slow to import, and most crawls have no secrets.

    return Fernet(urlsafe_b64encode(hmac.digest(key, context, "sha256")))


def _own_key(settings: Settings, create: bool) -> bytes:
    """Embedded only: a cluster's processes would each have a different file."""
    if settings.is_cluster:
        return b""
    from platformdirs.unix import Unix

    # ~/.config on macOS too, where the usual folder for settings is the data folder itself.
    path = Unix("trawline").user_config_path / "secret.key"
    if path.resolve().is_relative_to(settings.data_folder().resolve()):
        return b""
    try:
        if create and not path.exists():
            _create(path)
        return path.read_bytes().strip()
    except OSError:
        return b""


def _create(path: Path) -> None:
    """The file appears whole and with mode 0600, and of two at once the first stands."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as file:
        file.write(secrets.token_hex(32).encode())
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(file.name, path)
