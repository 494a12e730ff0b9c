"""Signs a job in once for all its fetchers, and sends its password no more often than is safe."""

import asyncio
import logging
from collections.abc import Callable

from trawline.crawl.reasons import Reason
from trawline.v1.pipeline_pb2 import LoginState
from trawline_fetcher.http.answers import Failure
from trawline_fetcher.http.cookies import CookieJar
from trawline_fetcher.http.session import Session
from trawline_fetcher.login.errors import Refused, SentBack, SignInError, Unanswered, Unreachable
from trawline_fetcher.login.shared import Unshared
from trawline_fetcher.login.sign_in import SignIn
from trawline_fetcher.login.signs import Signs
from trawline_fetcher.politeness.downloader import Downloader

# Sites commonly lock an account at the third wrong password.
_MAX_UNANSWERED = 2
_MAX_UNANSWERED_ONCE_ACCEPTED = 5
# A sign-in may fail before the password's turn, and that counts as no attempt.
_MAX_UNFINISHED = 6
_PAUSE_SECONDS = 0.5
_NOT_SENT_AGAIN = "It is not sent again until it changes, or you crawl with --force"

log = logging.getLogger("trawline")


class JobLogin:
    """`on_new_session` is told which URLs opened at each sign-in, whoever made it."""

    def __init__(
        self,
        session: Session,
        shared: Unshared,
        on_new_session: Callable[[list[str]], object],
    ) -> None:
        self._session = session
        self._shared = shared
        self._on_new_session = on_new_session
        self.state = LoginState()
        self.signs = Signs(session.login.url)

    async def catch_up(self) -> None:
        """Take over what another fetcher, or an earlier one, has come to."""
        self.state = await self._shared.load() or self.state
        self._apply()

    def _apply(self) -> None:
        session, state = self._session, self.state
        if state.failure:
            session.failure = Failure(Reason.LOGIN_FAILED, state.failure)
        if state.sign_ins > session.sign_ins:
            jars = {site: CookieJar.loads(data) for site, data in state.jars.items()}
            session.start(state.sign_ins, jars, state.browser_storage)
            self.signs = Signs(session.login.url, list(state.forms), state.hides_login_link)
            self._on_new_session(list(filter(None, (state.private_url, *state.open_urls))))

    async def renew(self, downloader: Downloader) -> None:
        """Afterwards the session is a new one, or has a `failure`."""
        ended = self._session.sign_ins
        async with self._shared.turn():
            await self.catch_up()
            if self._session.sign_ins == ended and not self._session.failure:
                await self._sign_in_or_fail(downloader)
                await self._shared.save(self.state)
                self._apply()

    async def _sign_in_or_fail(self, downloader: Downloader) -> None:
        try:
            new = await self._sign_in(downloader)
        except Refused as error:
            self.state.failure = f"{error}. {_NOT_SENT_AGAIN}"
            await self._shared.note_refusal(str(error))
        except SignInError as error:
            self.state.failure = str(error)
        else:
            old, self.state = self.state, new
            new.sign_ins, new.in_vain = old.sign_ins + 1, old.in_vain
            new.is_proven, new.private_url = old.is_proven, old.private_url
            log.info("signed in", extra={"job": self._session.id})

    async def _sign_in(self, downloader: Downloader) -> LoginState:
        if cause := await self._shared.earlier_refusal():
            raise SignInError(f"in an earlier job, {cause}. {_NOT_SENT_AGAIN}")
        # A site is waited for only once it has let the job in, as with its pages.
        clock = asyncio.get_running_loop().time
        deadline = clock() + (downloader.patience if self.state.sign_ins else 0)
        unfinished = 0
        while True:
            try:
                return await SignIn(downloader, self._count_attempt).run()
            except (SentBack, Unanswered) as error:
                unfinished += 1
                if unfinished == _MAX_UNFINISHED or not self._may_send_again(error):
                    raise
            except Unreachable:
                if clock() >= deadline:
                    raise
            await asyncio.sleep(_PAUSE_SECONDS * 2**self.state.unanswered)

    def _may_send_again(self, error: SentBack | Unanswered) -> bool:
        if isinstance(error, SentBack):
            return bool(self.state.sign_ins) and self.state.unanswered < _MAX_UNANSWERED
        return not self._is_out_of_attempts()

    def _is_out_of_attempts(self) -> bool:
        limit = _MAX_UNANSWERED_ONCE_ACCEPTED if self.state.sign_ins else _MAX_UNANSWERED
        return self.state.unanswered >= limit

    async def _count_attempt(self) -> None:
        """Stored before the password leaves, so that a crash cannot hide an attempt."""
        if self._is_out_of_attempts():
            raise SignInError(f"the password was sent {self.state.unanswered} times with no answer")
        self.state.unanswered += 1
        await self._shared.save(self.state)

    async def note_use(self, was_in_vain: bool) -> None:
        """Whether a sign-in that was made on a guess opened its page."""
        async with self._shared.turn():
            await self.catch_up()
            self.state.in_vain = self.state.in_vain + 1 if was_in_vain else 0
            await self._shared.save(self.state)

    async def note_proof(self, private_url: str) -> None:
        """Something has opened only when signed in: this page, or else a script's request."""
        if not self.state.is_proven or (private_url and not self.state.private_url):
            async with self._shared.turn():
                await self.catch_up()
                self.state.is_proven, self.state.private_url = True, private_url
                await self._shared.save(self.state)
