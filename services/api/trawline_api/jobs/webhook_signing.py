"""Webhook signatures, as Standard Webhooks describes them."""

import hmac
from base64 import b64decode, b64encode

from trawline.errors import InvalidInput

_ENCODED = "whsec_"


def signing_key(secret: str) -> bytes:
    """Standard Webhooks libraries take a `whsec_` secret as text, and any other as bytes."""
    if not secret.startswith(_ENCODED):
        return secret.encode()
    encoded = secret.removeprefix(_ENCODED)
    try:
        return b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise InvalidInput(
            f"a webhook secret that starts {_ENCODED} must go on in base64"
        ) from None


def signature(secret: str, id_: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(signing_key(secret), f"{id_}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{b64encode(digest).decode()}"
