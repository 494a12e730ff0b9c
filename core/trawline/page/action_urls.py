"""Judges from a URL alone whether requesting it would act on its site."""

import re
from functools import lru_cache
from operator import add
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from trawline.crawl.urls import origin_of, route_of
from trawline.page.action_words import (
    ABOUT,
    CART_VERBS,
    CARTS,
    CHANGE,
    DESTROY,
    EVERYDAY,
    MANUALS,
    SIGN_OUT,
)
from trawline.page.tags import vocabulary


class Sign(NamedTuple):
    """What shows that a link acts."""

    why: str
    is_sure: bool


_CART = Sign("its URL changes a cart", True)
# A file is served as it is, unless a query says otherwise.
FILE_ENDINGS = (".html", ".htm", ".xhtml", ".md", ".txt", ".rst", ".pdf")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SCRIPT_ENDING = re.compile(r"(![a-z]+)?\.(php\d?|aspx?|ashx|jspa?|do|action|cgi|pl|cfm|json)$")
_ID = re.compile(r"(?!(19|20)\d\d$)\d+|(?=.*\d)(?=.*[a-zA-Z])([0-9a-fA-F-]{8,}|[\w=]{16,})")
_ID_KEY = re.compile(r"(?i:id|ids|pk|key|uuid|item|post|user|email|[a-z]?id|.*[_-]id)|.*[a-z]I[dD]")
_FORM_TOKEN = re.compile(
    r"(?<!an)nonce|[cx]srf|(authenticity|atl|\b)_token|form_key|sesskey|sectok"
)
_TOKEN_KEYS = vocabulary("token hash sig signature")
# `code` more often holds a country, a language or a product.
_SECRET_CODE = re.compile(r"(?=.*\d).{6,}|.{16,}")
_RETURN_KEY = re.compile(r"next|continue|destination|(return|redirect|callback).*")
_PAGE_KEYS = vocabulary("page p view")
_VERB_KEYS = vocabulary("a act action cmd command do event func method mode op operation task")
_ROUTE_KEYS = vocabulary("route r controller dispatch main_page")
_SUBJECT_KEYS = vocabulary("q query s search tag term title topic word")
# `?remove_filter=red` and `/compare/remove-filters` only change the view.
_VIEW_WORDS = vocabulary("filter filters facet facets sort search")
_STRONG = SIGN_OUT | DESTROY
_CART_COMMANDS = vocabulary("addtocart buynow addproduct")
_TELLING = _STRONG | CHANGE | CARTS | _CART_COMMANDS | {"userlogout"}
_COMMAND_AS_FILE = re.compile(r"/(?:(?:log|sign)[-_]?o(?:ut|ff)|delete|del|remove)[/.]")
_LONGEST_NAME = 3


class _Url:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.segments = [unquote(part) for part in parts.path.split("/") if part]
        self.query = parse_qsl(parts.query.replace(";", "&"), keep_blank_values=True)
        self.is_file = parts.path.endswith(FILE_ENDINGS)
        names = [(parts.hostname or "").partition(".")[0], *self.segments[:-1]]
        self.is_about = any(name.lower() in ABOUT for name in names)
        self.is_in_manual = any(name.lower() in MANUALS for name in names)
        self.has_about_folder = any(name.lower() in ABOUT for name in names[1:])
        keys = [key.lower() for key, value in self.query if value]
        self.form_token = next(filter(_FORM_TOKEN.search, keys), "")
        has_code = any(key == "code" and _SECRET_CODE.fullmatch(value) for key, value in self.query)
        self.has_token = bool(self.form_token) or has_code or not _TOKEN_KEYS.isdisjoint(keys)
        self.has_return_address = any(map(_RETURN_KEY.fullmatch, keys))
        self.has_id = any(value and _ID_KEY.fullmatch(key) for key, value in self.query)


def action_in_url(url: str, signed_in: bool) -> str:
    """Why requesting `url` would act on its site; empty if it would not."""
    sign = sign_in_url(url)
    return sign.why if sign and (sign.is_sure or signed_in) else ""


@lru_cache(maxsize=1 << 14)
def sign_in_url(url: str) -> Sign | None:
    if route := route_of(url):
        as_path = f"{origin_of(url)}/{route.lstrip('#!/')}"
        return sign_in_url(url.partition("#")[0]) or sign_in_url(as_path)
    if ("?" not in url and url.endswith(FILE_ENDINGS)) or not _has_telling_word(url):
        return None
    parts = _Url(url)
    signs = [_sign_in_parameter(key, value, parts) for key, value in parts.query]
    if not parts.is_file or parts.has_id or parts.has_token:
        signs += [_sign_in_segment(index, parts) for index in range(len(parts.segments))]
    if parts.form_token:  # Some sites put one on every link, but WordPress only on those that act.
        signs.append(
            Sign(f"its URL has the token {parts.form_token}", "wpnonce" in parts.form_token)
        )
    return max(filter(None, signs), key=lambda sign: sign.is_sure, default=None)


@lru_cache(maxsize=1 << 14)
def is_plain_file(url: str) -> bool:
    """Whether a GET is safe whatever its link says. Some frameworks end commands in `.html`."""
    if "?" in url or not url.endswith(FILE_ENDINGS):
        return False
    return not _COMMAND_AS_FILE.search(url.lower())


def is_about_a_subject(url: str) -> bool:
    """Whether it leads to documentation or a search, whose links may be named anything."""
    parts = _Url(url)
    if any(key in _SUBJECT_KEYS for key, _ in parts.query):
        return True
    if parts.query or any(map(_ID.fullmatch, parts.segments[-2:])):
        return False
    is_title = len(_words(parts.segments[-1] if parts.segments else "")) > _LONGEST_NAME + 1
    return parts.is_about or is_title or (parts.is_file and "api" in parts.segments)


