import pytest

from trawline.crawl.documents import content_of, unpack_word_lists
from trawline.search.query import AllOf, AnyOf, BestOf, Fragment, Lookup, OneOf, Phrase, Term
from trawline.storage.compression import compress
from trawline.storage.ports.index import RowFilter, Selection
from trawline.v1.crawl_pb2 import FAILED, INDEXED, UrlRecord
from trawline.v1.page_pb2 import Content
from trawline.v1.pipeline_pb2 import Document, LastSeen, Row


@pytest.fixture
def documents(stores):
    return stores.index.documents


@pytest.fixture
def make(name):
    def document(path, text="", revision=1, **fields):
        return Document(
            collection_id=name,
            url=f"http://site.test/{path}",
            revision=revision,
            content=compress(Content(text=text).SerializeToString()),
            page_hash=text.encode()[:50],
            **({"text_hash": text[:50], "language": "en"} | fields),
        )

    return document


def paths(found):
    return [document.url.rpartition("/")[2] for document in found]


def search(documents, name, query, **options):
    found = documents.search(Lookup(query, {"collection": name}, **options))
    return paths(document for _, document in found.hits)


def word(text):
    return Phrase("text", tuple(text.split()))


def test_only_a_higher_revision_replaces_a_document(documents, make, name):
    assert documents.write([make("a", "second", 5), make("a", "first", 4)]) == {}
    documents.write([make("a", "first", 3), make("b", "one", 1), make("c", "here", 1)])
    documents.write([make("b", "repeated", 1), make("c", revision=2, absent=True)])
    documents.write([make("c", "here", 1)])
    a, b, c, missing = documents.get([(name, f"http://site.test/{path}") for path in "abcd"])
    assert (content_of(a).text, content_of(b).text) == ("second", "one")
    assert c.absent
    assert missing is None
    documents.refresh()
    everything = AnyOf(tuple(map(word, ["first", "second", "one", "repeated", "here"])))
    assert sorted(search(documents, name, everything)) == ["a", "b"]


def test_each_kind_of_query_and_facets(documents, make, name):
    documents.write(
        [
            make("a", "Red fox; red FOX."),
            make("b", "fox, red and unfoxlike", language="de"),
            make("c", "red " + "x" * 80_000),
            make("copy", "red fox", duplicate_of="http://site.test/a"),
        ]
    )
    documents.refresh()
    assert search(documents, name, word("red fox")) == ["a"]
    assert search(documents, name, AllOf((word("fox"), word("red")))) == ["a", "b"]
    assert search(documents, name, AllOf((word("fox"),), (word("unfoxlike"),))) == ["b", "a"]
    assert search(documents, name, Fragment("text", "oxl", False, False)) == ["b"]
    assert search(documents, name, Fragment("text", "oxl", True, False)) == []
    assert search(documents, name, AllOf(()), hidden_collections=[name]) == []
    found = documents.search(Lookup(word("red"), {"collection": name}, limit=1, facets=True))
    assert (found.total, len(found.hits), found.facets["language"]) == (3, 1, {"en": 2, "de": 1})
    assert documents.sizes()[name] == 3


def test_a_term_has_the_weight_given_however_rare_it_is(documents, make, name):
    framed = make("framed", "rare menu")
    framed.content = compress(Content(text="rare menu", frame=[0, 4]).SerializeToString())
    common = [make(f"c{number}", f"common {number}") for number in range(5)]
    documents.write([make("r", "rare word"), framed, *common])
    documents.refresh()
    found = search(documents, name, BestOf((Term("common", 1), Term("rare", 0.8))))
    assert (len(found), found[-1]) == (6, "r")
    assert sorted(search(documents, name, OneOf("text", ("menu", "word"), 1))) == ["framed", "r"]


def test_paging_through_equal_scores_gives_each_page_once(documents, make, name):
    documents.write([make(f"p{n}", "same") for n in range(120)])
    documents.refresh()
    pages = [search(documents, name, word("same"), offset=n, limit=50) for n in (0, 50, 100, 150)]
    assert sorted(path for page in pages for path in page) == sorted(f"p{n}" for n in range(120))


