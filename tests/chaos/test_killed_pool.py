"""Exports, feeds, vocabularies and migration share their work among processes, which may die."""

import os
import signal
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import pytest

from trawline.runtime import processes


@pytest.fixture(autouse=True)
def _only_the_first_item_is_done_here(monkeypatch):
    monkeypatch.setattr(processes, "_SECONDS_HERE", -1)


def square(fuse, number):
    if number == 20 and fuse.exists():
        if fuse.is_file():
            fuse.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return number**2


def test_a_killed_process_changes_no_result(tmp_path):
    (fuse := tmp_path / "once").touch()
    assert list(processes.map_on_cores(partial(square, fuse), range(99))) == [
        number**2 for number in range(99)
    ]
    assert not fuse.exists()


def test_an_item_that_kills_every_process_is_given_up(tmp_path):
    with pytest.raises(BrokenProcessPool):
        list(processes.map_on_cores(partial(square, tmp_path), range(99)))
