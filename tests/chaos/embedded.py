"""`trawline crawl` with no servers, killed again and again."""

import subprocess
import time
from contextlib import suppress

import psutil

from tests.chaos.results import OPTIONS, Report, check_same, result
from tests.chaos.web import CONNECTIONS, RATE
from tests.deployment import TRAWLINE, environment, wait_until
from trawline.settings import Settings
from trawline_cli.session import Session


class Command:
    def __init__(self, folder, web):
        folder.mkdir(parents=True, exist_ok=True)
        self._log = folder / "crawl.log"
        self.settings = {
            "TRAWLINE_DATA": str(folder / "data"),
            "TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8",
            "TRAWLINE_READERS": "1",
        }
        self._line = [
            *(TRAWLINE, "crawl", *web.seeds, f"--depth={web.depth}", f"--rate={RATE}"),
            *(f"--connections={CONNECTIONS}", f"--scope={OPTIONS['scope']}"),
            f"--timeout={OPTIONS['timeout_seconds']}",
        ]
        self._start()

    def _start(self):
        with self._log.open("a") as log:
            env = environment(**self.settings)
            self.process = subprocess.Popen(self._line, env=env, stdout=log, stderr=log)

    def kill(self):
        """Then the same command again."""
        self.process.kill()
        self.process.wait()
        self._start()

    def kill_any(self, rng):
        assert self.process.poll() is None, self._log.read_text()
        children = psutil.Process(self.process.pid).children(recursive=True)
        if children and rng.random() < 0.5:
            with suppress(psutil.NoSuchProcess):
                rng.choice(children).kill()
                return "kill a child"
        self.kill()
        return "kill the command"


def crawl_under_kills(kills, folder, web, calm, rng):
    command, report = Command(folder, web), Report(calm.urls)
    try:
        for moment in calm.moments(rng, kills):
            if rng.random() < 0.25:  # While it starts, or recovers from the last kill.
                time.sleep(rng.uniform(0, 1))
            else:
                wait_until(lambda at=moment: web.served() >= at, f"page {moment}")
                time.sleep(rng.uniform(0, 0.1))
            report.faults.append(command.kill_any(rng))
        wait_until(lambda: web.served() >= calm.served, "the rest of the crawl")
        web.gate.set()
        # Aimed at the job's last step. It may come too late, so it is not counted.
        time.sleep(rng.uniform(0, 0.2))
        command.kill()
        assert command.process.wait(120) == 0
    finally:
        command.process.kill()
        command.process.wait()
    with Session(Settings.from_environment(command.settings)).client as client:
        [job] = client.jobs()
        check_same(result(client, job), calm.result)
    web.check_manners()
    report.repeated = web.requests() - calm.requests
    return report
