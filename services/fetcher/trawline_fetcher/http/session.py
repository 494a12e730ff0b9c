"""What a job sends to the sites that it crawls: its headers, logins and cookies."""

import re
from base64 import b64encode
from collections.abc import Iterable

from multidict import CIMultiDict

from trawline.crawl.urls import hostname, origin_of, registered_domain
from trawline.v1.pipeline_pb2 import JobRecord, Secrets, Seeds
from trawline_fetcher.http.codings import ACCEPT_ENCODING
from trawline_fetcher.http.cookies import CookieJar

_ACCEPT = "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.8"


class Session:
    def __init__(self, record: JobRecord, secrets: Secrets, seeds: Seeds) -> None:
        self.id = record.job.id
        self.collection_id = record.collection_id
        self.options = record.job.options
        self.refresh = record.refresh
        self.full = record.full
        self.run = record.run
        self.agent = re.split(r"[^A-Za-z_-]", self.options.user_agent)[0].lower()
        self._secrets = secrets
        self._has_credentials = record.has_credentials
        self._seed_origins = _origins_of(seeds.urls)
        typed = seeds.urls[: max(0, len(seeds.urls) - seeds.listed)]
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

    def trusts(self, origin: str) -> bool:
        """Whether the address guard is lifted: only for a seed that a person typed."""
        return origin in self._trusted_origins

    def headers(self, url: str, origin: str) -> CIMultiDict[str]:
        headers = CIMultiDict(self._common)
        jar = self.jars.get(site_of(url)) if self.jars else None
        if jar and (cookies := jar.header(url)):
            headers["Cookie"] = cookies
        if self._has_credentials and origin in self._seed_origins:
            self._add_credentials(headers, origin)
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
        pairs = ";".join([headers.get("Cookie", ""), *given, from_site]).split(";")
        # The site's own value wins, since it may have renewed the session.
        cookies = {pair.partition("=")[0].strip(): pair.strip() for pair in pairs if pair.strip()}
        if cookies:
            headers["Cookie"] = "; ".join(cookies.values())

    def keep_cookies(self, url: str, values: Iterable[str]) -> None:
        site = site_of(url)
        if self.jars.setdefault(site, CookieJar()).store(url, values):
            self.changed_jars.add(site)


def _origins_of(seeds: Iterable[str]) -> set[str]:
    """What is granted for http also holds for https, but never the other way round."""
    origins = set(map(origin_of, seeds))
    return origins | {origin.replace("http://", "https://", 1) for origin in origins}


def site_of(url: str) -> str:
    return registered_domain(hostname(url))
