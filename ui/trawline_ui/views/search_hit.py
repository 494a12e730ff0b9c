"""One result of a search."""

from collections.abc import Sequence
from urllib.parse import unquote

from markupsafe import Markup

from trawline.v1.api_pb2 import Hit, Section, Snippet
from trawline.wording import plural
from trawline_ui.address import changed, link
from trawline_ui.markup import marked, outside_link, tag


def hit_article(hit: Hit, with_collection: bool) -> Markup:
    title = marked(hit.title, hit.title_ranges) if hit.title else unquote(hit.url)
    heading = "".join(hit.section.headings[-1:])
    copy = changed(copy=hit.url, copy_in=hit.collection, section=heading)
    collection = tag("span.name", f"in {hit.collection}") if with_collection else ""
    url = tag("span.url", outside_link(hit.url))
    return tag(
        "article.hit",
        tag("h3", link(title, copy), dir="auto"),
        tag("p.facts", url, collection, link("Saved copy", copy)),
        _section(hit.section, hit.title),
        *map(_snippet, hit.snippets),
        _similar(hit.similar_urls),
    )


def _section(section: Section, title: str) -> Markup:
    """A page of a PDF may have an anchor and no heading."""
    anchor = section.url.partition("#")[2]
    label = " › ".join(section.headings) or (anchor and f"#{unquote(anchor)}")
    if label in ("", title):
        return Markup()
    return tag("p.section", outside_link(section.url, label), dir="auto")


def _similar(urls: Sequence[str]) -> Markup:
    if not urls:
        return Markup()
    links = (tag("li.url", outside_link(url)) for url in urls)
    summary = tag("summary.quiet", plural(len(urls), "similar page"))
    return tag("details.similar", summary, tag("ul", *links))


def _snippet(snippet: Snippet) -> Markup:
    before = "… " if snippet.text[:1].islower() else ""
    after = "" if snippet.text.endswith((".", "!", "?", "。")) else " …"
    return tag("p.snippet", before, marked(snippet.text, snippet.ranges), after, dir="auto")
