"""The API as other languages see it, through grpcurl."""

import json
import subprocess

import pytest

from deploy.stack import program
from tests.site import page


@pytest.fixture
def call(deployment):
    def grpcurl(method, **request):
        method = method if "/" in method else f"trawline.v1.Trawline/{method}"
        command = [program("grpcurl"), "-plaintext", "-d", json.dumps(request), deployment.address]
        return subprocess.run([*command, method], capture_output=True, text=True, timeout=100)

    return grpcurl


def test_submit_watch_and_search(call, serve):
    site = serve({"/": page("gooseberry fool", title="Pudding")})
    assert "SERVING" in call("grpc.health.v1.Health/Check").stdout
    submitted = json.loads(
        call("SubmitUrl", urls=[site.url(), "nonsense"], options={"rate": -1}).stdout
    )
    assert submitted["refused"] == ["'nonsense' is not an http or https URL"]
    assert '"FINISHED"' in call("WatchStatus", job_id=submitted["job"]["id"]).stdout
    [hit] = json.loads(call("Search", query="fool", collection=site.host).stdout)["hits"]
    assert hit["snippets"] == [{"text": "gooseberry fool", "ranges": [{"start": 11, "end": 15}]}]


def test_errors_have_the_fitting_status(call):
    assert "Code: NotFound" in call("CheckStatus", job_id="nope").stderr
    assert "Code: NotFound" in call("WatchStatus", job_id="nope").stderr
    assert "Code: InvalidArgument" in call("SubmitUrl", url="mailto:x@site.test").stderr
    bad_depth = call("SubmitUrl", url="localhost:1", options={"depth": -7})
    assert "Code: InvalidArgument" in bad_depth.stderr
