"""The services as compose.yaml runs them, watched by a real Prometheus."""

import json
import re
from urllib.parse import urlencode

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from deploy.stack import ports, program
from tests.deploy.native import Native
from tests.deploy.tools import ALERTS, MONITORING, checks, get, running
from tests.deployment import SERVICES, TRAWLINE, Crawl, run_cli, wait_until
from tests.site import Site, page
from trawline.errors import TrawlineError
from trawline.runtime import metrics

PANELS = json.loads((MONITORING / "grafana" / "dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]
PASSWORD = "not-for-the-logs"


@pytest.fixture(scope="module", autouse=True)
def stranded(tmp_path_factory, closed):
    """An indexer that reaches no server. It starts first, as it stays healthy for a while."""
    settings = {
        "TRAWLINE_KAFKA": closed,
        "TRAWLINE_KAFKA_OPTIONS": json.dumps({"sasl.password": PASSWORD}),
        "TRAWLINE_REDIS": f"redis://:{PASSWORD}@{closed}",
        "TRAWLINE_OPENSEARCH": f"http://trawline:{PASSWORD}@{closed}",
        "TRAWLINE_METRICS_LISTEN": f"127.0.0.1:{ports.spare()}",
    }
    log = tmp_path_factory.mktemp("stranded") / "indexer.log"
    with running([TRAWLINE, "serve", "indexer"], log, settings):
        yield settings, log


@pytest.fixture(scope="module")
def native(compose, servers, tmp_path_factory):
    with Native(compose, servers, tmp_path_factory.mktemp("native")) as services:
        services.start(*SERVICES)
        wait_until(lambda: len(services.client.system().workers) == len(SERVICES), "the workers")
        yield services


@pytest.fixture(scope="module")
def query(native, tmp_path_factory):
    """Asks a Prometheus that has the shipped configuration, with DNS replaced by loopback."""
    config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
    for job in config["scrape_configs"]:
        (dns,) = job.pop("dns_sd_configs")
        job["static_configs"] = [{"targets": [native.address(*dns["names"], dns["port"])]}]
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{ports.spare()}"
    (folder / "prometheus.yml").write_text(yaml.dump(config))

    def ask(expression):
        parameters = urlencode({"query": expression.replace("$__rate_interval", "5m")})
        status, body = get(f"http://{address}/api/v1/query?{parameters}")
        assert status == 200, body
        return json.loads(body)["data"]["result"]

    def is_scraping():
        return get(f"http://{address}/-/ready")[0] == 200 and ask(f"sum(up) == {len(SERVICES)}")

    command = [program("prometheus"), f"--web.listen-address={address}"]
    with running(command, folder / "prometheus.log", ready=is_scraping):
        yield ask


@pytest.fixture(scope="module")
def crawl(native, query):
    site = Site({"/": page("herring", "/a", "/missing"), "/a": page("mackerel")})
    try:
        job = native.client.submit(site.url(), rate="max").job
        wait_until(lambda: native.client.status(job.id).end_time, "the job")
    finally:
        site.close()
    return Crawl(native.client, native.client.status(job.id))


def test_the_composed_services_crawl_and_search(native, crawl):
    assert (crawl.state, crawl.job.counts.indexed, crawl.job.counts.failed) == ("finished", 2, 1)
    url = f"http://{native.address('api', 8050)}/v1/Search?query=mackerel"
    assert get(url)[0] == 401
    assert json.loads(get(url, {"Authorization": f"Bearer {native.token}"})[1])["total"] == 1


def test_the_composed_dashboard_is_healthy_and_wants_its_password(native):
    assert not native.is_healthy("ui")
    native.start("ui")
    assert get(f"http://{native.address('ui', 8501)}/")[0] == 401


def test_metrics_count_the_crawl(query, crawl):
    for expected in (
        'trawline_outcomes_total{job="indexer", outcome="indexed"} == 2',
        'trawline_outcomes_total{job="indexer", outcome="failed", reason="http_error"} == 1',
        'trawline_responses_total{job="fetcher", status="2xx"} == 2',
        'trawline_messages_total{job="parser", group="parser"} >= 3',
        'trawline_calls_total{job="api", code="OK"} > 0',
        'count(trawline_workers{job="api"} == 1) == 4',
    ):
        wait_until(lambda expected=expected: query(expected), expected)


def test_no_label_names_a_site_or_a_job(native, crawl):
    for service in SERVICES:
        status, text = get(f"http://{native.address(service, 9100)}/metrics")
        assert status == 200
        assert "127.0.0.1" not in text
        assert crawl.id not in text


def test_every_dashboard_query_returns_data(query, crawl):
    for expression in QUERIES:
        wait_until(lambda expression=expression: query(expression), expression)


def test_the_dashboard_shows_every_metric():
    exported = [m for m in vars(metrics).values() if isinstance(m, MetricWrapperBase)]
    shown = re.findall(r"(trawline_\w+?)(?:_total|_bucket)?\b", " ".join(QUERIES))
    assert set(shown) == {metric.describe()[0].name for metric in exported}


def test_every_alert_reads_series_that_exist(query, crawl):
    for rule in ALERTS:
        query(rule["expr"])
        # A healthy API has no internal errors to count.
        expression = rule["expr"].replace(f'"{TrawlineError.code}"', '"OK"')
        selectors = re.findall(r"\b(?:trawline_\w+|up\b)(?:\{.*?\})?", expression)
        assert selectors
        for selector in selectors:
            wait_until(lambda selector=selector: query(selector), selector)
    assert query('ALERTS{alertstate="firing"}') == []


def test_logs_are_json_and_carry_the_job(native, crawl):
    def lines(service):
        return [json.loads(line) for line in native.log(service).read_text().splitlines()]

    def about_the_job():
        return [line["message"] for line in lines("api") if line.get("job") == crawl.id]

    wait_until(lambda: "job finished" in about_the_job(), "the job's last line")
    for service in SERVICES:
        assert {line["service"] for line in lines(service)} == {service}
        assert all(line["time"] and line["level"] != "error" for line in lines(service))
        assert native.token not in native.log(service).read_text()


def test_doctor_passes_a_healthy_cluster(native):
    client = {"TRAWLINE_SERVER": native.address("api", 50051), "TRAWLINE_TOKEN": native.token}
    result = run_cli(client, "doctor")
    assert result.returncode == 0, result.stdout + result.stderr
    checks = ["log", "state", "index", *SERVICES, "browser"]
    assert re.findall(r"^  ok +(\w+)", result.stdout, re.M) == checks
    assert native.address("parser", 9100) in result.stdout


def test_doctor_names_each_unreachable_server(stranded, closed):
    result = run_cli(stranded[0], "doctor", "--json")
    assert result.returncode == 1
    for name, server in {"log": "Kafka", "state": "Redis", "index": "OpenSearch"}.items():
        assert not checks(result)[name]["ok"]
        assert f"{server} at {closed}" in checks(result)[name]["detail"]
    assert PASSWORD not in result.stdout + result.stderr


def test_a_worker_that_reaches_no_server_turns_unhealthy(stranded, closed):
    settings, log = stranded
    url = f"http://{settings['TRAWLINE_METRICS_LISTEN']}/healthz"
    wait_until(lambda: get(url)[0] == 503, "/healthz to fail")
    why = get(url)[1]
    assert closed in why
    assert all(json.loads(line)["message"] for line in log.read_text().splitlines())
    assert PASSWORD not in why + log.read_text()
