"""The embedded search engine keeps no term of a deleted collection."""

from trawline.search.query import AllOf, Lookup
from trawline.storage.compression import compress
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document


def document(collection, number, text, revision=1):
    content = compress(Content(text=text).SerializeToString())
    url, page_hash = f"http://site.test/{number}", text.encode()
    return Document(
        collection_id=collection, url=url, content=content, page_hash=page_hash, revision=revision
    )


def test_terms_go_even_from_segments_that_other_collections_share(stores, tmp_path):
    documents = stores.index.documents

    def files_with(term):
        return [p for p in (tmp_path / "index").rglob("*.*") if term in p.read_bytes()]

    for revision in range(1, 12):  # Enough commits for tantivy to merge some.
        kept = [document("kept", 100 * revision + number, "herring") for number in range(30)]
        documents.write([*kept, document("secret", 0, f"zqxjkvwpgfmb{revision}", revision)])
        documents.refresh()
    assert files_with(b"qxjkvwpgfm")
    documents.delete_collection("secret")
    documents.wipe("secret")
    assert files_with(b"qxjkvwpgfm") == files_with(b"secret") == []
    assert documents.search(Lookup(AllOf(()))).total == 330
