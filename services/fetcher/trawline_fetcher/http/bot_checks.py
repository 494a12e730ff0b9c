"""Recognises the challenges that bot filters serve in place of a page.

Each sign is one that a vendor uses only for a challenge. The headers, cookies and scripts that
they add to ordinary pages are no sign.
"""

import re
from itertools import accumulate

from multidict import CIMultiDictProxy

from trawline_fetcher.byte_search import contains, count

# Challenge pages are smaller than this.
MAX_CHALLENGE_BYTES = 128 << 10
_MAX_LINKS_AND_PARAGRAPHS = 25
_MAX_TEXT_BYTES = 1200

_HEADERS = (
    ("Cloudflare", "cf-mitigated", ("challenge",)),
    ("AWS WAF", "x-amzn-waf-action", ("challenge", "captcha")),
    ("Vercel", "x-vercel-mitigated", ("challenge",)),
    ("DataDome", "x-dd-b", ("1", "2")),
    ("SiteGround", "sg-captcha", ("challenge",)),
)
_MARKUP = {
    b"_cf_chl_opt": "Cloudflare",
    b"cf-browser-verification": "Cloudflare",
    b"/orchestrate/chl_page/": "Cloudflare",
    b"window.gokuProps": "AWS WAF",
    b"captcha-delivery.com/c.js": "DataDome",
    b"captcha-delivery.com/i.js": "DataDome",
    b"captcha-delivery.com/captcha/": "DataDome",
    b"px-captcha": "HUMAN",
    b"_Incapsula_Resource?CWUDNSAI": "Imperva",
    b"_Incapsula_Resource?SWUDNSAI": "Imperva",
    b"sec-if-cpt-container": "Akamai",
    b"/_sec/verify?provider=interstitial": "Akamai",
    b"anubis_challenge": "Anubis",
    b"sucuri_cloudproxy_js": "Sucuri",
    b"/ddos-guard/js-challenge/": "DDoS-Guard",
}
_LINK_OR_PARAGRAPH = (b"<a ", b"<p>", b"<p ", b"<a\n", b"<p\n", b"<a>")
_NOT_TEXT = re.compile(rb"<(script|style)\b.*?(?:</\1|\Z)[^>]*>?|<[^>]*>?", re.I | re.S)


def challenger_by_header(headers: CIMultiDictProxy[str]) -> str:
    """The vendor whose challenge this response is, if its headers say so."""
    for vendor, name, values in _HEADERS:
        if name in headers and headers[name].strip().lower() in values:
            return vendor
    return ""


def challenger_by_markup(html: bytes) -> str:
    """The vendor whose challenge this is, if it has their markup and next to no text."""
    if not (_may_be_challenge(html) and (signs := [x for x in _MARKUP if contains(html, x)])):
        return ""
    text = b" ".join(_NOT_TEXT.sub(b" ", html).split())
    is_challenge = len(text) <= _MAX_TEXT_BYTES and not any(sign in text for sign in signs)
    return _MARKUP[signs[0]] if is_challenge else ""


def _may_be_challenge(html: bytes) -> bool:
    """Much cheaper than looking for each sign, which matters since every page passes here."""
    totals = accumulate(count(html, tag) for tag in _LINK_OR_PARAGRAPH)
    return (
        len(html) <= MAX_CHALLENGE_BYTES
        and all(total <= _MAX_LINKS_AND_PARAGRAPHS for total in totals)
        and (b"<script" in html or b"<iframe" in html)
    )
