"""The exact list of held-back changes, to confirm or drop."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from trawline.crawl.globs import Globs
from trawline.errors import WrongState
from trawline.rpc.json_format import enum_name
from trawline.v1.api_pb2 import HeldChange, ListHeldChangesRequest
from trawline.v1.crawl_pb2 import Job
from trawline.wording import plural, sentence
from trawline_ui import address
from trawline_ui.actions import Result, submit_button
from trawline_ui.connection import client
from trawline_ui.forms import Form
from trawline_ui.markup import draw, empty_state, outside_link, table, tag
from trawline_ui.views.ledger import meaning_and_remedy, paging

_PAGE_SIZE = 100


def tab(count: int) -> dict[str, str]:
    return {"held": f"Held back ({count:,})"} if count else {}


def show(jobs: Sequence[Job], job_id: str = "", collection: str = "") -> None:
    """The changes of one job or of a collection. `jobs` are those that hold them."""
    request = ListHeldChangesRequest(
        job_id=job_id, collection=collection, limit=_PAGE_SIZE, cursor=address.text("cursor")
    )
    response = client().calls.ListHeldChanges(request)
    if not response.changes:
        draw(empty_state("Nothing more is held back"), paging(""))
        return
    _decision_form([job.id for job in jobs])
    draw(
        table(("URL", "If confirmed", "Why"), map(_row, response.changes)), paging(response.cursor)
    )


def _row(change: HeldChange) -> Sequence[object]:
    action = enum_name(HeldChange.Action, change.action).capitalize()
    why = sentence(change.detail) or meaning_and_remedy(change.reason)[0]
    return outside_link(change.url), action, why


def _decision_form(job_ids: Sequence[str]) -> None:
    form, api = Form("held", labels={"match": "Only for the pages that match"}), client()
    with st.form(form.key, enter_to_submit=False):
        about = "Confirming applies these changes. Dropping keeps the stored pages as they are."
        draw(tag("p.quiet", about))
        form.text_box("match", "All of them; or such as */news/*")
        with st.container(horizontal=True):
            confirm = partial(_decide, api.confirm_removals, "Applied", job_ids, form)
            submit_button("Confirm held changes", confirm)
            drop = partial(_decide, api.drop_held, "Dropped", job_ids, form)
            submit_button("Drop held changes", drop, is_primary=False)


def _decide(
    call: Callable[[str, Sequence[str]], Job], verb: str, job_ids: Sequence[str], form: Form
) -> Result:
    """Only for the jobs that were listed, so that nothing a later one holds is applied unseen."""
    match, total = form.items("match"), 0
    globs = Globs(match)
    for job_id in job_ids:
        if count := sum(1 for c in client().held(job_id) if not globs or globs.first_match(c.url)):
            call(job_id, match)
            total += count
    if not total:
        raise WrongState("no held-back page matches that" if match else "these no longer wait")
    return Result(f"{verb} {plural(total, 'change')}.")
