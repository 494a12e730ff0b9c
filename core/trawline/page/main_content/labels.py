"""What an element says that it is for, through its tag, role, classes and id."""

import re
from enum import Enum, auto
from functools import lru_cache

from trawline.page.main_content.tree import HEADINGS, Box, vocabulary


class Label(Enum):
    NOTICE = auto()  # Cookie and consent notices, pop-ups
    COMMENTS = auto()
    NAVIGATION = auto()
    FOOTER = auto()
    MARGIN = auto()  # Headers, banners and sidebars: the site's, or the content's own
    EXTRA = auto()  # What surrounds an article's text: bylines, captions, adverts, teasers
    CONTROL = auto()  # Buttons, permalink signs and hints for screen readers


_BY_TAG = {
    "nav": Label.NAVIGATION,
    "search": Label.NAVIGATION,
    "footer": Label.FOOTER,
    "header": Label.MARGIN,
    "aside": Label.MARGIN,
    "figcaption": Label.EXTRA,
    "form": Label.EXTRA,
    "button": Label.CONTROL,
}
_BY_ROLE = {
    "navigation": Label.NAVIGATION,
    "menu": Label.NAVIGATION,
    "menubar": Label.NAVIGATION,
    "search": Label.NAVIGATION,
    "contentinfo": Label.FOOTER,
    "banner": Label.MARGIN,
    "complementary": Label.MARGIN,
    "dialog": Label.NOTICE,
    "alertdialog": Label.NOTICE,
    "tooltip": Label.CONTROL,
}
# The first pattern that matches wins. Names arrive as lower-case words joined by hyphens.
_BY_NAME = {
    Label.NOTICE: r"cookie|consent|gdpr|\b(modal|popup)\b",
    Label.COMMENTS: r"(?<![\w-])comment(?!ar[yi])|comments|disqus|\b(respond|replies)\b",
    Label.CONTROL: r"""headerlink|hash-link|screen-reader|sr-only|visually-?hidden|skip-(link|to)
        |edit-?section""",
    Label.NAVIGATION: r"\bnav(?!y|al)|nav\b|menu|breadcrumb|pagina|\b(pager|toolbar)\b",
    Label.FOOTER: r"footer|colophon",
    Label.EXTRA: r"""share|sharing|social|related|recommend|newsletter|subscri|sign-?up|promo
        |sponsor|advert|caption|credit|byline|author|popular|trending|teaser|gallery|slideshow
        |carousel|read-?(more|next|also)|more-(stories|from|news)|outbrain|taboola|timestamp
        |copyright|disclaimer|disclosure|recirc|login|no-?print|breaking
        |\b(ads?|tags|meta|metadata|date|dateline|time|bio|cta|follow|rating|print|btn|button
        |categories|topics|likes?|prev|previous|next|hidden|tooltip)\b""",
    Label.MARGIN: r"header|masthead|banner|side-?bar|\b(aside|rail)\b|(?<![\w-])widget",
}
_PATTERNS = {label: re.compile(source, re.VERBOSE) for label, source in _BY_NAME.items()}
# Classes such as `tag-cookies` and `has-sidebar` name a subject or a state, not a purpose.
_DESCRIPTIVE = re.compile(r"(tag|category|has|with|no|is|not)-(?!print)|.*-(has|with|no)-")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
# The ids of these are link targets, named after their subject: `<section id="cookies">`.
_LINK_TARGETS = HEADINGS | vocabulary("a dd dl dt li span tr")
_NOTES = vocabulary("note doc-footnote doc-endnote")
_LONGEST_NAMES = 600


def declared_label(box: Box) -> Label | None:
    """The purpose that the tag or the ARIA role states."""
    if (box.tag == "aside" and _is_note(box)) or (box.tag == "button" and _names_a_section(box)):
        return None
    return _BY_ROLE.get(box.attr("role")) or _BY_TAG.get(box.tag)


def guessed_label(box: Box, *, by_id: bool = True) -> Label | None:
    """The purpose that the classes or the id suggest."""
    names = box.attr("class")
    if by_id and (name := box.attr("id")) and box.tag not in _LINK_TARGETS:
        names = f"{names} {name}"
    return _label_of_names(names[:_LONGEST_NAMES]) if names else None


def label_of(box: Box) -> Label | None:
    return declared_label(box) or guessed_label(box)


def _is_note(aside: Box) -> bool:
    return aside.attr("role") in _NOTES or "footnote" in aside.attr("class")


def _names_a_section(button: Box) -> bool:
    """Tabs and the headings of accordions are buttons, but their text is content."""
    return button.attr("role") == "tab" or bool(button.parent and button.parent.tag in HEADINGS)


@lru_cache(maxsize=4096)
def _label_of_names(names: str) -> Label | None:
    spelled = (_WORD_BREAK.sub("-", name).lower() for name in names.split())
    words = " ".join(name for name in spelled if not _DESCRIPTIVE.match(name))
    return next((label for label, pattern in _PATTERNS.items() if pattern.search(words)), None)
