"""The embedded search index after a kill in the middle of a commit."""

import shutil
from contextlib import closing

from trawline.storage.compression import compress
from trawline.storage.embedded.documents import SqliteDocuments
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document


def write(folder, count, revision):
    text = f"edition {revision}"
    shared = {"content": compress(Content(text=text).SerializeToString()), "revision": revision}
    shared |= {"collection_id": "c", "page_hash": text.encode(), "text_hash": text}
    with closing(SqliteDocuments(folder)) as documents:
        documents.write([Document(url=f"http://site.test/{n}", **shared) for n in range(count)])
        documents.refresh()


def test_a_commit_that_wrote_its_files_but_did_not_end_can_be_made_again(tmp_path):
    index, before = tmp_path / "index", tmp_path / "before"
    write(index, 50, revision=1)
    shutil.copytree(index / "terms", before, ignore=shutil.ignore_patterns(".*"))
    write(index, 1, revision=2)
    shutil.copytree(before, index / "terms", dirs_exist_ok=True)
    with closing(SqliteDocuments(index)) as documents:
        documents.refresh()
        assert documents.sizes() == {"c": 50}
