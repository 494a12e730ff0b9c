"""What OpenSearch's statuses and error types mean for the caller."""

from typing import Any

from opensearchpy import OpenSearchException, SSLError, TransportError

from trawline.errors import Misconfigured, Unavailable, one_line

INDEX_CLOSED = "index_closed_exception"
INDEX_MISSING = "index_not_found_exception"
TOO_LARGE = 413
# 429 stands for a full queue, heap or disk.
_OUTAGES = {408, 429, 502, 503, 504}
_REMEDIES = {
    401: "check the user and password in TRAWLINE_OPENSEARCH",
    403: "check the user's permissions and the index's blocks",
    TOO_LARGE: "raise http.max_content_length, or the limit of the proxy in front",
}


class Failure:
    """The error of a request, or of one item in it."""

    def __init__(self, status: int | None, error: dict[str, Any]) -> None:
        # None when nothing answered, or when the answer gives no status.
        self.status = status
        self.type = error.get("type", "")
        self.reason = one_line(Exception(error.get("reason") or self.type))
        self._index = error.get("index", "")

    @property
    def is_the_items_fault(self) -> bool:
        return self.status in (400, 409, TOO_LARGE) and self.type != INDEX_CLOSED

    def as_error(self, address: str) -> Unavailable:
        server = f"OpenSearch at {address}"
        if self.type == INDEX_CLOSED:
            return Misconfigured(
                f"{server}: the index {self._index} is closed; POST /{self._index}/_open opens it"
            )
        if self.status is None or self.status in _OUTAGES:
            return Unavailable(f"{server}: {self.reason}")
        remedy = f"; {_REMEDIES[self.status]}" if self.status in _REMEDIES else ""
        return Misconfigured(f"{server} answers {self.status}: {self.reason}{remedy}")


def failure_of(error: TransportError) -> Failure:
    status = error.status_code if isinstance(error.status_code, int) else None
    body = error.info.get("error") if isinstance(error.info, dict) else None
    if isinstance(body, dict):
        cause = (body.get("root_cause") or [body])[0]
        return Failure(status, cause)
    return Failure(status, {"reason": error.error or "no reason given"})


def translate(error: OpenSearchException, address: str) -> Unavailable:
    if isinstance(error, TransportError) and not isinstance(error, SSLError):
        return failure_of(error).as_error(address)
    # TLS failed, or what answered is not OpenSearch.
    cause = error.args[1] if len(error.args) > 1 else error
    return Misconfigured(f"OpenSearch at {address}: {one_line(cause)}")
