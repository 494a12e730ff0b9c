import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.export.pages import FILE_FORMATS, FORMATS, failing_after, page, write
from trawline.errors import InvalidInput, Unavailable
from trawline.runtime.extras import install_command


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("pages_before_failure", [0, 3])
def test_a_failed_export_changes_nothing(tmp_path, format, pages_before_failure):
    write([page()], format, tmp_path / "old")
    before = contents(tmp_path)
    for name in ("old", "new"):
        with pytest.raises(Unavailable, match="index is down"):
            write(failing_after(pages_before_failure), format, tmp_path / name)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_standard_output(capfdbinary, format):
    with pytest.raises(Unavailable):
        write(failing_after(0), format, "-")
    assert capfdbinary.readouterr().out == b""
    assert write([page()], format, "-") == 1
    assert (b"PAR1" if format == "parquet" else b"intro.html") in capfdbinary.readouterr().out


def test_a_link_is_followed_and_the_files_mode_is_kept(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write([page()], "jsonl", f"file://{tmp_path}/link")
    assert json.loads((tmp_path / "real").read_bytes())["title"] == "Café"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_named_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as threads:
        reading = threads.submit(pipe.read_bytes)
        write([page()], "parquet", pipe)
    assert reading.result().endswith(b"PAR1")
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("format", "to", "message"),
    [
        ("xlsx", "out", "unknown format 'xlsx'; the formats are jsonl, chunks"),
        ("jsonl", "", "give a path"),
        ("jsonl", ".", "is a folder"),
        ("jsonl", "new/", "is a folder"),
        ("jsonl", "file/out", "cannot write 'file/out'"),
        ("jsonl", "x" * 300, "too long"),
        ("jsonl", "nope://me:secret@store/out", "'nope://store/out': Protocol not known"),
        ("markdown", "file", "needs a folder"),
        ("markdown", "-", "folder of files"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, format, to, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(InvalidInput, match=message):
        write([page()], format, to)


def test_missing_s3fs_says_what_to_install():
    code = """
import sys; sys.modules["s3fs"] = None
from trawline.export import export
export(lambda parts: iter([]), "jsonl", "s3://bucket/out")"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert install_command("s3") in result.stderr
