"""Time in which a reader cannot run does not count against its page."""

import os
import signal
import subprocess
import time

import pytest

from tests.deployment import TRAWLINE, environment, wait_until
from tests.site import page
from trawline_parser.freezes import FreezeTimer

SECONDS = 1.5


def try_page(url, folder, processor, seconds):
    settings = environment(
        TRAWLINE_DATA=folder,
        TRAWLINE_PARSE_SECONDS=seconds,
        TRAWLINE_PROCESSORS=f"tests.operations.freezing:{processor}",
        FROZEN=folder / "frozen",
    )
    command = [TRAWLINE, "try", url, "--json"]
    return subprocess.Popen(
        command, env=settings, stdout=subprocess.PIPE, text=True, start_new_session=True
    )


@pytest.mark.parametrize("frozen", ["reader", "group"])
def test_a_page_is_read_although_a_freeze_outlasts_its_time(serve, tmp_path, frozen):
    site = serve({"/": page("herring", title=frozen)})
    with try_page(site.url(), tmp_path, "freeze_once", SECONDS) as command:
        wait_until((tmp_path / "frozen").exists, "the freeze")
        time.sleep(SECONDS + 0.1)
        os.killpg(command.pid, signal.SIGCONT)
        output = command.communicate()[0]
    assert "unreadable" not in output
    assert "herring" in output


def test_a_page_that_hangs_without_using_the_processor_still_fails(serve, tmp_path):
    with try_page(serve({"/": page("herring")}).url(), tmp_path, "sleep", 0.2) as command:
        assert "took more than 0.2 s" in command.communicate()[0]


def test_late_ticks_and_ticks_of_a_stopped_reader_count_as_frozen():
    now, stopped = 0, False
    timer = FreezeTimer(lambda: stopped, lambda: now)
    counted = []
    for now, stopped in [(0.1, False), (0.3, False), (35.3, False), (35.4, True), (35.5, False)]:  # noqa: B007
        timer.tick()
        counted.append(timer.seconds)
    assert counted == pytest.approx([0, 0, 35, 35.1, 35.1])
