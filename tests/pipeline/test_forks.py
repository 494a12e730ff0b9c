"""Child processes that come from the fork server."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.deployment import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere they are spawned")

SCRIPT = """
import os, sys, time
from trawline.runtime.forks import child_context

def start(target, *arguments):
    modules = ("trawline_cli.pipeline_child", "trawline_parser.reader")
    child = child_context(*modules).Process(target=target, args=arguments)
    child.start()
    return child

def stay(depth):
    print(os.getpid(), os.getppid(), os.environ["WORD"], flush=True)
    if depth:
        os.environ["WORD"] = "changed"
        start(stay, depth - 1)
    time.sleep(600)

if __name__ == "__main__":
    os.environ["WORD"] = "first"
    start(stay, 1).join()
    child = start(sys.exit, 7)
    child.join()
    print(child.exitcode, flush=True)
"""


@pytest.fixture
def family(tmp_path):
    """A program, its fork server, and its child and grandchild."""
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        try:
            pids, servers, words = zip(
                *(program.stdout.readline().split() for _ in "12"), strict=True
            )
            assert words == ("first", "changed")
            [server] = {psutil.Process(int(pid)) for pid in servers}
            assert server.num_threads() == 1
            yield program, server, [psutil.Process(int(pid)) for pid in pids]
        finally:
            program.kill()


def have_ended(processes):
    try:
        return all(each.status() == psutil.STATUS_ZOMBIE for each in processes if each.is_running())
    except psutil.NoSuchProcess:
        return False


def test_a_killed_program_leaves_no_process_even_a_stopped_one(family):
    program, server, children = family
    os.kill(children[1].pid, signal.SIGSTOP)
    program.kill()
    wait_until(lambda: have_ended([server, *children]), "the processes to end")


def test_a_killed_server_takes_its_children_along_and_is_replaced(family):
    program, server, children = family
    server.kill()
    assert program.stdout.readline() == "7\n"
    wait_until(lambda: have_ended(children), "the processes to end")
