"""One page as it was stored, with the search's matches marked."""

from importlib.resources import files

from markupsafe import Markup

from trawline.v1.api_pb2 import GetPageRequest, Page, SearchRequest
from trawline.wording import plural
from trawline_ui import address
from trawline_ui.connection import client
from trawline_ui.markup import draw, facts, outside_link, tag
from trawline_ui.views.words import word_counts
from trawline_ui.wording import ago

_STYLE = files("trawline_ui").joinpath("static/saved_copy.css").read_text()
_OWN_PARAMETERS = dict.fromkeys(("copy", "copy_in", "section", "tab", "sort", "words_from"), "")


def show(search: SearchRequest) -> None:
    draw(address.link("← Back to the results", address.changed(**_OWN_PARAMETERS), ".back"))
    request = GetPageRequest(url=address.text("copy"), collection=address.text("copy_in"))
    request.mark.SetInParent()
    request.mark.MergeFrom(search)
    response = client().calls.GetPage(request)
    page = response.page
    tab, tabs = address.tabs("tab", {"copy": "Saved copy", "words": "Word counts"})
    draw(_heading(page), tabs)
    if tab == "words":
        draw(word_counts(page.change_time, url=page.url, collection=page.collection))
    else:
        draw(_copy(response.saved_copy))


def _heading(page: Page) -> Markup:
    duplicates = [plural(len(page.aliases), "duplicate")] if page.aliases else []
    fetched = f"fetched {ago(page.fetch_time)}"
    title = tag("h1.title", page.title or "Untitled page", dir="auto")
    return title + facts(outside_link(page.url), page.collection, fetched, *duplicates)


def _copy(document: str) -> Markup:
    """The document goes as text, and static/saved_copy.js puts it in a sandboxed frame."""
    styled = document.replace("</head>", f"<style>{_STYLE}</style></head>", 1)
    previous = tag("button.button", "Previous match", value="-1")
    following = tag("button.button", "Next match", value="1")
    matches = tag("div.matches", tag("output"), previous, following, hidden="")
    source = tag("div.source", styled, hidden="")
    return tag("div.copy", matches, source, **{"data-section": address.text("section")})
