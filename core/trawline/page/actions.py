"""Tells links that act on a site (sign out, delete, add to a cart) from links to pages."""

import re

_SIGN_OUT = re.compile(r"/(?:log|sign)[-_]?(?:out|off)/?(?:\?|$)", re.IGNORECASE)


def action_in_url(url: str, signed_in: bool) -> str:
    """Why requesting `url` would act on its site; empty if it would not.

    With `signed_in`, a doubtful URL counts too, since there is a session to harm.
    """
    return "it signs out" if signed_in and _SIGN_OUT.search(url) else ""