def test_scans_select_and_a_collection_can_be_deleted(documents, make, name):
    plain = [make(f"p{n:03}", f"text {n}") for n in range(700)]
    original = "http://site.test/p000"
    special = [
        make("copy", "text 0", duplicate_of=original),
        make("named", "other", canonical=original),
        make("removed", absent=True),
    ]
    documents.write(plain + special)
    documents.refresh()

    def scan(**options):
        return paths(documents.scan(Selection(name, **options)))

    assert scan() == ["copy", "named", *paths(plain)]
    assert scan(only_aliases=True) == ["copy", "named"]
    assert scan(duplicates_of=[original]) == ["copy"]
    assert scan(with_absent=True) == ["copy", "named", *paths(plain), "removed"]
    assert list(documents.shared_text_hashes(name)) == ["text 0"]
    assert scan(text_hashes=["text 0"]) == ["copy", "p000"]
    documents.delete_collection(name)
    assert scan(with_absent=True) == search(documents, name, word("text")) == []


def test_the_large_parts_of_a_document_are_read_only_when_asked_for(documents, make, name):
    documents.write([written := make("a", "Red fox, red fox")])
    documents.refresh_scans()
    keys = [(name, written.url)]
    assert documents.get(keys) == list(documents.scan(Selection(name))) == [written]
    [listed] = documents.scan(Selection(name, with_content=False, with_word_lists=True))
    assert sorted(unpack_word_lists(listed.word_lists).own.split()) == [b"Red", b"fox", b"red"]
    written.ClearField("content")
    listed.ClearField("word_lists")
    assert documents.get(keys, with_content=False) == [listed] == [written]


def row(job, path, outcome=INDEXED, visit=0, reason="", correction=0):
    record = UrlRecord(url=f"http://site.test/{path}", outcome=outcome, reason=reason)
    return Row(job_id=job, record=record, visit=visit, correction=correction)


def test_the_first_row_stands_unless_a_later_visit_replaces_it(stores, name):
    ledger, first = stores.index.ledger, row(name, "a")
    assert ledger.add([first, row(name, "a", FAILED)]) == [first, first]
    assert ledger.add([row(name, "a", FAILED), row(name, "b")]) == [first, row(name, "b")]
    later = row(name, "a", FAILED, visit=1)
    assert ledger.add([later]) == ledger.add([first]) == [later]
    assert ledger.get([("other", first.record.url), (name, first.record.url)]) == [None, later]
    corrected = row(name, "a", visit=1, correction=1)
    assert ledger.add([corrected]) == ledger.add([later]) == [corrected]


def test_the_ledger_is_paged_filtered_and_deleted(stores, name):
    ledger = stores.index.ledger
    rows = [row(name, f"a{n}") for n in range(5)]
    rows += [row(name, "b", FAILED, reason="dns"), row(name, "c", FAILED, reason="http_error")]
    ledger.add(rows[::-1])
    ledger.refresh()
    first, cursor = ledger.page(name, RowFilter(), "", 4)
    assert (first, ledger.page(name, RowFilter(), cursor, 4)) == (rows[:4], (rows[4:], ""))
    assert ledger.page(name, RowFilter(FAILED), "", 9)[0] == rows[5:]
    assert ledger.page(name, RowFilter(reason="dns"), "", 9)[0] == rows[5:6]
    ledger.delete_job(name)
    assert ledger.page(name, RowFilter(), "", 9) == ([], "")


def seen(collection, path, run=1, step=LastSeen.SETTLED, proposed_by=""):
    record = LastSeen(collection_id=collection, url=f"http://site.test/{path}", run=run, step=step)
    if proposed_by:
        record.proposal.job_id = proposed_by
    return record


def test_what_was_last_seen_moves_only_to_a_later_run_or_step(stores, name):
    table, key = stores.index.last_seen, (name, "http://site.test/a")
    held, settled = seen(name, "a", 2, LastSeen.HELD, "job"), seen(name, "a", 2)
    for record in (seen(name, "a", 2, LastSeen.PROPOSED, "job"), held, seen(name, "a", 1)):
        assert table.put([record]) == {}
    assert table.get([key, (name, "http://site.test/b")]) == [held, None]
    table.put([settled, held])
    assert table.get([key]) == [settled]


def test_proposals_are_paged_by_job_and_go_with_their_collection(stores, name):
    table = stores.index.last_seen
    own = [seen(name, path, step=LastSeen.HELD, proposed_by="first") for path in "abc"]
    other = seen(name, "d", step=LastSeen.HELD, proposed_by="second")
    table.put([*own, other, seen(name, "e")])
    table.refresh()
    first, cursor = table.proposals(name, "first", "", 2)
    assert (first, table.proposals(name, "first", cursor, 2)) == (own[:2], (own[2:], ""))
    assert table.proposals(name, "", "", 9)[0] == [*own, other]
    table.delete_collection(name)
    assert table.get([(name, other.url)]) == [None]
