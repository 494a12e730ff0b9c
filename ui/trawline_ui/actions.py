"""Buttons that do something, and the message that says what came of it.

An action runs as a callback, since a run that the next input interrupts never reaches its button.
"""

from collections.abc import Callable
from secrets import token_hex
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import streamlit as st

from trawline.errors import TrawlineError
from trawline.wording import sentence
from trawline_ui.advice import error_in_words
from trawline_ui.markup import Tone, draw, notice, tag


class Result(NamedTuple):
    message: str = ""
    # The address to go to.
    destination: str = ""
    tone: Tone = "good"


Action = Callable[[], Result]
_RESULT, _SHOWN_AT, _SERIAL = "result", "result-shown-at", "result-serial"


def button(label: str, action: Action, is_primary: bool = False, key: str = "") -> None:
    st.button(
        label,
        key or label,
        on_click=_act,
        args=(action,),
        type="primary" if is_primary else "secondary",
    )


def submit_button(label: str, action: Action, is_primary: bool = True) -> None:
    st.form_submit_button(
        label, on_click=_act, args=(action,), type="primary" if is_primary else "secondary"
    )


def asking_button(label: str, question: str, answer: str, action: Action, key: str = "") -> None:
    """Acts only once `answer` is pressed too."""
    with st.popover(label, key=f"ask/{key or label}"):
        draw(tag("p.question", question))
        button(answer, action, is_primary=True, key=f"answer/{key or label}")


def _act(action: Action) -> None:
    try:
        result = action()
    except TrawlineError as error:
        result = Result(sentence(error_in_words(error)), tone="bad")
    st.session_state.update({_RESULT: result, _SHOWN_AT: None, _SERIAL: token_hex(4)})


def show_result(view: str) -> None:
    """Always one element, so that the forms below it stay mounted."""
    state, place = st.session_state, (view, st.query_params.to_dict())
    result = state.get(_RESULT, Result())
    if result.destination:
        state[_RESULT] = result._replace(destination="")
        _go_to(result.destination)
    state[_SHOWN_AT] = state.get(_SHOWN_AT) or place
    if state[_SHOWN_AT] != place:
        result = state[_RESULT] = Result()
    dismiss = tag("label", tag("input", type="checkbox", **{"aria-label": "Dismiss"}), "×")
    shown = notice(result.tone, tag("span", result.message), dismiss) if result.message else ""
    # The serial has the same message drawn, and announced, again.
    draw(tag("div.result", shown, **{"data-serial": state.get(_SERIAL, "")}))


def _go_to(address: str) -> None:
    parts = urlsplit(address)
    page = st.Page(lambda: None, url_path=parts.path.strip("/"))
    st.switch_page(page, query_params=dict(parse_qsl(parts.query)))
