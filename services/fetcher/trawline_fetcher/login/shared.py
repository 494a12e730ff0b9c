"""What the fetchers of a job share about its login, so that one signs in for all."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any

from trawline.storage.encryption import slow_hash
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import LoginState, RefusedLogin
from trawline_fetcher.http.session import Session
from trawline_fetcher.scheduling.notes import LOGIN_KEY
from trawline_fetcher.scheduling.storage import load_notes, save_notes

# Runs a call to the stores on another thread, through any outage.
Blocking = Callable[..., Awaitable[Any]]

_LEASE_POLL_SECONDS = 0.1


class Unshared:
    """For a request outside any job."""

    async def load(self) -> LoginState | None:
        return None

    async def save(self, state: LoginState) -> None:
        pass

    async def earlier_refusal(self) -> str:
        return ""

    async def note_refusal(self, cause: str) -> None:
        pass

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        yield


class Shared(Unshared):
    def __init__(self, stores: Stores, session: Session, blocking: Blocking) -> None:
        self._stores = stores
        self._session = session
        self._blocking = blocking

    async def load(self) -> LoginState | None:
        notes = await self._blocking(load_notes, self._stores, self._session, [LOGIN_KEY])
        return LoginState.FromString(notes[LOGIN_KEY]) if notes else None

    async def save(self, state: LoginState) -> None:
        notes = {self._session: {LOGIN_KEY: state.SerializeToString()}}
        await self._blocking(save_notes, self._stores, notes)

    async def earlier_refusal(self) -> str:
        """Why the site refused this very login, in any job of the collection."""
        table = self._stores.catalog.refused_logins
        refused = await self._blocking(table.get, self._session.collection_id)
        return refused.cause if refused and refused.fingerprint == self._fingerprint else ""

    async def note_refusal(self, cause: str) -> None:
        refused = RefusedLogin(fingerprint=self._fingerprint, cause=cause)
        await self._blocking(self._put_refusal, refused)

    def _put_refusal(self, refused: RefusedLogin) -> None:
        catalog, collection_id = self._stores.catalog, self._session.collection_id
        catalog.refused_logins.put(collection_id, refused)
        if catalog.retired_collections.get(collection_id):
            catalog.refused_logins.delete(collection_id)

    @cached_property
    def _fingerprint(self) -> bytes:
        login = self._session.login.SerializeToString(deterministic=True)
        return slow_hash(login, self._session.collection_id.encode())

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """No other fetcher signs this job in meanwhile."""
        seconds = self._stores.settings.lease_seconds
        while not await self._lease(seconds):
            await asyncio.sleep(_LEASE_POLL_SECONDS)
        renewing = asyncio.create_task(self._renew(seconds, asyncio.current_task()))
        try:
            yield
        finally:
            renewing.cancel()
            await self._lease(0)

    async def _renew(self, seconds: float, holder: asyncio.Task[Any] | None) -> None:
        while await asyncio.sleep(seconds / 5, True) and await self._lease(seconds):
            pass
        if holder:
            holder.cancel()

    async def _lease(self, seconds: float) -> bool:
        stores = self._stores
        names = [f"login:{self._session.id}"]
        return bool((await self._blocking(stores.state.lease, names, stores.owner, seconds))[0])
