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


@st.fragment(run_every=3)
def show() -> None:
    with errors_shown():
        system = client().system()
        failing = sum(not check.ok for check in system.checks)
        verdict = badge(f"{failing} failing", "bad") if failing else badge("Healthy", "good")
        lags = table(("Topic", "Messages waiting"), ((g.topic, g.messages) for g in system.lags))
        draw(
            tag("h1", "System ", verdict),
            figures(
                deployment=system.deployment.capitalize(),
                workers=len(system.workers),
                running_jobs=system.running_jobs,
                pending=system.pending_urls,
                dead_letters=system.dead_letters,
            ),
            tag(
                "div.results",
                tag("div", tag("h2", "Checks"), _checks(system)),
                tag("div", tag("h2", "Lag"), lags),
            ),
            tag("h2", "Workers"),
            _workers(system),
            tag("h2", "Dead letters"),
        )
        _dead_letters(system.dead_letters)


def _checks(system: GetSystemResponse) -> Markup:
    rows = (
        (c.name, badge("OK", "good") if c.ok else badge("Failing", "bad"), c.detail)
        for c in system.checks
    )
    return table(("Part", "State", "Detail"), rows)


def _workers(system: GetSystemResponse) -> Markup:
    if not system.workers:
        return notice(
            "warn", "No worker is running. Start them with trawline up or trawline serve."
        )
    rows = (
        (w.service, w.id, w.handled, duration(time.time() - w.start_time), w.metrics_address)
        for w in sorted(system.workers, key=lambda worker: worker.service)
    )
    return table(("Service", "Worker", "URLs handled", "Up for", "Metrics"), rows)


def _dead_letters(count: int) -> None:
    if not count:
        draw(tag("p.quiet", "None. A message that cannot be processed waits here to be retried."))
        return
    calls = client().calls
    if st.button("Retry all"):
        retried = calls.RetryDeadLetters(RetryDeadLettersRequest()).retried
        st.toast(f"{plural(retried, 'message')} put back")
    letters = calls.ListDeadLetters(ListDeadLettersRequest()).letters[:_LETTERS_SHOWN]
    rows = ((each.topic, each.url, each.error, ago(each.fail_time)) for each in letters)
    draw(table(("Topic", "URL", "Error", "Failed"), rows))
