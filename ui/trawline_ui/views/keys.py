"""A collection's search box: try it, make a key, and copy the script tag."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from trawline.crawl.options import Option
from trawline.crawl.urls import origin_of, seed_url
from trawline.errors import InvalidInput
from trawline.net.same_origin import names_loopback
from trawline.v1.api_pb2 import SearchKey
from trawline_ui.actions import Result, asking_button, submit_button
from trawline_ui.box_preview import preview_link
from trawline_ui.connection import client
from trawline_ui.crawl_settings import read_number
from trawline_ui.forms import Form
from trawline_ui.markup import draw, facts, notice, tag
from trawline_ui.wording import ago

_LABELS = {
    "origins": "Sites that show the box",
    "address": "Where visitors reach the search port",
    "key_rate": "Searches a second",
}
_RATE = Option(float, range=(0.01, 100_000))
_NEW_KEYS = "new-keys"


def show(name: str, seeds: Sequence[str]) -> None:
    about = "One script tag puts a search box for this collection on your site."
    draw(tag("div.ends.wraps", tag("p", about), preview_link(name)))
    initial = {
        "origins": "".join(map(origin_of, seeds[:1])),
        "address": client().search_box().address,
    }
    form = Form(f"key/{name}", initial, is_kept=True, labels=_LABELS)
    with st.form(form.key):
        form.row({"origins": "https://example.com", "address": "", "key_rate": "50"})
        form.checkbox("publish_signed_in")
        submit_button("Make a search key", partial(_create, name, form))
    keys = [key for key in client().list_keys() if name in key.collections]
    if keys:
        draw(tag("h2", "Keys"))
    for key in reversed(keys):
        _show_key(key)


def _create(name: str, form: Form) -> Result:
    for field in ("origins", "address"):
        if not form.items(field):
            raise InvalidInput(f"fill in “{_LABELS[field]}”")
    address, rate = seed_url(form.text("address")).removesuffix("/search.js"), form.text("key_rate")
    created = client().create_key(
        [name],
        form.items("origins"),
        rate=read_number(rate, _RATE, f"“{_LABELS['key_rate']}”") if rate else 0,
        publish_signed_in=form.value("publish_signed_in"),
    )
    st.session_state.setdefault(_NEW_KEYS, {})[created.details.id] = (
        address.rstrip("/"),
        created.key,
    )
    return Result("The key is made. Copy its script tag below now: it cannot be shown again.")


def _show_key(key: SearchKey) -> None:
    about = (
        ", ".join(key.origins),
        f"{key.rate:g} searches a second",
        f"made {ago(key.create_time)}",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        draw(tag("b", f"Key {key.id}"), facts(*about))
        question = f"Revoke the key {key.id}? The boxes that use it stop working at once."
        asking_button("Revoke", question, "Revoke the key", partial(_revoke, key.id), key.id)
    if new := st.session_state.get(_NEW_KEYS, {}).get(key.id):
        _show_script_tag(*new)


def _show_script_tag(address: str, key: str) -> None:
    script = tag("script", src=f"{address}/search.js", **{"data-key": key}, defer="")
    st.code(str(script).replace(' defer=""', " defer"), language=None, wrap_lines=True)
    if names_loopback(urlsplit(address).netloc):
        caution = (
            "This address works only on the server's own machine. For visitors, publish the "
            "search port behind your HTTPS proxy, and put that address in the tag."
        )
        draw(notice("warn", caution))


def _revoke(key_id: str) -> Result:
    client().revoke_key(key_id)
    return Result("The key is revoked.")
