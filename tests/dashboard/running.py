"""`trawline up` or `trawline demo`, with its dashboard."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.deployment import TRAWLINE, environment, wait_until


@dataclass
class Running:
    process: subprocess.Popen
    log: Path

    def printed(self, label):
        return re.search(rf"^{label} +(\S+)$", self.log.read_text(), re.MULTILINE)[1]

    @property
    def url(self):
        return self.printed("Dashboard")


@contextmanager
def trawline(command, folder, **settings):
    ports = {f"TRAWLINE_{name}LISTEN": "127.0.0.1:0" for name in ("", "HTTP_", "UI_")}
    env = environment(TRAWLINE_DATA=folder / "data", TRAWLINE_READERS=1, **ports, **settings)
    log = folder / "log"
    with log.open("w") as output:
        arguments = [TRAWLINE, command, "--no-browser"]
        process = subprocess.Popen(arguments, env=env, stdout=output, stderr=output)
    try:
        wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None, command)
        assert process.poll() is None, log.read_text()
        yield Running(process, log)
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text(), log.read_text()
