"""How many stored pages an export holds at a time."""

import pytest

from trawline.v1.api_pb2 import PageParts
from trawline.v1.pipeline_pb2 import Document, Fetched
from trawline_api.pages.loading import PageSource, load_ahead


def loaded(media_types, body_bytes):
    """The size of each batch, after a check that every document came once and in order."""
    documents = [Document(url=str(n), media_type=kind) for n, kind in enumerate(media_types)]
    stored, parts, sizes = Fetched(body=bytes(body_bytes)), PageParts(), []

    def load(batch):
        sizes.append(len(batch))
        return [PageSource(document, "docs", stored, parts, []) for document in batch]

    assert [source.document for source in load_ahead(load, documents)] == documents
    return sizes


@pytest.mark.parametrize("count", [0, 1, 200, 201, 2500])
def test_every_document_is_loaded_once(count):
    assert sum(loaded(["text/html"] * count, 100)) == count


def test_large_pages_are_loaded_a_few_at_a_time():
    assert max(loaded(["text/html"] * 400, 1 << 20)[1:]) == 25


def test_files_that_follow_small_pages_are_not_loaded_by_the_thousand():
    assert loaded(["text/html"] * 1200 + ["application/pdf"] * 300, 100)[1:] == [1000, *[100] * 3]
