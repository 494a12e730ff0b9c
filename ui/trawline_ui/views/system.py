"""System: the stores' health, live workers, lag and dead letters."""

import time

import streamlit as st
from markupsafe import Markup

from trawline.v1.api_pb2 import GetSystemResponse, ListDeadLettersRequest, RetryDeadLettersRequest
from trawline.wording import plural
from trawline_ui.connection import client
from trawline_ui.markup import badge, draw, errors_shown, figures, notice, table, tag
from trawline_ui.wording import ago, duration

_LETTERS_SHOWN = 100
_UNKNOWN = tag("p.quiet", "Unknown until the failing part is back.")


@st.fragment(run_every=3)
def show() -> None:
    view = st.container()  # Above the spinner, so that a slow answer moves nothing.
    with st.spinner("Checking the servers…"), view, errors_shown():
        system = client().system()
        draw(_heading(system), tag("h2", "Checks"), _checks(system))
        draw(tag("h2", "Workers"), _workers(system), tag("h2", "Lag"), _lags(system))
        draw(tag("h2", "Dead letters"))
        _dead_letters(system)


def _knows_workers(system: GetSystemResponse) -> bool:
    """While the store that holds a figure is down, the API leaves it at 0."""
    return any(check.ok for check in system.checks if check.name == "state")


def _heading(system: GetSystemResponse) -> Markup:
    failing = sum(not check.ok for check in system.checks)
    verdict = badge(f"{failing} failing", "bad") if failing else badge("Healthy", "good")
    work = {
        "workers": len(system.workers),
        "running_jobs": system.running_jobs,
        "pending": system.pending_urls,
    }
    return tag("h1", "System ", verdict) + figures(
        deployment=system.deployment.capitalize(),
        **(work if _knows_workers(system) else dict.fromkeys(work, "Unknown")),
        dead_letters=system.dead_letters if system.lags else "Unknown",
    )


def _checks(system: GetSystemResponse) -> Markup:
    rows = (
        (c.name, badge("OK", "good") if c.ok else badge("Failing", "bad"), c.detail)
        for c in system.checks
    )
    return table(("Part", "State", "Detail"), rows)


def _workers(system: GetSystemResponse) -> Markup:
    if not _knows_workers(system):
        return _UNKNOWN
    if not system.workers:
        return notice(
            "warn", "No worker is running. Start them with trawline up or trawline serve."
        )
    rows = (
        (w.service, w.id, w.handled, duration(time.time() - w.start_time), w.metrics_address)
        for w in sorted(system.workers, key=lambda worker: worker.service)
    )
    return table(("Service", "Worker", "URLs handled", "Up for", "Metrics"), rows)


def _lags(system: GetSystemResponse) -> Markup:
    waiting = {lag.topic: lag.messages for lag in system.lags}
    return (
        tag("p.quiet", "Messages waiting, by topic.") + figures(**waiting) if waiting else _UNKNOWN
    )


def _dead_letters(system: GetSystemResponse) -> None:
    if not system.dead_letters:
        none = tag("p.quiet", "None. A message that cannot be processed waits here to be retried.")
        draw(none if system.lags else _UNKNOWN)
        return
    st.button("Retry all", on_click=_retry_all)
    letters = client().calls.ListDeadLetters(ListDeadLettersRequest()).letters[:_LETTERS_SHOWN]
    rows = ((each.topic, each.url, each.error, ago(each.fail_time)) for each in letters)
    draw(table(("Topic", "URL", "Error", "Failed"), rows))


def _retry_all() -> None:
    with errors_shown():
        retried = client().calls.RetryDeadLetters(RetryDeadLettersRequest()).retried
        st.toast(f"{plural(retried, 'message')} put back")
