"""URLs as browsers read them, in the one spelling that identifies a page."""

import hashlib
import re
import string
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote

import can_ada

from trawline.errors import InvalidInput, quoted

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_URL_LENGTH = 2048

_NOISE = (
    r"utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid|msclkid|yclid|twclid"
    r"|ttclid|igshid|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|(?:pk|mtm)_(?:campaign|kwd|source)"
    r"|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid"
)
# Sites also use these names for content, so only values that look random count.
_SESSION = r"(?:sid|sess(?:ion)?_?id)=(?=[^&]*[a-z])(?=[^&]*\d)[\w.-]{16,}"
_NOISE_PARAMETER = re.compile(rf"(?:{_NOISE})(?:=.*)?|{_SESSION}", re.IGNORECASE)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_SAFE_IN_FRAGMENT = "!$%&'()*+,/:;=?@[\\]^{|}"
_HAS_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_PUNYCODE = re.compile(r"(xn-)-", re.IGNORECASE)
_DISGUISE = "q7zx0notpunycode"
_LOCAL_HOST = re.compile(r"[\d.]+|\[.*\]|(.*\.)?localhost|[^.]+")


def join(base: str | None, reference: str) -> str | None:
    """The http(s) URL that a browser would go to, fragment and all; None if there is none."""
    try:
        parsed = can_ada.parse(base) + reference if base else can_ada.parse(reference)
    except (ValueError, TypeError):
        return _join_despite_punycode(base or "", reference)
    href: str = parsed.href
    return href if href.startswith(("http://", "https://")) else None


def _join_despite_punycode(base: str, reference: str) -> str | None:
    """The standard takes an ASCII host as it is, where the library refuses a bad `xn--` label."""
    if not (_PUNYCODE.search(base) or _PUNYCODE.search(reference)):
        return None
    href = join(*(_PUNYCODE.sub(rf"\1{_DISGUISE}-", part) for part in (base, reference)))
    return (
        href.replace(_DISGUISE, "") if href and "xn--" not in hostname(request_url(href)) else None
    )


def resolve(base: str | None, reference: str) -> str | None:
    """The page that a link leads to."""
    href = join(base, reference)
    return page_url(href) if href else None


def page_url(href: str) -> str:
    """Drop what does not pick the page: login, fragment, tracking and session parameters.

    The rest of the query stays as written, since servers may depend on its exact form. A
    fragment that is a route stays too.
    """
    url = request_url(href)
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    address, _, query = url.partition("?")
    if ";" in address:
        *origin, path = address.split("/", 3)
        address = "/".join([*origin, _PATH_SESSION.sub("", path)])
    if query:
        query = "&".join(p for p in query.split("&") if not _NOISE_PARAMETER.fullmatch(p))
    url = f"{address}?{query}" if query else address
    return url + route_of(href) if "#" in href else url


def route_of(href: str) -> str:
    """A fragment such as `#/guide` or `#!guide`, by which a script picks the page; or nothing."""
    fragment = href.partition("#")[2].partition("#")[0]
    if not fragment.startswith(("/", "!")) or not fragment.strip("!/"):
        return ""
    return f"#{_ESCAPE.sub(_normal_escape, quote(fragment, _SAFE_IN_FRAGMENT, errors='replace'))}"


def request_url(href: str) -> str:
    """The part of a URL that is sent to a server."""
    return without_login(href.partition("#")[0])


def without_login(url: str) -> str:
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if character in _UNRESERVED else match[0].upper()


def seed_url(text: str) -> str:
    """A URL as a person typed it, completed. Any `user:password@` is kept."""
    text = text.strip()
    shown = quoted(re.sub(r"[^/@]*:[^/@]*@", "…@", text[:4096]))
    if len(text) > MAX_URL_LENGTH:
        raise InvalidInput(f"{shown} is longer than {MAX_URL_LENGTH} characters")
    href = join(None, text) if _HAS_SCHEME.match(text) else _with_scheme(text)
    if href is None:
        raise InvalidInput(f"{shown} is not an http or https URL")
    scheme, _, authority, _ = href.split("/", 3)
    login = authority[: authority.rfind("@") + 1]
    return page_url(href).replace(f"{scheme}//", f"{scheme}//{login}", 1)


def _with_scheme(text: str) -> str | None:
    """Public names get https; addresses, local names and odd ports get http."""
    text = text.removeprefix("//")
    authority = re.split(r"[/?#]", text)[0]
    plain = join(None, f"http://{text}")
    if plain is None or not authority or "@" in authority or authority.startswith("."):
        return None
    name = hostname(plain)
    port = authority.rpartition("]")[2].partition(":")[2]
    if "." not in name and ":" not in name and name != "localhost" and not port:
        return None  # A bare word is far more often a slip than a host.
    secure = port == "443" or not (port or _LOCAL_HOST.fullmatch(name))
    return join(None, f"https://{text}") if secure else plain


def host_of(url: str) -> str:
    """The name, and the port unless it is the scheme's own."""
    return url.split("/", 3)[2]


def hostname(url: str) -> str:
    host = host_of(url)
    return host[: host.find("]") + 1] if host.startswith("[") else host.partition(":")[0]


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def target_of(url: str) -> str:
    """The path, the query and any route."""
    return url[url.index("/", 8) :]


@lru_cache(maxsize=4096)
def registered_domain(name: str) -> str:
    """`docs.example.co.uk` gives `example.co.uk`; an address gives itself."""
    if _LOCAL_HOST.fullmatch(name):
        return name
    return _public_suffixes().privatesuffix(name) or name


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # Takes 30 ms, and few jobs need it.

    return PublicSuffixList()


def fingerprint(text: str) -> str:
    """96 bits: a billion URLs collide less than once in a hundred billion crawls."""
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
