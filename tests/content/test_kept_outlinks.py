"""A page that has not changed leads where it did, without being read again."""

import pytest

from trawline.page.rules import Extractor
from trawline.storage.compression import compress
from trawline.v1.crawl_pb2 import UNCHANGED
from trawline.v1.pipeline_pb2 import Fetched, Link, Position
from trawline_parser.interpret import interpret
from trawline_parser.processing import ReadingSetup

PLAIN = ReadingSetup("test", Extractor([]), {})
PAGE = """<link rel=canonical href=/tides><h1>Tides of May 2026</h1><a href=?page=3>Next</a>
    <a href=/logout>Sign out</a> <a href=/7 data-method=delete>Remove</a> <a href=/é>Café</a>"""
OTHER = compress(b"<a href=/other>Other</a>")


def not_modified(html=PAGE):
    """The answer of a refresh, with the stored body, as the parser's stage hands it on."""
    link = Link(url="https://site.example/tides?page=2")
    fetched = Fetched(job_id="first", link=link, body=compress(html.encode()), agent="trawline")
    fetched.headers.add(name="content-type", value="text/html; charset=utf-8")
    fetched.prior.CopyFrom(interpret(fetched, Position(), PLAIN)[0].document)
    fetched.job_id, fetched.not_modified = "second", True
    return fetched


def test_the_result_is_that_of_reading_the_page():
    unread, read = not_modified(), not_modified()
    unread.body = OTHER
    read.prior.ClearField("outlinks")
    entry, outlinks = interpret(unread, Position(), PLAIN)
    entry_read, outlinks_read = interpret(read, Position(), PLAIN)
    assert (entry.row, entry.seen, outlinks) == (entry_read.row, entry_read.seen, outlinks_read)
    assert entry.row.record.outcome == UNCHANGED
    assert outlinks.actions
    assert outlinks.checksums


@pytest.mark.parametrize(
    ("setup", "change"),
    [
        (ReadingSetup("test", Extractor([]), {}, rules=b"others"), Fetched()),
        (ReadingSetup("test", Extractor([]), {"keep": lambda page: page}), Fetched()),
        (PLAIN, Fetched(agent="other")),
        (PLAIN, Fetched(ignores_robots=True)),
        (PLAIN, Fetched(link=Link(is_trial=True))),
    ],
)
def test_it_is_read_again_when_that_could_give_another_result(setup, change):
    fetched = not_modified()
    fetched.MergeFrom(change)
    fetched.body = OTHER
    assert interpret(fetched, Position(), setup)[1].links == ["https://site.example/other"]


def test_a_document_that_lacks_its_outlinks_gets_them_and_is_otherwise_as_it_was():
    fetched, stored = not_modified(), not_modified().prior
    fetched.fetch_time = 7
    fetched.prior.ClearField("outlinks")
    assert interpret(fetched, Position(), PLAIN)[0].document == stored


def test_a_page_with_very_many_links_does_not_keep_them():
    fetched = not_modified("".join(f"<a href=/{n**97:x}>Go</a>" for n in range(2000)))
    assert not fetched.prior.outlinks
    assert len(interpret(fetched, Position(), PLAIN)[1].links) == 2000
