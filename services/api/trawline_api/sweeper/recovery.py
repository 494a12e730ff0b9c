"""Gives documents that belong to no collection a collection again."""

from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import CollectionSummary


def recover_collections(stores: Stores) -> list[CollectionSummary]:
    raise NotImplementedError
