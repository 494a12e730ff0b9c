"""Puts dead letters back on their topics."""

from collections.abc import Sequence

from trawline.errors import NotFound
from trawline.runtime.dead_letters import waiting_letters
from trawline.storage.ports.log import Message, Topic
from trawline.storage.stores import Stores


def retry_dead_letters(stores: Stores, ids: Sequence[str]) -> int:
    if unknown := set(ids) - {dead.letter.id for dead in waiting_letters(stores.log)}:
        raise NotFound(f"there is no dead letter {min(unknown)}")
    retried = 0
    for dead in waiting_letters(stores.log):
        if not ids or dead.letter.id in ids:
            stores.log.publish([Message(Topic(dead.letter.topic), dead.key, dead.value)])
            stores.log.publish([Message(Topic.DEAD, dead.letter.id.encode(), None)])
            retried += 1
    return retried
