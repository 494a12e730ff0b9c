"""Where what the user gave for a form may be sent."""

from trawline.crawl.hosts import is_listed
from trawline.crawl.urls import host_of, hostname, origin_of
from trawline_fetcher.http.session import Session, site_of
from trawline_fetcher.login.errors import SignInError


def check_destination(session: Session, form_page: str, url: str) -> None:
    """`form_page` is trusted, since `login.url` led there."""
    login, origin = session.login, origin_of(url)
    if url.startswith("http:") and (login.url[4] == "s" or form_page[4] == "s"):
        raise SignInError(f"the form would send the password to {origin}, which is not https")
    is_named = origin in session.seed_origins or is_listed(url, login.hosts)
    if not (is_named or _is_near(url, form_page) or _is_near(url, login.url)):
        raise SignInError(
            f"the form at {host_of(form_page)} would send the password to {host_of(url)}; "
            "if that is right, add it to login.hosts"
        )


def _is_near(url: str, trusted: str) -> bool:
    """The same host, or over https another name in the same registered domain."""
    if host_of(url) == host_of(trusted):
        return True
    is_sibling = hostname(url) != hostname(trusted) and site_of(url) == site_of(trusted)
    return is_sibling and url.startswith("https:")
