import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode

import jsonschema
import pytest

from tests.deployment import wait_until
from tests.site import Reply, page
from trawline.rpc.service import SERVICE


def request(deployment, method, target, body=None, **headers):
    connection = HTTPConnection(deployment.http, timeout=60)
    connection.request(method, target, body, {k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    data = response.read()
    connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    assert "Access-Control-Allow-Origin" not in response.headers
    return response.status, json.loads(data) if is_json else data.decode()


def test_a_crawl_from_submit_to_search_fits_the_description(deployment, serve):
    _, description = request(deployment, "GET", "/openapi.json")

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": description["components"]})

    def call(name, method="GET", **values):
        operation = description["paths"][f"/v1/{name}"][method.lower()]
        if method == "GET":
            status, reply = request(deployment, method, f"/v1/{name}?{urlencode(values)}")
        else:
            check(values, operation["requestBody"])
            status, reply = request(deployment, method, f"/v1/{name}", json.dumps(values))
        assert status == 200, reply
        check(reply, operation["responses"]["200"])
        return reply

    site = serve({"/": page("Kestrel kestrel 2027", "/gone", title="Птица")})
    options = {"depth": "all", "rate": "max", "scope": "path"}
    job = call("SubmitUrl", "POST", url=site.url(), options=options)["job"]
    within = {"collection": job["collection"]}
    wait_until(lambda: deployment.client.status(job["id"]).end_time)
    job = call("CheckStatus", job_id=job["id"])["job"]
    assert (job["state"], job["counts"]["indexed"], job["counts"]["pending"]) == ("finished", 1, 0)
    assert call("Search", query="2027", **within)["hits"][0]["title"] == "Птица"
    assert call("Search", query="K.s", regex="true", limit=1, facets="true", **within)["total"] == 1
    assert call("Search", "POST", query="KESTREL", match_case=True, **within)["total"] == 0
    assert call("CountWords", job_id=job["id"])["words"][0] == {"word": "kestrel", "count": 2}
    [broken] = call("ListUrls", job_id=job["id"], outcome="failed")["urls"]
    assert (broken["url"], broken["status"]) == (site.url("/gone"), 404)
    assert call("Explain", url=site.url(), **within)["searchable"]
    copy = call("GetPage", "POST", url=site.url(), parts={"raw": True}, mark={"query": "2027"})
    assert ">2027</mark>" in copy["saved_copy"]
    assert call("TryUrl", "POST", url=site.url())["page"]["links"] == [site.url("/gone")]
    assert call("GetSystem")["workers"]
    assert [listed["id"] for listed in call("ListJobs", **within)["jobs"]] == [job["id"]]
    assert request(deployment, "POST", "/v1/PauseJob", json.dumps({"jobId": job["id"]}))[0] == 409
    assert call("DeleteCollection", "POST", **within) == {}


@pytest.mark.parametrize(
    ("method", "target", "body", "status", "cause"),
    [
        ("GET", "/v1/Nothing", None, 404, "no such call"),
        ("GET", "/v1/CheckStatus?job_id=none", None, 404, "none"),
        ("GET", "/v1/Search?qurey=x", None, 400, "did you mean query?"),
        ("GET", "/v1/Search?query=x&limit=many", None, 400, "limit must be a whole number"),
        ("GET", "/v1/Search?query=x&limit=99999999999", None, 400, "limit must be"),
        ("GET", "/v1/Search?query=x&regex=yes", None, 400, "regex must be true or false"),
        ("GET", f"/v1/Search?query=x&budget_seconds={'9' * 400}", None, 400, "budget_seconds"),
        ("GET", "/v1/CountWords?url=x&sort=size", None, 400, "one of count, alpha"),
        ("GET", "/v1/CountWords?url=x&sort=7", None, 400, "one of count, alpha"),
        ("POST", "/v1/ListUrls", '{"outcome": 9}', 400, "outcome must be one of"),
        ("GET", "/v1/DeleteCollection?collection=x", None, 400, "takes a POST"),
        ("GET", "/v1/RefreshCollection?collection=x", None, 400, "takes a POST"),
        ("POST", "/v1/Search", "{", 400, "not JSON"),
        ("POST", "/v1/Search", b"\xff", 400, "not JSON"),
        ("POST", "/v1/Search", "[]", 400, "names and values"),
        ("POST", "/v1/Search", '{"query": "\\ud800"}', 400, "query must be text"),
        ("POST", "/v1/Search", '{"query": "*a", "regex": true}', 400, "did you mean .*a"),
        ("POST", "/v1/SubmitUrl", '{"options": {"depth": "deep"}}', 400, "options.depth"),
    ],
)
def test_errors_are_json_and_name_their_cause(embedded, method, target, body, status, cause):
    got, reply = request(embedded, method, target, body)
    assert (got, cause in reply["error"]) == (status, True), reply


def test_an_error_about_an_option_has_its_field(embedded):
    body = '{"url": "127.0.0.1", "options": {"connections": 999}}'
    status, reply = request(embedded, "POST", "/v1/SubmitUrl", body)
    assert (status, reply["field"]) == (400, "connections")


def test_other_origins_are_refused(embedded, serve):
    site = serve({"/": page("never")})
    submit = ("POST", "/v1/SubmitUrl", json.dumps({"url": site.url(), "collection": "foreign"}))
    for headers in (
        {"Origin": site.origin, "Content_Type": "text/plain"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
    ):
        for call in (submit, ("GET", "/v1/ListJobs"), ("OPTIONS", "/v1/SubmitUrl")):
            assert request(embedded, *call, **headers)[0] == 403, headers
    assert "foreign" not in [collection.name for collection in embedded.client.collections()]
    own = {"Origin": f"http://{embedded.http}", "Sec_Fetch_Site": "same-origin"}
    assert request(embedded, "GET", "/v1/ListCollections", **own)[0] == 200


def test_slow_calls_do_not_hold_up_a_search(embedded, serve):
    gate = threading.Event()
    site = serve(default=lambda _: gate.wait(100) and Reply(status=404))
    site.routes["/robots.txt"] = Reply(status=404)
    body = json.dumps({"url": site.url(), "options": {"timeout_seconds": 200}})
    count = min(32, os.cpu_count() + 4)  # All of asyncio's own threads.
    with ThreadPoolExecutor(count) as callers:
        slow = [callers.submit(request, embedded, "POST", "/v1/TryUrl", body) for _ in range(count)]
        try:
            wait_until(lambda: site.hits()["/"] == count)
            assert request(embedded, "GET", "/v1/Search?query=anything")[0] == 200
            assert not any(call.done() for call in slow)
        finally:
            gate.set()


def test_every_unary_call_is_described(embedded):
    unary = {f"/v1/{method.name}" for method in SERVICE.methods if not method.server_streaming}
    description, reference = (request(embedded, "GET", at)[1] for at in ("/openapi.json", "/"))
    files = {"/v1/Export", "/v1/ListChanges", "/v1/ExportLinkProblems"}
    assert set(description["paths"]) == unary | files
    assert all(path["post"]["summary"] for path in description["paths"].values())
    assert all(path in reference for path in unary)
    assert f"curl http://{embedded.http}/v1/" in reference
    assert request(embedded, "GET", "/v1/listcollections")[0] == 200
    for schema in description["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
