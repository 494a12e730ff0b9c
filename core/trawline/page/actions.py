"""Tells links that act on a site (sign out, delete, add to a cart) from links to pages.

A sure sign keeps every job from a link. A doubtful one keeps away only a job that is signed in,
since it has a session and an account to harm.
"""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import filterfalse

from turbohtml import Document, Element

from trawline.crawl.urls import hostname, target_of
from trawline.page.action_urls import (
    FILE_ENDINGS,
    Sign,
    is_about_a_subject,
    is_plain_file,
    sign_in_url,
)
from trawline.page.action_words import CART_TEXT, CHANGE_TEXT, SIGN_OUT_TEXT
from trawline.page.characters import line
from trawline.page.links import Resolver, link_text

# With these, a script sends something other than a GET when the link is clicked.
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "up-method")
_NOT_GET = ("delete", "post", "put", "patch")
_REQUESTS = [f"{data}hx-{method}" for data in ("", "data-") for method in _NOT_GET]
_CONFIRMS = ("data-confirm", "data-turbo-confirm", "data-ajax-confirm", "hx-confirm", "up-confirm")
_SCRIPTED = f"a:is([{'], ['.join(['onclick', *_METHODS, *_REQUESTS, *_CONFIRMS])}])"
_COMMONLY_SCRIPTED = "a:is([onclick], [data-confirm], [data-method], [data-turbo-method])"
_PLACES = '[href^="#"]:not([href^="#/"], [href^="#!"])'
_ASKS = re.compile(r"confirm\w*\s*\(|are you sure", re.IGNORECASE)
_SUBMITS = re.compile(r"\.(submit|requestSubmit)\s*\(")
_SIGN_OUT_PHRASE = re.compile(r"(log|sign) (out|off)", re.IGNORECASE)
_SHALLOW_PATH = re.compile(r"/\w+/\w+/?")
_LONGEST_LABEL = 60
_LONGEST_RAW_LABEL = 400  # With the white space that indents markup.


def find_actions(
    document: Document, urls: list[str], resolver: Resolver
) -> tuple[dict[str, str], dict[str, str]]:
    """Of the `urls` that the page links to, those that surely act and those that may, with why."""
    unclear = list(filterfalse(is_plain_file, urls))
    signs = {url: sign for url in unclear if (sign := sign_in_url(url))}
    if suspects := _suspects(document, unclear, resolver).intersection(urls):
        links = defaultdict(list)
        for link in document.iter_elements(("a", "area")):
            if (url := _target(link, resolver)) in suspects:
                links[url].append(link)
        for url, elements in links.items():
            if sign := _judge(url, elements, signs.get(url)):
                signs[url] = sign
    sure = {url: sign.why for url, sign in signs.items() if sign.is_sure}
    return sure, {url: sign.why for url, sign in signs.items() if not sign.is_sure}


@lru_cache(maxsize=4096)
def _site_of(url: str) -> tuple[str, ...]:
    """The end of its host's name. Taking in too much, as `co.uk` does, only costs time."""
    return tuple(hostname(url).split(".")[-2:])


def _suspects(document: Document, unclear: list[str], resolver: Resolver) -> set[str]:
    """The targets of links whose attributes or words call for a closer look.

    Reading every link would slow every page, so links to files and to other sites are only
    searched for the commonest attributes.
    """
    links = document.select(_COMMONLY_SCRIPTED)
    site = _site_of(resolver.base)
    if own := [url for url in unclear if _site_of(url) == site]:
        passed_over = _PLACES + ("" if ".html" in "".join(own) else ', [href*=".html"]')
        others = document.select(f"a[href]:not({passed_over})")
        links += [link for link in others if link.matches(_SCRIPTED) or _sign_in_words(link)]
    return {_target(link, resolver) for link in links}


def _target(link: Element, resolver: Resolver) -> str:
    """A link with only a fragment is a button, and says nothing about the page that it is on."""
    href = (link.attr("href") or "").strip()
    leads_away = href.partition("#")[0] or resolver.routes.split(href)[0]
    return (leads_away and resolver.page_of(href)) or ""


def _judge(url: str, links: list[Element], by_url: Sign | None) -> Sign | None:
    """`links` are all those on the page that lead to `url`."""
    if by_url and by_url.is_sure:
        return by_url
    # Frameworks such as Rails give "show" and "delete" one URL, and the plain link is safe.
    plain = [link for link in links if not _other_method(link)]
    if not plain:
        return Sign(f"its link has {_other_method(links[0])}", True)
    if asking := sum(map(_asks_first, plain)):
        is_sure = bool(by_url) or (asking == len(plain) and not is_plain_file(url))
        return Sign("its link asks for confirmation", is_sure)
    return _judge_words(url, plain, by_url) or by_url


def _other_method(link: Element) -> str:
    for name in _METHODS:
        if (method := (link.attr(name) or "").strip().lower()) in _NOT_GET:
            return f"{name}={method}"
    if _SUBMITS.search(link.attr("onclick") or ""):
        return "a script that submits a form"
    return next((name for name in _REQUESTS if link.attr(name) is not None), "")


def _asks_first(link: Element) -> bool:
    return bool(_ASKS.search(link.attr("onclick") or "")) or any(map(link.attr, _CONFIRMS))


def _judge_words(url: str, links: list[Element], by_url: Sign | None) -> Sign | None:
    worded = [link for link in links if link_text(link)]
    # A link with other words shows that it is a page, such as a product's beside "Add to cart".
    if not worded or not all(map(_sign_in_words, worded)):
        return None
    words = link_text(worded[0])
    # An application may live under `/docs/`, but a manual's pages lie deeper, or are files.
    is_menu_item = bool(_SIGN_OUT_PHRASE.search(words) and _SHALLOW_PATH.fullmatch(target_of(url)))
    is_name = is_plain_file(url) or (url.endswith(FILE_ENDINGS) and words.islower())
    if is_name or (is_about_a_subject(url) and not is_menu_item):
        return None
    # `?topic=5` may as well be a page, with a title such as "Delete account".
    is_title = " " in words and "&" not in url and not CART_TEXT.fullmatch(words)
    has_id = by_url is not None and any(map(str.isdigit, target_of(url)))
    has_target = has_id or ("?" in url and not is_title)
    return Sign(f'its link says "{words}"', has_target and not words.isupper())


def _sign_in_words(link: Element) -> bool:
    text = link.text
    if len(text) > _LONGEST_RAW_LABEL:
        return False
    is_command = _is_command(text)
    if is_command is None:
        is_command = _is_command(link_text(link))
    return bool(is_command) and not _names_code(link)


@lru_cache(maxsize=1 << 14)
def _is_command(text: str) -> bool | None:
    """None for an icon, which has no words."""
    if not any(map(str.isalnum, words := line(text))):
        return None
    is_short = len(words) <= _LONGEST_LABEL
    return is_short and bool(SIGN_OUT_TEXT.fullmatch(words) or CHANGE_TEXT.fullmatch(words))


def _names_code(link: Element) -> bool:
    in_code = link.closest("code") or link.select_one("code")
    return bool(in_code) or link.text.rstrip().endswith("()")