def _has_telling_word(url: str) -> bool:
    """A quick test that spares most URLs the full one."""
    target = unquote(url[url.find("/", 8) :])
    if "?" in target and _FORM_TOKEN.search(target.lower()):
        return True
    words = _words(target)
    return not (_TELLING.isdisjoint(words) and _TELLING.isdisjoint(map(add, words, words[1:])))


def _words(name: str) -> list[str]:
    return " ".join(_WORD.findall(name)).lower().split()


def _verb_among(words: list[str], verbs: frozenset[str]) -> str:
    pairs = map(add, words, words[1:])
    return next(filter(verbs.__contains__, [*pairs, *words]), "")


def _verb_in(name: str, verbs: frozenset[str]) -> str:
    """The verb that begins or ends a short name such as `deletePost` or `user_log_out`."""
    words = _words(name)
    if len(words) > _LONGEST_NAME or not _VIEW_WORDS.isdisjoint(words):
        return ""
    ends = ("".join(words[:2]), "".join(words[-2:]), *words[:1], *words[-1:])
    verb = next(filter(verbs.__contains__, ends), "")
    # `del` is also a Spanish and Italian word.
    return "" if verb == "del" and ("-" in name or "Del_" in name) else verb


def _changes_a_cart(name: str) -> bool:
    words = _words(name)
    if "-" in name and "to" not in words and "cart" not in words:  # A product: `clear-bag`.
        return False
    has_both = not (CARTS.isdisjoint(words) or CART_VERBS.isdisjoint(words))
    return (has_both and len(words) <= _LONGEST_NAME) or "".join(words) in _CART_COMMANDS


def _named(verb: str, is_sure: bool) -> Sign:
    return Sign(f"its URL says {verb}", is_sure)


def _sign_in_parameter(key: str, value: str, url: _Url) -> Sign | None:
    name = key.lower().lstrip("_")
    if name in _VERB_KEYS or name in _ROUTE_KEYS:
        return _sign_in_command(value, url, is_route=name in _ROUTE_KEYS)
    if name in ("q", "title", "page") and re.fullmatch(r"(?i)(user/|\w+:(user)?)logout", value):
        return _named("logout", True)
    if name in _PAGE_KEYS and (verb := value.lower()) in (_STRONG if url.has_id else SIGN_OUT):
        return _named(verb, False)
    if _changes_a_cart(key) or (name in CART_VERBS and not CARTS.isdisjoint(url.segments)):
        return _CART
    if value.lower() not in ("0", "false", "no") and (verb := _verb_in(key, _STRONG)):
        # `?remove_color=red` may only change the view; `?remove_item=12` does not.
        return _named(verb, name in _STRONG or url.has_token or bool(_ID.fullmatch(value)))
    if verb := _verb_in(key, CHANGE):
        return _named(verb, url.has_token) if url.has_token or name in CHANGE else None
    return None


def _sign_in_command(value: str, url: _Url, *, is_route: bool) -> Sign | None:
    """As in `action=delete`, `task=user.logout` and `route=checkout/cart/add`."""
    words = _words(value)
    if _VIEW_WORDS.isdisjoint(words) and (verb := _verb_among(words, _STRONG)):
        return _named(verb, True)
    if _changes_a_cart(value):
        return _CART
    if value in CART_VERBS and any(not CARTS.isdisjoint(_words(part)) for part in url.segments):
        return _CART
    if verb := _verb_in(value, CHANGE):
        return _named(verb, url.has_token)
    return (
        Sign("its URL has an action and a token", True) if url.form_token and not is_route else None
    )


def _sign_in_segment(index: int, url: _Url) -> Sign | None:
    segment, rest = url.segments[index], url.segments[index + 1 :]
    name = _SCRIPT_ENDING.sub("", segment).removesuffix(".html")
    previous = url.segments[index - 1] if index else ""
    if re.fullmatch(r"(?i)\w+:(user)?logout", name):  # MediaWiki
        return _named("logout", True)
    if (name in CART_VERBS and previous in CARTS) or _changes_a_cart(name):
        return None if url.is_about else _CART
    after_id, before_id = bool(_ID.fullmatch(previous)), bool(rest and _ID.fullmatch(rest[0]))
    if rest and not before_id and not (name in _STRONG and len(rest) == 1):
        return None
    if verb := _verb_in(name, _STRONG):
        is_bare = "".join(_words(name)) == verb
        if url.has_token or (url.has_id and not url.is_about and verb not in EVERYDAY):
            return _named(verb, True)
        if url.is_about:
            acts = after_id or before_id or (not rest and _acts_among_articles(verb, previous, url))
            return _named(verb, False) if is_bare and acts else None
        # Words joined by hyphens are how titles are spelt: `/posts/12/delete-files`.
        is_command = is_bare or "-" not in name
        is_sure = is_command and (after_id or before_id or (verb in SIGN_OUT and not rest))
        is_sure &= verb not in EVERYDAY or not previous
        return _named(verb, is_sure) if is_command or len(_words(name)) < _LONGEST_NAME else None
    if verb := _verb_in(name, CHANGE):
        is_command = name == verb or "-" not in name
        has_target = after_id or url.has_id or (before_id and not rest[0].isdigit())
        if is_command and (url.has_token or (has_target and not url.is_about)):
            return _named(verb, url.has_token)
    return None


def _acts_among_articles(verb: str, previous: str, url: _Url) -> bool:
    """Whether the verb that ends a URL is a command, on a host or in a folder of articles."""
    if verb in SIGN_OUT and (url.has_return_address or not url.has_about_folder):
        return True  # Sites such as `docs.example.com` have logins too.
    return not (url.is_in_manual or url.is_file) and previous.lower() not in {"", *ABOUT}
