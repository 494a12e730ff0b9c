"""What a job sends to the sites that it crawls: its headers, logins and cookies."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from copy import copy
from typing import TYPE_CHECKING, NamedTuple, Self

from multidict import CIMultiDict

from trawline.crawl.hosts import is_listed
from trawline.crawl.urls import hostname, origin_of, registered_domain
from trawline.v1.pipeline_pb2 import JobRecord, Secrets, Seeds
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.http.codings import ACCEPT_ENCODING
from trawline_fetcher.http.cookies import CookieJar

if TYPE_CHECKING:
    from trawline_fetcher.login.keeper import Keeper

_FIRST_SEEDS = 3
_ACCEPT = "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.8"


class Request(NamedTuple):
    url: str
    method: str = "GET"
    # They replace the usual ones, but give way to the job's credentials and cookies.
    headers: Mapping[str, str] = {}
    body: bytes | None = None


class Session:
    def __init__(self, record: JobRecord, secrets: Secrets, seeds: Seeds) -> None:
        self.id = record.job.id
        self.collection_id = record.collection_id
        self.options = record.job.options
        self.refresh = record.refresh
        self.full = record.full
        self.is_check = record.job.HasField("check")
        self.run = record.run
        self.agent = re.split(r"[^A-Za-z_-]", self.options.user_agent)[0].lower()
        self._own_hosts = list(record.own_hosts)
        self._secrets = secrets
        self.is_signed_in = record.has_credentials
        self.first_seeds = seeds.urls[:_FIRST_SEEDS]
        self.seed_origins = _origins_of(seeds.urls)
        typed = seeds.urls[: max(0, len(seeds.urls) - seeds.listed)]
        self.login = secrets.credentials.login
        if self.login.url:
            typed = [*typed, self.login.url]
        self._trusted_origins = _origins_of(typed if record.trust_seeds else ())
        self._common = {
            "User-Agent": self.options.user_agent,
            "Accept": _ACCEPT,
            "Accept-Encoding": ACCEPT_ENCODING,
        }
        # By registered domain. The scheduler loads and saves them.
        self.jars: dict[str, CookieJar] = {}
        self.changed_jars: set[str] = set()
        # By origin, a URL that it has given. The scheduler saves them.
        self.unsaved_known_good: dict[str, str] = {}
        # Keeps a job that has a form login signed in.
        self.keeper: Keeper | None = None
        # Which sign-in the cookies stem from, the sites that it got any from, and what it left in
        # the browser's storage.
        self.sign_ins = 0
        self.login_sites: set[str] = set()
        self.browser_storage = b""
        # Why the job cannot sign in.
        self.failure: Failure | None = None

    def start(self, sign_ins: int, jars: dict[str, CookieJar], browser_storage: bytes) -> None:
        """Go on with what a sign-in has left."""
        self.sign_ins, self.jars, self.browser_storage = sign_ins, jars, browser_storage
        self.changed_jars, self.login_sites = set(), set(jars)

    def without_cookies(self) -> Self:
        other = copy(self)
        other.jars, other.changed_jars = {}, set()
        other.keeper, other.browser_storage = None, b""
        return other

    def is_privileged(self, origin: str) -> bool:
        """Whether it gets the job's credentials, or has the address guard lifted."""
        return (self.is_signed_in and origin in self.seed_origins) or self.trusts(origin)

    def trusts(self, origin: str) -> bool:
        """Whether the address guard is lifted: only for a seed or form that a person typed."""
        return origin in self._trusted_origins

    def ignores_robots(self, url: str) -> bool:
        return bool(self._own_hosts) and is_listed(url, self._own_hosts)

    def headers(self, url: str, origin: str, extra: Mapping[str, str]) -> CIMultiDict[str]:
        headers = CIMultiDict(self._common)
        headers.update(extra)
        from_script = headers.pop("Cookie", "")
        if self.jars and (cookies := self.cookies(url)):
            headers["Cookie"] = cookies
        if self.is_signed_in and origin in self.seed_origins:
            self._add_credentials(headers, origin)
        if from_script:
            headers["Cookie"] = _merged(from_script, headers.get("Cookie", ""))
        return headers

    def _add_credentials(self, headers: CIMultiDict[str], origin: str) -> None:
        credentials, logins = self._secrets.credentials, self._secrets.logins
        from_site = headers.get("Cookie", "")
        headers.popall("Cookie", None)
        headers.update(dict(credentials.headers))
        http_origin = origin.replace("https://", "http://", 1)
        if login := logins.get(origin) or logins.get(http_origin) or credentials.basic_auth:
            headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        given = [f"{name}={value}" for name, value in credentials.cookies.items()]
        # The site's own value wins, since it may have renewed the session.
        if cookies := _merged(headers.get("Cookie", ""), *given, from_site):
            headers["Cookie"] = cookies

    def cookies(self, url: str) -> str:
        jar = self.jars.get(site_of(url))
        return jar.header(url) if jar else ""

    def script_cookies(self, url: str) -> list[tuple[str, str]]:
        jar = self.jars.get(site_of(url))
        return jar.for_scripts(url) if jar else []

    def keep_cookies(self, url: str, values: Iterable[str]) -> None:
        site = site_of(url)
        if self.jars.setdefault(site, CookieJar()).store(url, values):
            self.changed_jars.add(site)


def _merged(*headers: str) -> str:
    """Several Cookie headers as one. The last value of a name wins."""
    pairs = filter(None, map(str.strip, ";".join(headers).split(";")))
    return "; ".join({pair.partition("=")[0].strip(): pair for pair in pairs}.values())


def _origins_of(seeds: Iterable[str]) -> set[str]:
    """What is granted for http also holds for https, but never the other way round."""
    origins = set(map(origin_of, seeds))
    return origins | {origin.replace("http://", "https://", 1) for origin in origins}


def site_of(url: str) -> str:
    return registered_domain(hostname(url))
