"""What an element says that it is for, through its tag, role, classes and id."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element

from trawline.page.tags import HEADINGS, vocabulary


class Label(Enum):
    NOTICE = auto()  # Cookie and consent notices, pop-ups
    COMMENTS = auto()
    NAVIGATION = auto()
    FOOTER = auto()
    HEADER = auto()  # The site's, or the content's own
    SIDEBAR = auto()  # The site's, or a box within the text
    PROMOTION = auto()  # Adverts, share buttons and lists of other pages
    EXTRA = auto()  # What surrounds an article's text: bylines, captions, teasers
    CONTROL = auto()  # Buttons, form fields and hints for screen readers


class Claim(NamedTuple):
    label: Label
    # True of a tag, a role or a name such as `site-footer`; false of one such as `footer-visible`.
    is_exact: bool


BY_TAG = {
    "nav": Label.NAVIGATION,
    "search": Label.NAVIGATION,
    "footer": Label.FOOTER,
    "header": Label.HEADER,
    "aside": Label.SIDEBAR,
    "dialog": Label.NOTICE,
    "figcaption": Label.EXTRA,
    "form": Label.EXTRA,
    **dict.fromkeys(("button", "select", "textarea"), Label.CONTROL),
}
BY_ROLE = {
    **dict.fromkeys(("navigation", "menu", "menubar", "search"), Label.NAVIGATION),
    "contentinfo": Label.FOOTER,
    "banner": Label.HEADER,
    "complementary": Label.SIDEBAR,
    "dialog": Label.NOTICE,
    "alertdialog": Label.NOTICE,
    "tooltip": Label.CONTROL,
}
# Names arrive as lower-case words joined by hyphens. These match a whole name.
_BY_EXACT_NAME = {
    Label.NAVIGATION: r"nav(bar|igation|-?header|-?footer)?|breadcrumbs?",
    Label.FOOTER: r"footer|foot|ftr?|colophon|copyright|last-?(updated?|modified|mod|edited)",
    Label.HEADER: r"header|hdr?|masthead|banner|top-?bar",
    Label.SIDEBAR: r"side-?(bar|panel|col|column)|aside",
}
_PLACE = r"(site|page|main|global|docs?|sphinx|top|bottom|left|right|primary|secondary)-?"
_PART = r"-?(wrap|wrapper|container|inner|area|top|bottom|left|right|primary|secondary|\d)"
# These match anywhere in ` -name- `, and the first that does wins. So `-` is the edge of a word,
# and a space that of the name. Each choice opens with a plain character, which is far quicker.
_BY_NAME = {
    Label.NOTICE: r"cookie|consent|gdpr|-(modal|popup)-",
    Label.COMMENTS: r"\ -comment(?!ar[yi])|comments|disqus|-(respond|replies)-",
    Label.CONTROL: r"screen-reader|sr-only|visually-?hidden|skip-(link|to)|edit-?section",
    Label.NAVIGATION: r"-nav(?!y|al)|nav-|menu|breadcrumb|pagina|-(pager|toolbar)-",
    Label.FOOTER: r"""footer(?<!(card|item)-footer)(?<!(table|panel)-footer)(?<!product-footer)
        |last-updated""",
    Label.PROMOTION: r"""share|sharing|social|related|recommend|newsletter|promo|sponsor|advert
        |popular|trending|more-(stories|from|news)|outbrain|taboola|recirc|-ads?-""",
    Label.EXTRA: r"""subscri|sign-?up|caption|credit|byline|author|teaser|gallery|slideshow
        |carousel|read-?(more|next|also)|timestamp|copyright|disclaimer|disclosure|login|no-?print
        |breaking|\ -(widget|hidden-\ )|-(tags|meta|metadata|date|dateline|time|bio|cta|follow
        |rating|print|btn|button|categories|topics|likes?|prev|previous|next|tooltip)-""",
    Label.SIDEBAR: r"side-?bar|-(aside|rail)-",
    Label.HEADER: r"header|masthead|banner",
}
_SEARCHES = [
    *(re.compile(f" -({_PLACE})?({name})({_PART})?- ").match for name in _BY_EXACT_NAME.values()),
    *(re.compile(source, re.VERBOSE).search for source in _BY_NAME.values()),
]
# What each search finds, and then what is found by none.
_CLAIMS = [
    *(Claim(label, True) for label in _BY_EXACT_NAME),
    *(Claim(label, False) for label in _BY_NAME),
    None,
]
# Classes such as `tag-cookies` and `has-sidebar` name a subject or a state, not a purpose.
_DESCRIPTIVE = re.compile(r"(tag|category|has|with|no|is|not)-(?!print)|.*-(has|with|no)-")
_HAS_WORD = re.compile(r"[a-z]{3}|hd|ft|ad", re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
# The ids of these are link targets, named after their subject: `<dt id="cookies">`.
_LINK_TARGETS = HEADINGS | vocabulary("a dd dl dt li span tr")
_NOTES = vocabulary("note doc-footnote doc-endnote")
LONGEST_NAMES = 600


def claim_of(element: Element) -> Claim | None:
    return declared_claim(element) or named_claim(element)


def declared_claim(element: Element) -> Claim | None:
    """The purpose that the tag or the ARIA role states."""
    tag = element.tag
    if (tag == "aside" and _is_note(element)) or (tag == "button" and _names_a_section(element)):
        return None
    label = BY_ROLE.get(element.attr("role") or "") or BY_TAG.get(tag)
    return label and Claim(label, True)


def named_claim(element: Element, *, by_id: bool = True) -> Claim | None:
    """The purpose that the classes or the id suggest."""
    names = element.attr("class") or ""
    if by_id and (name := element.attr("id")) and element.tag not in _LINK_TARGETS:
        names = f"{names} {name}"
    return claim_of_names(names[:LONGEST_NAMES]) if names else None


@lru_cache(maxsize=8192)
def claim_of_names(names: str) -> Claim | None:
    if not _HAS_WORD.search(names):  # Makes the cache's misses cheap for ids such as `id-1.9.3`.
        return None
    listed = names.split()
    if len(listed) > 2 and sum(len(name) <= 2 for name in listed) > 2:
        listed = [name for name in listed if len(name) > 2]  # Generated ones hit `ft` by chance.
    return _CLAIMS[min(map(_rank, listed), default=-1)]


@lru_cache(maxsize=8192)
def _rank(name: str) -> int:
    """The place in `_CLAIMS` of what one name claims. Sites share names more than lists of them."""
    words = _WORD_BREAK.sub("-", name).lower()
    if not _DESCRIPTIVE.match(words):
        padded = f" -{words}- "
        for rank, search in enumerate(_SEARCHES):
            if search(padded):
                return rank
    return len(_SEARCHES)


def _is_note(aside: Element) -> bool:
    return aside.attr("role") in _NOTES or "footnote" in (aside.attr("class") or "")


def _names_a_section(button: Element) -> bool:
    """Tabs and the headings of accordions are buttons, but their text is content."""
    if button.attr("role") == "tab" or button.attr("aria-controls"):
        return True
    if isinstance(parent := button.parent, Element) and parent.tag in HEADINGS:
        # Not one that follows the heading's words, such as "Copy link".
        return parent.text.lstrip().startswith(button.text.strip())
    return button.attr("aria-expanded") is not None and button.attr("aria-haspopup") is None
