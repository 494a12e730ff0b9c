"""The inputs for a crawl's settings, which the Crawl form and a collection's Settings share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from trawline.crawl.options import DEFAULTS
from trawline_ui.forms import Form

_DEPTH = f"{DEFAULTS['depth']}; all for the whole site"
_LIMITS = ("max_pages", "max_pages_per_host", "max_page_bytes")
_PACE = ("rate", "connections", "timeout_seconds")
_LOGIN = ("login.url", "user", "password", "cookie", "header", "basic_auth")


def seeds(form: Form, is_fixed: bool = False) -> None:
    form.text_box("urls", "A URL, or several with spaces between", disabled=is_fixed)


def reach(form: Form, depth: str = _DEPTH, third: Mapping[str, str] | None = None) -> None:
    """`depth` is a placeholder, and `third` one more text box with its own."""
    first, second, *others = st.columns(3 if third else 2)
    with first:
        about = "1 is only these pages, 2 adds the pages they link to, and all has no limit."
        form.text_box("depth", depth, help=about)
    with second:
        form.select("scope")
    for column, (name, placeholder) in zip(others, (third or {}).items(), strict=True):
        with column:
            form.text_box(name, placeholder)


def links(form: Form) -> None:
    switches = ("sitemaps", "follow_traps", "ignore_robots")
    with _group(form, "Which links", "include", "exclude", *switches):
        form.row({"include": "*/docs/*", "exclude": "*/archive/* *.pdf"})
        for name in switches:
            form.checkbox(name)


def content(form: Form) -> None:
    is_rendering_chosen = form.value("render") not in ("", DEFAULTS["render"])
    with _group(form, "Content", "content", "remove", "semantic", is_open=is_rendering_chosen):
        selectors = {"content": "A CSS selector, such as main", "remove": ".banner, #comments"}
        form.row(selectors)
        form.radio("render")
        form.checkbox("semantic")


def limits(form: Form) -> None:
    with _group(form, "Limits and pace", *_LIMITS, *_PACE, "user_agent"):
        for names in (_LIMITS, _PACE):
            form.row({name: _default(name) for name in names})
        form.text_box("user_agent", DEFAULTS["user_agent"])


def signing_in(form: Form, can_publish: bool = True) -> None:
    with _group(form, "Signing in", *_LOGIN):
        form.row({"login.url": "The URL of the page with the form", "login.hosts": "None"})
        form.row({"user": "", "password": ""}, secrets=("password",))
        form.row({"user_field": "username", "password_field": "password"})
        st.caption("Or, for a site with no form:")
        others = {"cookie": "name=value; name=value", "header": "Name: value"}
        others["basic_auth"] = "user:password"
        form.row(others, secrets=tuple(others))
        if can_publish:
            form.checkbox("publish_signed_in")


@contextmanager
def _group(form: Form, title: str, *names: str, is_open: bool = False) -> Iterator[None]:
    """Open if it holds a value, so that none applies unseen."""
    with st.expander(title, is_open or any(map(form.value, names))):
        yield


def _default(name: str) -> str:
    unlimited = "; max for no limit" * (name == "rate")
    return f"{DEFAULTS[name]:,}{unlimited}" if name in DEFAULTS else "No limit"
