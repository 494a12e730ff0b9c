"""A crawl file against Django's admin, from the command line."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from deploy.stack import ports
from tests.deployment import Crawl, run_cli
from tests.login import django_admin


@pytest.fixture
def admin(tmp_path):
    port = ports.spare()
    command = [sys.executable, django_admin.__file__, tmp_path / "db", str(port)]
    with (
        (tmp_path / "requests").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            assert server.stdout.readline() == b"ready\n"
            yield f"http://127.0.0.1:{port}/admin/"
        finally:
            server.kill()


def data_in(path):
    """Every row, but for what signing in itself writes."""
    with closing(sqlite3.connect(path)) as database, closing(sqlite3.connect(":memory:")) as copy:
        database.backup(copy)
        copy.executescript("DELETE FROM django_session; UPDATE auth_user SET last_login = NULL")
        return list(copy.iterdump())


def test_the_admin_is_crawled_whole_and_none_of_its_data_changes(embedded, admin, tmp_path):
    before, file = data_in(tmp_path / "db"), tmp_path / "crawl.toml"
    file.write_text(f"""
        seeds = ["{admin}"]
        depth = 4
        ignore_robots = true  # Every page of the admin says noindex.
        rate = "max"
        exclude = ["*=*"]
        [login]
        url = "{admin}login/"
        fields.username = "ann"
        fields.password = "${{ADMIN_PASSWORD}}"
    """)
    settings = {"TRAWLINE_SERVER": embedded.address, "ADMIN_PASSWORD": django_admin.PASSWORD}
    result = run_cli(settings, "crawl", "--file", file, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    crawl = Crawl(embedded.client, embedded.client.status(json.loads(result.stdout)["id"]))
    outcomes = crawl.outcomes()
    for kind, count in (("user", 4), ("group", 3)):
        for number in range(1, count + 1):
            assert outcomes[f"{admin}auth/{kind}/{number}/change/"] == "indexed"
    assert outcomes[f"{admin}auth/group/1/delete/"] == "skipped: action"
    assert not any("login" in outcome for outcome in outcomes.values())
    assert not embedded.found('"Log in"', crawl)
    assert embedded.found("wreckers", crawl)
    assert data_in(tmp_path / "db") == before
    requests = (tmp_path / "requests").read_text()
    assert requests.count('"POST ') == requests.count('"POST /admin/login/') > 1
    assert embedded.client.saved_crawl(crawl.collection).variables == ["ADMIN_PASSWORD"]
