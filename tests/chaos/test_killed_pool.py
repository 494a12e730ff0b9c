"""Exports, feeds, vocabularies and migration share their work among processes, which may die."""

import os
import signal
import threading
from functools import partial
from multiprocessing.connection import Connection

import pytest

from tests.deployment import wait_until
from trawline.errors import NotFound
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


def square_cut_short(fuse, number):
    def send_half(pipe, data):
        os.write(pipe.fileno(), data[: len(data) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    if number == 20 and fuse.exists():
        fuse.unlink()
        Connection._send = send_half
    return number**2


def refuse_twenty(number):
    if number == 20:
        raise NotFound("no such page")
    return number


def break_on_twenty(number):
    if number == 20:
        raise ValueError("no such page", threading.Lock())  # It cannot be pickled.
    return number


def meet(folder, number):
    if number:
        (folder / str(os.getpid())).touch()
        wait_until(lambda: len(list(folder.iterdir())) >= 6, "six processes")
    return number


@pytest.mark.parametrize("function", [square, square_cut_short])
def test_a_killed_process_changes_no_result(function, tmp_path):
    (fuse := tmp_path / "once").touch()
    assert list(processes.map_on_cores(partial(function, fuse), range(99))) == [
        number**2 for number in range(99)
    ]
    assert not fuse.exists()


def test_an_item_that_kills_every_process_is_given_up(tmp_path):
    with pytest.raises(RuntimeError, match="died 5 times"):
        list(processes.map_on_cores(partial(square, tmp_path), range(99)))


def test_many_processes_may_be_killed_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "CORES", 6)

    def items():
        yield from range(7)
        wait_until(lambda: len(list(tmp_path.iterdir())) == 6, "six processes")
        for file in list(tmp_path.iterdir()):
            os.kill(int(file.name), signal.SIGKILL)
        yield 7

    assert list(processes.map_on_cores(partial(meet, tmp_path), items())) == list(range(8))


@pytest.mark.parametrize(
    ("function", "kind"), [(refuse_twenty, NotFound), (break_on_twenty, RuntimeError)]
)
def test_an_error_comes_in_its_item_s_place(function, kind):
    results = processes.map_on_cores(function, range(99))
    assert [next(results) for _ in range(20)] == list(range(20))
    with pytest.raises(kind, match="no such page"):
        next(results)
