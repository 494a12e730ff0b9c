"""Webhook signatures, as Standard Webhooks describes them."""

import hmac
from base64 import b64decode, b64encode

from trawline.errors import InvalidInput

_ENCODED = "whsec_"


def signing_key(secret: str) -> bytes:
    if not secret.startswith(_ENCODED):
        return secret.encode()
    try:
        return b64decode(secret.removeprefix(_ENCODED), validate=True)
    except ValueError:
        raise InvalidInput(
            f"a webhook secret that starts {_ENCODED} must go on in base64"
        ) from None


def signature(secret: str, id_: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(signing_key(secret), f"{id_}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{b64encode(digest).decode()}"
