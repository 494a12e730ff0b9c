"""The files in deploy/, and the programs that check them."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest
import yaml

from deploy.stack import program
from deploy.stack.errors import run
from deploy.stack.programs import cached
from tests.deployment import environment, wait_until

ROOT = Path(__file__).parents[2]
MONITORING = ROOT / "deploy" / "monitoring"
ALERTS = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]


def compose_config(folder):
    """`docker-compose config` on a copy of compose.yaml, away from this checkout's .env files."""
    (folder / "deploy").mkdir(exist_ok=True)
    path = shutil.copy(ROOT / "deploy" / "compose.yaml", folder / "deploy")
    command = [program("docker-compose"), "-f", path, "--profile", "monitoring", "config"]
    return subprocess.run(
        [*command, "--format", "json"], env=environment(), capture_output=True, text=True
    )


def write_secrets(folder):
    (folder / "deploy").mkdir(exist_ok=True)
    run("write the secrets", "make", "-f", ROOT / "Makefile", "deploy/.env", folder=folder)
    return folder / "deploy" / ".env"


def promtool():
    """conda-forge's Prometheus lacks it, so Debian's is unpacked, without being installed."""
    if found := shutil.which("promtool"):
        return found
    if not shutil.which("apt-get"):
        pytest.skip("needs promtool, or apt-get to fetch it")
    return next(cached("promtool", _unpack_promtool).glob("usr/bin/promtool"))


def _unpack_promtool(folder):
    (folder / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", "-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
    run("list the system's packages", *apt, "update")
    # Newer releases have promtool in a package of its own.
    is_apart = not subprocess.run(
        ["apt-cache", *apt[1:], "show", "promtool"], capture_output=True
    ).returncode
    run("fetch promtool", *apt, "download", "promtool" if is_apart else "prometheus", folder=folder)
    run("unpack promtool", "dpkg-deb", "-x", next(folder.glob("*.deb")), folder)
    shutil.rmtree(folder / "lists")


def get(url, headers=None, tls=None):
    """The status and the body. The status is 0 if there was no answer."""
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=tls))
    try:
        with opener.open(Request(url, headers=headers or {}), timeout=60) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except OSError as error:
        return 0, str(error)


@contextmanager
def running(command, log, settings=None, ready=lambda: True):
    with log.open("a") as output:
        process = subprocess.Popen(
            command, env=environment(**settings or {}), stdout=output, stderr=output, cwd=log.parent
        )
    try:
        wait_until(lambda: process.poll() is not None or ready(), log.stem)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()
        try:
            process.wait(15)
        finally:
            process.kill()


def checks(doctor):
    """The checks that `trawline doctor --json` printed, by name."""
    return {check["name"]: check for check in json.loads(doctor.stdout)["checks"]}
