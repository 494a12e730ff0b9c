"""How a collection is crawled: in brief, and as a form."""

from dataclasses import replace
from functools import partial

import streamlit as st
from markupsafe import Markup

from trawline.errors import TrawlineError
from trawline.v1.api_pb2 import GetSavedCrawlResponse, ReplayRequest
from trawline.wording import plural
from trawline_ui import crawl_settings
from trawline_ui.actions import Result, submit_button
from trawline_ui.advice import error_in_words
from trawline_ui.connection import client
from trawline_ui.forms import Form, Values
from trawline_ui.labels import CHOICES, LABELS
from trawline_ui.markup import draw, outside_link, tag
from trawline_ui.views import crawl_fields


def _values(saved: GetSavedCrawlResponse) -> Values:
    values = crawl_settings.form_values(saved.seeds, saved.options, saved.rules)
    return {**values, "semantic": saved.semantic}


def summary(saved: GetSavedCrawlResponse) -> Markup:
    """The seeds, the reach, and whatever else is not the default."""
    seeds = [tag("div", outside_link(seed)) for seed in saved.seeds]
    if more := saved.seed_count - len(saved.seeds):
        seeds.append(tag("div.quiet", f"and {more:,} more"))
    depth = "No limit" if saved.options.depth < 0 else str(saved.options.depth)
    values = {**_values(saved), "urls": Markup().join(seeds), "depth": depth}
    shown = {LABELS[name]: _in_words(name, value) for name, value in values.items() if value}
    if fields := sum(len(rule.fields) for rule in saved.rules):
        shown["Extraction rules"] = plural(fields, "field")
    if saved.signs_in:
        shown["Signs in"] = "Yes"
    return tag("dl.details.wide", *(tag("dt", k) + tag("dd", v) for k, v in shown.items()))


def _in_words(name: str, value: str | bool) -> str:
    return "Yes" if isinstance(value, bool) else CHOICES.get(name, {}).get(value, value)


def show(name: str, saved: GetSavedCrawlResponse) -> None:
    form = Form(f"settings/{name}", _values(saved))
    with st.form(form.key):
        crawl_fields.seeds(form, is_fixed=saved.seed_count > len(saved.seeds))
        crawl_fields.reach(form)
        crawl_fields.links(form)
        crawl_fields.content(form)
        crawl_fields.limits(form)
        submit_button("Save settings", partial(_save, name, form))
    draw(tag("p.quiet.small", "To change how it signs in, crawl it again from the Crawl form."))


def _save(name: str, form: Form) -> Result:
    """Only what was edited is sent, so that a value that the form cannot write exactly stays."""
    saved = client().saved_crawl(name)
    form = replace(form, initial=_values(saved))
    seeds = crawl_settings.read_seeds(form) if form.is_changed("urls") else []
    options = {k: v for k, v in crawl_settings.read_options(form).items() if form.is_changed(k)}
    # The collection remembers its vectors. As an option, they would come back with each refresh.
    client().update_crawl(name, *seeds, **options | {"semantic": False})
    if not any(map(form.is_changed, ("content", "remove", "semantic"))):
        return Result("Saved. The next refresh uses these settings.")
    try:
        _read_again(name, form, saved)
    except TrawlineError as error:
        rest = "The settings outside “Content” were saved."
        raise TrawlineError(f"{error_in_words(error)}. {rest}") from None
    return Result("Saved. The stored pages are being read again with these settings.")


def _read_again(name: str, form: Form, saved: GetSavedCrawlResponse) -> None:
    rules = crawl_settings.read_rules(form, saved.rules)
    request = ReplayRequest(collection=name, replace_rules=True, rules=rules)
    if form.is_changed("semantic"):
        request.semantic = form.value("semantic")
    next(iter(client().calls.Replay(request)))  # It carries on without its caller.
