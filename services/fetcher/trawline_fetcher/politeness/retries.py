"""Which answers are worth another request, and after how long."""

from trawline.crawl.reasons import Reason
from trawline_fetcher.http.answers import Answer, Failure, Response
from trawline_fetcher.http.headers import retry_after

ATTEMPTS = 3
ATTEMPTS_WHEN_ASKED_TO_WAIT = 6
# From a proxy whose site does not answer. Those from 520 are Cloudflare's.
_GATEWAY_STATUSES = frozenset({502, 503, 504, 520, 521, 522, 523, 524, 530})
_TRANSIENT_STATUSES = _GATEWAY_STATUSES | {408, 425, 429, 500}
_UNREACHABLE = (Reason.CONNECTION, Reason.TIMEOUT, Reason.DNS, Reason.TLS)


def is_unreachable(answer: Answer) -> bool:
    """The request did not get through to the site itself, as happens while it restarts."""
    if isinstance(answer, Failure):
        return answer.reason in _UNREACHABLE
    return answer.status in _GATEWAY_STATUSES


def may_be_outage(answer: Answer) -> bool:
    """The trouble may be the host's and not the URL's."""
    if isinstance(answer, Failure):
        return answer.transient or answer.reason in _UNREACHABLE
    return answer.status in _TRANSIENT_STATUSES


def asked_wait(answer: Answer, attempts: int) -> float | None:
    """The seconds for which the whole host is to be left alone, if it asked."""
    if isinstance(answer, Failure) or answer.status not in (429, 503):
        return None
    asked = retry_after(answer.headers)
    return 2.0 ** (attempts - 1) if asked is None and answer.status == 429 else asked


def pause_before_retry(answer: Answer, attempts: int) -> float | None:
    """None when there is to be no retry."""
    if asked_wait(answer, attempts) is not None:  # The throttle does the waiting.
        return 0 if attempts < ATTEMPTS_WHEN_ASKED_TO_WAIT else None
    if isinstance(answer, Response):
        allowed = ATTEMPTS if answer.status in _TRANSIENT_STATUSES else 1
    else:
        allowed = ATTEMPTS - (answer.reason == Reason.TIMEOUT) if answer.transient else 1
    return 0.5 * 3.0 ** (attempts - 1) if attempts < allowed else None


def describe(answer: Answer) -> str:
    return answer.detail if isinstance(answer, Failure) else f"HTTP {answer.status}"
