"""HTML, XHTML and rendered Markdown."""

import re

from turbohtml import Document, Element, Namespace, PlainText

from trawline.crawl.reasons import Reason
from trawline.crawl.urls import resolve
from trawline.page.actions import action_in_url
from trawline.page.markup import base_of, links_of
from trawline.page.readers.reading import Reading, clean, line, refresh_of, robots_directives

_PLAIN = PlainText(layout="strict", bullet="")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# to_text() pads and numbers the first of these, loses nested tables, and runs the rest together.
_AS_BLOCKS = (
    *("table", "thead", "tbody", "tfoot", "tr", "td", "th", "ol", "ul", "blockquote"),
    *("caption", "legend", "fieldset", "center", "option", "button", "textarea", "dialog"),
    *("noscript", "form", "text", "marquee", "hgroup", "search"),
)
# Tab panels and streamed parts are hidden only until the reader or a script shows them.
_UNSEEN = (
    "iframe, noembed, video, audio, datalist, rp, desc, title, template,"
    " [hidden]:not(html, body, [role=tabpanel], [hidden=until-found], [id^='S:'])"
)
_NOTICE_LENGTH = 300
_PLACEHOLDER = re.compile(r"\W*(loading|please wait)?\W*", re.IGNORECASE)


def read_html(document: Document, url: str, agent: str) -> Reading:
    """Changes the document as it reads."""
    reading = Reading()
    base = base_of(document, url)
    refresh = _read_head(reading, document, base, agent)
    for link in document.select("a[rel~=nofollow i], area[rel~=nofollow i]"):
        link.attrs.pop("href", None)
    reading.links = links_of(document, base)
    doubts = ((link, action_in_url(link, signed_in=True)) for link in reading.links)
    reading.doubtful_actions = {link: why for link, why in doubts if why}
    reading.has_password_field = document.select_one("input[type=password i]") is not None
    document.remove(_UNSEEN)
    headings = (line(element.to_text(_PLAIN)) for element in document.iter_elements(_HEADINGS))
    reading.headings = [heading for heading in headings if heading]
    fallbacks = list(document.iter_elements("noscript"))
    for element in list(document.iter_elements(_AS_BLOCKS)):
        element.tag = "div"
    reading.text = clean(document.to_text(_PLAIN))
    reading.title = reading.title or next(iter(reading.headings), "")
    if refresh or len(reading.text) < _NOTICE_LENGTH:
        _judge_stub(reading, document, fallbacks, refresh and (*refresh, base), url)
    return reading


def _read_head(
    reading: Reading, document: Document, base: str, agent: str
) -> tuple[str, bool] | None:
    """Returns the first refresh directive, and whether it is only for browsers without scripts."""
    refresh = None
    if root := document.root:
        reading.language = root.attr("lang") or root.attr("xml:lang") or ""
    for element in document.iter_elements(("title", "meta", "link")):
        if element.tag == "title":
            if not reading.title and element.namespace is Namespace.HTML:
                reading.title = line(element.text)
        elif element.tag == "link":
            _read_link(reading, element, base)
        elif content := element.attr("content"):
            name = element.attr("name") or element.attr("http-equiv") or element.attr("property")
            name = (name or "").strip().lower()
            if name in ("robots", agent):
                reading.directives |= robots_directives(content, agent)
            elif name == "description" or (name == "og:description" and not reading.description):
                reading.description = line(content)
            elif name == "content-language":
                reading.language = reading.language or content
            elif name == "refresh" and refresh is None:
                refresh = content, element.closest("noscript") is not None
    return refresh


def _read_link(reading: Reading, element: Element, base: str) -> None:
    if not reading.canonical and "canonical" in (element.attr("rel") or "").lower().split():
        href = element.attr("href")
        reading.canonical = (href and resolve(base, href)) or ""


def _judge_stub(
    reading: Reading,
    document: Document,
    fallbacks: list[Element],
    refresh: tuple[str, bool, str] | None,
    url: str,
) -> None:
    """Tell a redirect or a script's empty shell from a page that is merely short."""
    short = len(reading.text) < _NOTICE_LENGTH
    for element in fallbacks:
        element.extract()
    empty = short and bool(_PLACEHOLDER.fullmatch(document.to_text(_PLAIN)))
    if refresh and (empty or not refresh[1]):
        seconds, target = refresh_of(refresh[0], refresh[2])
        if target and target != url:
            if seconds == 0 or (short and seconds <= 10):
                reading.redirect = target
                return
            reading.links.append(target)
    only_notice = _PLACEHOLDER.fullmatch(reading.text) or "javascript" in reading.text.lower()
    if empty and only_notice and document.select_one("script") and not reading.links:
        reading.skip = Reason.NEEDS_JAVASCRIPT
