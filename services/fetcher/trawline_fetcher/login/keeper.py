"""Keeps one job signed in: before its first page, and again when a page shows the session ended."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from trawline.crawl.reasons import Reason
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.http.session import Session, site_of
from trawline_fetcher.login.errors import SignInError
from trawline_fetcher.login.http_tab import HttpTab
from trawline_fetcher.login.job_login import JobLogin
from trawline_fetcher.login.shared import Unshared
from trawline_fetcher.login.signs import Doubt
from trawline_fetcher.login.watch import Seen, Watch
from trawline_fetcher.login.witness import Finding, Witnesses
from trawline_fetcher.politeness.downloader import Downloader

T = TypeVar("T")

# A page may itself end the session, so only so many sign-ins are made for one.
_MAX_SIGN_INS_FOR_A_PAGE = 2
_MAX_ATTEMPTS = 12
_MAX_IN_VAIN = 5
_MAX_CLOSED = 1000


@dataclass(slots=True)
class _Attempt(Generic[T]):
    result: T
    sign_ins: int
    cookies: str
    # The strongest sign that the session has ended, if any.
    sign: Seen | None


@dataclass(slots=True)
class _Remedies:
    """What has been tried for one page."""

    # What led to each.
    sign_ins: list[Finding] = field(default_factory=list)
    provider: bool = False
    new_cookies: bool = False


class Keeper:
    def __init__(self, session: Session, shared: Unshared) -> None:
        self._session = session
        self._sites = {site_of(f"{url}/") for url in (*session.seed_origins, session.login.url)}
        self._witnesses = Witnesses()
        self._login = JobLogin(session, shared, self._witnesses.start_session)
        # Held while the session is in doubt. No other attempt starts meanwhile.
        self._lock = asyncio.Lock()
        # What scripts ask for in vain however the job is signed in.
        self._closed: set[int] = set()

    async def run(
        self, downloader: Downloader, url: str, attempt: Callable[[Watch], Awaitable[T]]
    ) -> T | Failure:
        session = self._session
        async with self._lock:
            if not (session.sign_ins or session.failure):
                await self._login.renew(downloader)
        if session.failure:
            return session.failure
        made = await self._make(url, attempt)
        if made.sign:
            async with self._lock:
                made = await self._settle(downloader, url, attempt, made)
        return (session.failure if made.sign else None) or self._wall(url, made) or made.result

    async def _make(self, url: str, attempt: Callable[[Watch], Awaitable[T]]) -> _Attempt[T]:
        watch, sign_ins = Watch(self._login.signs), self._session.sign_ins
        cookies, result = self._session.cookies(url), await attempt(watch)
        signs = []
        for seen in filter(self._needs_session, watch.seen):
            if not seen.look.doubt and sign_ins == self._session.sign_ins:
                self._witnesses.note_open(seen)
            elif seen.look.doubt and self._is_worth_a_look(seen):
                signs.append(seen)
        # A request tells more than the page that it led to, since it can be made again.
        strongest = max(signs, key=lambda s: (bool(s.look.status), s.look.doubt), default=None)
        return _Attempt(result, sign_ins, cookies, strongest)

    def _needs_session(self, seen: Seen) -> bool:
        site = site_of(seen.request.url)
        has_token = any(name.lower() == "authorization" for name in seen.request.headers)
        return site in self._sites or site in self._session.login_sites or has_token

    def _is_worth_a_look(self, seen: Seen) -> bool:
        if seen.by_script and _identity(seen) in self._closed:
            return False
        return self._witnesses.of(seen.request.url, seen.by_script).is_worth_asking(seen.look)

    async def _settle(
        self,
        downloader: Downloader,
        url: str,
        attempt: Callable[[Watch], Awaitable[T]],
        made: _Attempt[T],
    ) -> _Attempt[T]:
        """Make the attempt again until it raises no doubt, or the session is not to blame."""
        tried = _Remedies()
        for _ in range(_MAX_ATTEMPTS):
            await self._login.catch_up()
            if not made.sign or self._session.failure:
                break
            is_current = made.sign_ins == self._session.sign_ins
            if is_current and not await self._try_remedy(downloader, url, made, made.sign, tried):
                break
            if not self._session.failure:
                made = await self._make(url, attempt)
        if tried.sign_ins and tried.sign_ins[0] != Finding.ENDED:
            await self._login.note_use(was_in_vain=bool(made.sign))
        return made

    async def _try_remedy(
        self, downloader: Downloader, url: str, made: _Attempt[T], sign: Seen, tried: _Remedies
    ) -> bool:
        """False if another attempt could not turn out better."""
        finding = await self._ask_witness(downloader, sign)
        if finding == Finding.ALIVE:
            # The cookies that work may be newer than those that the attempt was made with.
            is_stale = not tried.new_cookies and made.cookies != self._session.cookies(url)
            tried.new_cookies = True
            if not is_stale:
                self._note_closed(sign)
            return is_stale
        if not tried.provider and self._login.signs.leads_to_provider(sign.request.url, sign.look):
            tried.provider = True
            with suppress(SignInError):  # While the provider knows us, it needs no password.
                await HttpTab(downloader).open(sign.request.url)
            return True
        if not self._should_sign_in(url, sign, finding, tried.sign_ins):
            if finding == Finding.UNKNOWN and tried.sign_ins:
                self._note_closed(sign)
            return False
        tried.sign_ins.append(finding)
        tried.provider = False
        await self._login.renew(downloader)
        return True

    async def _ask_witness(self, downloader: Downloader, sign: Seen) -> Finding:
        witness = self._witnesses.of(sign.request.url, sign.by_script)
        finding = await witness.ask(downloader, self._login.signs)
        if witness.private:
            await self._login.note_proof("" if sign.by_script else witness.private.url)
        return finding

    def _should_sign_in(
        self, url: str, sign: Seen, finding: Finding, earlier: Sequence[Finding]
    ) -> bool:
        state = self._login.state
        if len(earlier) >= _MAX_SIGN_INS_FOR_A_PAGE:
            return False
        if finding != Finding.UNKNOWN:
            return finding == Finding.ENDED or state.in_vain < _MAX_IN_VAIN
        if earlier or sign.look.doubt == Doubt.SLIGHT or self._is_form_itself(url):
            return False
        # Until something has opened only when signed in, the password may yet be wrong.
        return state.in_vain < (_MAX_IN_VAIN if state.is_proven else 1)

    def _is_form_itself(self, url: str) -> bool:
        return self._login.signs.is_login_page(url) and url not in self._login.state.open_urls

    def _note_closed(self, sign: Seen) -> None:
        if sign.by_script and sign.look.status and len(self._closed) < _MAX_CLOSED:
            self._closed.add(_identity(sign))

    def _wall(self, url: str, made: _Attempt[T]) -> Failure | None:
        """What to give in place of the form, which is no page of the site."""
        sign = made.sign
        if not sign or sign.look.doubt < Doubt.STRONG or (sign.by_script and sign.look.status):
            return None
        if self._is_form_itself(url):
            return Failure(Reason.LOGIN_PAGE, "", sign.look.status)
        return Failure(Reason.LOGIN_WALL, "it asks for a login even signed in", sign.look.status)


def _identity(seen: Seen) -> int:
    return hash((seen.request.url, seen.request.body, seen.look))
