"""What every SQLite file relies on."""

import random
import shutil
import sqlite3
import threading
from contextlib import closing

import psutil
import pytest

from trawline.errors import Misconfigured, Unavailable
from trawline.storage.embedded import database
from trawline.storage.embedded.database import Database
from trawline.storage.embedded.log import SqliteLog
from trawline.storage.ports.log import Message, Topic

SCHEMA = "CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, text TEXT)"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store" / "notes.db"


@pytest.fixture
def notes(path):
    return Database(path, SCHEMA)


def all_bytes(path):
    # Closing a file that SQLite has open would drop this process's locks on it.
    return psutil.Popen(["cat", *path.parent.iterdir()], stdout=-1).communicate()[0]


def test_hundreds_of_threads_share_a_few_open_files(notes, path):
    counted, together = [], threading.Barrier(200)

    def work():
        with notes.transaction():
            notes.query("INSERT INTO notes (text) VALUES ('a')")
        notes.query("SELECT count(*) FROM notes")
        if together.wait() == 0:
            counted.extend(f for f in psutil.Process().open_files() if str(path) in f.path)
        together.wait()

    threads = [threading.Thread(target=work) for _ in range(200)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert notes.query("SELECT count(*) FROM notes") == [(200,)]
    assert 0 < len(counted) < 10


def test_a_failed_transaction_leaves_nothing(notes):
    with pytest.raises(KeyError), notes.transaction():
        notes.query("INSERT INTO notes (text) VALUES ('a')")
        raise KeyError
    assert notes.query("SELECT * FROM notes") == []


def test_the_wal_stays_bounded_without_automatic_checkpoints(notes, path, monkeypatch):
    monkeypatch.setattr(database, "_WAL_BYTES", 1 << 20)
    for _ in range(50):
        notes.query("INSERT INTO notes (text) VALUES (?)", "x" * 100_000)
    assert notes.query("PRAGMA wal_autocheckpoint") == [(0,)]
    assert path.with_name("notes.db-wal").stat().st_size < 2 << 20


def test_a_wipe_leaves_no_copy_of_deleted_or_replaced_rows(notes, path):
    rng = random.Random(1)
    for _ in range(20):
        texts = [rng.choice(["secret ", "public "]) * rng.choice([3, 90, 2000]) for _ in range(30)]
        notes.query_rows("REPLACE INTO notes {rows}", [(rng.randrange(300), t) for t in texts])
    notes.query("DELETE FROM notes WHERE text LIKE 'secret%'")
    kept = notes.query("SELECT * FROM notes")
    notes.wipe()
    assert b"secret" not in all_bytes(path)
    assert notes.query("SELECT * FROM notes") == kept


def test_a_wipe_is_not_done_while_a_reader_keeps_the_old_rows(notes, path, monkeypatch):
    monkeypatch.setattr(database, "_READER_WAIT_MS", 10)
    notes.query("INSERT INTO notes (text) VALUES ('secret')")
    with closing(sqlite3.connect(path)) as reader:
        reader.executescript("BEGIN; SELECT * FROM notes")
        notes.query("DELETE FROM notes")
        with pytest.raises(Unavailable, match="another program reads it"):
            notes.wipe()
        reader.rollback()
        notes.wipe()
        assert b"secret" not in all_bytes(path)


def test_a_locked_file_is_an_outage(notes, path, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_MS", 10)
    notes.query("SELECT * FROM notes")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Unavailable, match="locked") as raised:
            notes.query("DELETE FROM notes")
    assert not isinstance(raised.value, Misconfigured)


def test_a_damaged_file_is_named_until_it_is_mended(notes, path):
    path.parent.mkdir()
    path.write_text("not a database " * 100)
    with pytest.raises(Misconfigured, match=r"notes\.db.*backup"):
        notes.query("SELECT * FROM notes")
    path.unlink()
    assert notes.query("SELECT * FROM notes") == []


def test_a_write_to_a_deleted_file_is_no_success(notes, path):
    notes.query("DELETE FROM notes")
    shutil.rmtree(path.parent)
    with pytest.raises(Misconfigured, match="deleted"):
        notes.query("INSERT INTO notes (text) VALUES ('a')")


def test_a_poll_that_fails_on_one_topic_skips_no_record_of_another(tmp_path):
    log = SqliteLog(tmp_path)
    log.publish([Message(Topic.PAGES, b"key", b"page")])
    consumer = log.consumer("parser")
    with closing(sqlite3.connect(tmp_path / f"{Topic.RESULTS}.db")) as results:
        results.execute("ALTER TABLE records RENAME TO unreadable")
        with pytest.raises(Unavailable):
            consumer.poll(10, 0)
        results.execute("ALTER TABLE unreadable RENAME TO records")
    assert [record.value for record in consumer.poll(10, 0)] == [b"page"]


def test_an_old_sqlite_is_told_which_version_is_needed(notes, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(Misconfigured, match=r"needs SQLite 3\.34 or newer"):
        notes.query("SELECT count(*) FROM notes")


def test_many_rows_are_written_whole_or_not_at_all(notes):
    rows = [(number, "a") for number in range(1500)]
    with pytest.raises(sqlite3.IntegrityError):
        notes.query_rows("INSERT INTO notes {rows}", [*rows, rows[0]])
    assert notes.query("SELECT * FROM notes") == []
    notes.query_rows("INSERT INTO notes {rows}", rows)
    assert notes.query("SELECT * FROM notes") == notes.query_rows("SELECT * FROM ({rows})", rows)
    assert notes.query("SELECT * FROM notes") == rows
