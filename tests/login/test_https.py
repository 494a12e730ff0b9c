"""A login over https, and the rule that a password never leaves it."""

import json
import ssl
from urllib.request import Request, urlopen

import pytest
import trustme

from tests.login.members import FORM
from tests.site import redirect
from trawline.settings import Settings
from trawline.v1.crawl_pb2 import CrawlOptions, Credentials
from trawline.v1.pipeline_pb2 import JobRecord, Secrets
from trawline_api.validation import checked_options
from trawline_fetcher.preview import fetch_one


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """A server's TLS context, and a way to fetch a page that trusts it."""
    authority, file = trustme.CA(), tmp_path_factory.mktemp("tls") / "ca.pem"
    authority.cert_pem.write_to_path(file)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    settings = Settings(allow_networks="127.0.0.1", ca_file=str(file))

    def fetch(url, login):
        record = JobRecord(has_credentials=True)
        record.job.options.CopyFrom(checked_options(CrawlOptions(rate=-1), settings))
        return fetch_one(settings, record, Secrets(credentials=Credentials(login=login)), url)

    return context, fetch


def test_a_secure_cookie_keeps_the_session(secure, members):
    context, fetch = secure
    own = members(tls=context)
    begin = own.new_session
    own.new_session = lambda: f"{begin()}; Secure"
    assert fetch(own.url("/p1"), own.login()).body


@pytest.mark.parametrize("by_redirect", [False, True])
def test_a_password_is_not_sent_from_https_to_http(secure, members, serve, by_redirect):
    (context, fetch), plain = secure, serve()
    action = "/login" if by_redirect else plain.url("/login")
    own = members(tls=context, form=FORM.replace("/login", action))
    own.check = lambda _: redirect(plain.url("/login"), 307)
    fetched = fetch(own.url(), own.login() | {"hosts": [plain.host]})
    assert f"{plain.origin}, which is not https" in fetched.detail
    assert not plain.hits()


def test_a_login_is_taken_over_the_http_api(embedded, members):
    own = members()
    body = {
        "url": own.url(),
        "collection": f"members-{own.site.host.partition(':')[2]}",
        "options": {"depth": "all", "rate": "max"},
        "credentials": {"login": own.login()},
    }
    headers = {"Content-Type": "application/json"}
    request = Request(f"http://{embedded.http}/v1/SubmitUrl", json.dumps(body).encode(), headers)
    with urlopen(request) as response:
        answer = response.read().decode()
    assert "s3cret" not in answer
    job = embedded.client.status(json.loads(answer)["job"]["id"])
    assert embedded.finish(job).outcomes(own.site) == own.all_indexed()
