"""What can be told from compose.yaml, the monitoring files and the docs without a cluster."""

import re
import stat
from dataclasses import fields

import pytest
import yaml

from deploy.stack.errors import run
from tests import servers
from tests.deploy.tools import ALERTS, MONITORING, ROOT, compose_config, promtool, write_secrets
from trawline.settings import Settings

OURS = ("api", "fetcher", "parser", "indexer", "embedder", "ui")
SETTINGS = {f"TRAWLINE_{setting.name.upper()}": setting for setting in fields(Settings)}


def test_compose_has_no_default_secrets(tmp_path):
    result = compose_config(tmp_path)
    assert result.returncode != 0
    assert "make compose-up" in result.stderr


def test_secrets_are_random_private_and_written_once(tmp_path, compose):
    path = write_secrets(tmp_path)
    first = path.read_text()
    values = set(re.findall(r"=([0-9a-f]{32})\n", first))
    assert len(values) == 3
    assert compose["api"]["environment"]["TRAWLINE_TOKEN"] not in values
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert write_secrets(tmp_path).read_text() == first


def test_only_the_front_doors_are_published_and_only_on_loopback(compose):
    published = {name: service["ports"] for name, service in compose.items() if "ports" in service}
    assert set(published) == {"api", "ui", "prometheus", "grafana"}
    assert {port["host_ip"] for ports in published.values() for port in ports} == {"127.0.0.1"}


def test_every_service_is_pinned_checked_and_scalable(compose):
    for name, service in compose.items():
        assert service["healthcheck"]["test"], name
        assert "container_name" not in service
        assert bool(service.get("profiles")) == (name in ("prometheus", "grafana"))
        if name not in OURS:
            assert re.search(r":v?\d+\.\d+\.\d+$", service["image"])
            assert "volume" in {volume["type"] for volume in service["volumes"]}
    tested = [servers.KAFKA_IMAGE, servers.REDIS_IMAGE, servers.OPENSEARCH_IMAGE]
    assert [compose[name]["image"] for name in ("kafka", "redis", "opensearch")] == tested


def test_mounted_files_exist(compose):
    volumes = [volume for service in compose.values() for volume in service.get("volumes", [])]
    mounted = {v["source"].rpartition("/monitoring/")[2] for v in volumes if v["type"] == "bind"}
    shipped = {str(path.relative_to(MONITORING)) for path in MONITORING.rglob("*.*")}
    assert mounted == shipped


def test_compose_uses_real_settings_and_gives_workers_no_secrets(compose):
    for name in OURS:
        settings = compose[name]["environment"]
        assert set(settings) <= set(SETTINGS)
        assert bool(Settings.from_environment(settings).token) == (name in ("api", "ui"))


def test_no_service_of_ours_can_hold_a_capability(compose):
    users = re.findall(r"^USER (\d+)$", (ROOT / "deploy" / "Dockerfile").read_text(), re.M)
    assert int(users[-1]) > 0
    for name in OURS:
        assert compose[name]["security_opt"] == ["no-new-privileges:true"]
        assert not {"user", "privileged"} & set(compose[name])


def test_promtool_accepts_the_configuration_and_rules():
    run("check the configuration", promtool(), "check", "config", MONITORING / "prometheus.yml")


def test_each_alert_fires_when_it_should():
    path = ROOT / "tests" / "deploy" / "alert_cases.yml"
    run("test the rules", promtool(), "test", "rules", path)
    cases = [
        c for test in yaml.safe_load(path.read_text())["tests"] for c in test["promql_expr_test"]
    ]
    fired = re.findall(r'alertname="(\w+)"', str([case["exp_samples"] for case in cases]))
    assert set(fired) == {rule["alert"] for rule in ALERTS}


def documented(page, pattern):
    return re.findall(pattern, (ROOT / "docs" / page).read_text(), re.MULTILINE)


def test_every_setting_is_documented_with_its_default():
    defaults = dict(documented("settings.md", r"^\| `(TRAWLINE_\w+)` \|(.*?)\|"))
    assert set(defaults) == set(SETTINGS)
    for name, setting in SETTINGS.items():
        if setting.default:
            assert defaults[name].strip() == f"`{setting.default}`"


@pytest.mark.parametrize("page", ["settings.md", "operations.md"])
def test_docs_name_only_real_settings(page):
    assert set(documented(page, r"TRAWLINE_[A-Z_]+")) <= set(SETTINGS)


def test_every_alert_is_documented():
    assert documented("operations.md", r"^\| `(Trawline\w+)`") == [r["alert"] for r in ALERTS]
