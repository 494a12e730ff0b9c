"""One page as it was stored, with the search's matches marked."""

import streamlit as st
from markupsafe import Markup

from trawline.v1.api_pb2 import GetPageRequest, SearchRequest
from trawline.wording import plural
from trawline_ui import address
from trawline_ui.connection import client
from trawline_ui.markup import draw, outside_link, tag
from trawline_ui.views.words import word_counts
from trawline_ui.wording import ago

# Streamlit's own frame may run scripts as the app, so it holds only this one, which may not.
_FRAME = Markup(
    '<!doctype html><body style="margin:0;overflow:hidden">'
    '<iframe sandbox="" title="Saved copy" srcdoc="{}" style="box-sizing:border-box;width:100vw;'
    'height:100vh;border:1px solid #8884;border-radius:6px;background:#fff"></iframe>'
)


def show(search: SearchRequest) -> None:
    results = address.changed(copy="", copy_in="", tab="", sort="")
    draw(address.link("← Back to the results", results))
    request = GetPageRequest(url=address.text("copy"), collection=address.text("copy_in"))
    request.mark.SetInParent()
    request.mark.MergeFrom(search)
    response = client().calls.GetPage(request)
    page = response.page
    facts = [outside_link(page.url), page.collection, f"fetched {ago(page.fetch_time)}"]
    if page.aliases:
        facts.append(plural(len(page.aliases), "duplicate"))
    tab, tabs = address.tabs("tab", {"copy": "Saved copy", "words": "Word counts"})
    heading = tag("h1", page.title or "Untitled page", dir="auto")
    draw(heading, tag("p.facts", *(tag("span", fact) for fact in facts)), tabs)
    if tab == "words":
        draw(word_counts(page.change_time, url=page.url, collection=page.collection))
    else:
        st.iframe(str(_FRAME.format(response.saved_copy)), height=640)
