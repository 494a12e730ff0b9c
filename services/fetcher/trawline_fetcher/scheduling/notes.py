"""What a fetcher notes in State about a job, for the next fetcher that has the same hosts."""

from collections.abc import Iterable, Mapping

from trawline_fetcher.http.cookies import CookieJar
from trawline_fetcher.http.session import Session, site_of
from trawline_fetcher.scheduling.host_queue import HostQueue

LOGIN_KEY = "login"
_MAX_JARS = 4096


def cookies_key(site: str) -> str:
    return f"cookies:{site}"


def is_secret(key: str) -> bool:
    return key == LOGIN_KEY or key.startswith(cookies_key(""))


def _pages_key(host: str) -> str:
    return f"pages:{host}"


def _known_good_key(origin: str) -> str:
    return f"known-good:{origin}"


def _origins(host: str) -> tuple[str, str]:
    return f"http://{host}", f"https://{host}"


def take_unsaved(session: Session, queues_with_results: Iterable[HostQueue]) -> dict[str, bytes]:
    notes = {_pages_key(q.host): b"%d" % q.pages for q in queues_with_results if q.pages}
    while session.changed_jars:
        site = session.changed_jars.pop()
        notes[cookies_key(site)] = b"%d " % session.sign_ins + session.jars[site].dumps()
    while session.unsaved_known_good:
        origin, url = session.unsaved_known_good.popitem()
        notes[_known_good_key(origin)] = url.encode()
    return notes


def keys_to_load(queue: HostQueue) -> list[str]:
    """The notes that a queue needs once, when it opens."""
    if queue.has_notes:
        return []
    return [_pages_key(queue.host), *map(_known_good_key, _origins(queue.host))]


def load_into_queue(queue: HostQueue, notes: Mapping[str, bytes]) -> None:
    if queue.has_notes:
        return
    queue.has_notes, queue.pages = True, int(notes.get(_pages_key(queue.host), 0))
    for origin in _origins(queue.host):
        if url := notes.get(_known_good_key(origin)):
            health = queue.downloader.origin(origin).health
            if not health.has_given_a_page():
                health.known_good = url.decode()


def load_cookies(session: Session, notes: Mapping[str, bytes], open_hosts: Iterable[str]) -> None:
    if len(session.jars) > _MAX_JARS:
        sites = session.changed_jars | session.login_sites
        sites |= {site_of(f"http://{host}/") for host in open_hosts}
        session.jars = {site: jar for site, jar in session.jars.items() if site in sites}
    for key, value in notes.items():
        kind, _, site = key.partition(":")
        if kind == "cookies" and site not in session.changed_jars:
            # The jar follows the number of the sign-in that it stems from.
            number, bracket, rest = value.partition(b"[")
            if int(number or 0) == session.sign_ins:
                session.jars[site] = CookieJar.loads(bracket + rest)
