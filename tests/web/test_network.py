"""TLS, proxies and the address guard."""

import json
import select
import socket
import socketserver
import ssl
import threading
import time

import pytest
import trustme

from tests.deployment import Deployment, run_cli
from tests.site import page, redirect
from tests.web.crawling import any_page, crawl_each, having, leaves, most_in_a_second, text
from trawline.crawl.reasons import Reason


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    own = trustme.CA()
    own.path = tmp_path_factory.mktemp("authority") / "ca.pem"
    own.cert_pem.write_to_path(own.path)
    return own


def certified(authority, name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


@pytest.fixture(scope="module")
def strict(tmp_path_factory, authority):
    """Trusts the authority, and may reach one address only."""
    settings = {"TRAWLINE_CA_FILE": authority.path, "TRAWLINE_ALLOW_NETWORKS": "127.0.0.1/32"}
    with Deployment(tmp_path_factory.mktemp("strict"), **settings) as running:
        yield running


def test_certificates_are_verified(strict, authority, serve):
    contexts = [certified(authority), certified(authority, "other.test"), certified(trustme.CA())]
    good, *bad = (serve(default=any_page, tls=context) for context in contexts)
    plain = serve(default=any_page)
    crawl = strict.crawl(good.url(), *(site.url() for site in bad), f"https://{plain.host}/")
    assert having("indexed", crawl, good) == {"/"}
    assert sorted(crawl.outcomes().values()) == ["failed: tls"] * 3 + ["indexed"]
    assert not any(site.requests for site in bad)


def test_a_missing_intermediate_certificate_is_named(strict, authority, serve):
    leaf = authority.create_child_ca().issue_cert("127.0.0.1")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    with trustme.Blob(
        leaf.private_key_pem.bytes() + leaf.cert_chain_pems[0].bytes()
    ).tempfile() as f:
        context.load_cert_chain(f)
    site, plain = serve(default=any_page, tls=context), serve(default=any_page)
    rows = strict.crawl(site.url(), f"https://{plain.host}/").rows
    assert rows[site.url()].detail.startswith("incomplete certificate chain")
    assert "http://" not in rows[site.url()].detail + Reason.TLS.remedy
    assert "try http://" in rows[f"https://{plain.host}/"].detail


def test_a_host_on_http_and_https_has_one_rate_and_one_connection_limit(strict, authority, serve):
    site, context = serve(), certified(authority)
    accept = site._server.get_request

    def accept_either():
        connection, address = accept()
        if connection.recv(1, socket.MSG_PEEK) == b"\x16":  # A TLS handshake.
            connection = context.wrap_socket(connection, True, do_handshake_on_connect=False)
        return connection, address

    site._server.get_request = accept_either
    urls = [f"{scheme}://{site.host}/{n}" for scheme in ("http", "https") for n in range(6)]
    open_at_answers = []

    def answer(request):
        time.sleep(0.15)  # The server notices a closed connection only after a moment.
        open_at_answers.append(site.connections)
        return page(request.target)

    site.default = answer
    assert not strict.crawl(*urls, rate=16, connections=2, depth=1).job.counts.failed
    assert sorted(open_at_answers)[-3] <= 2
    assert most_in_a_second(site.requests) <= 16


def test_a_slow_handshake_does_not_bunch_requests(strict, authority, serve):
    context = certified(authority)
    context.sni_callback = lambda *_: time.sleep(0.3)
    site = serve(leaves(*(f"/{n}" for n in range(6))), tls=context)
    assert crawl_each(strict, site, rate=5, connections=2, depth=2).job.counts.indexed == 7
    assert most_in_a_second(site.requests) <= 5


def test_the_guard_refuses_every_way_to_a_private_address(strict, serve):
    private = serve(default=any_page, address="127.0.0.2")
    port = private.host.partition(":")[2]
    spellings = [f"http://{host}:{port}/{host}" for host in ("2130706434", "0x7f.2", "127.2")]
    links = [private.url("/link"), *spellings, f"http://[::ffff:127.0.0.2]:{port}/mapped"]
    site = serve({"/": page("home", "/away", *links), "/away": redirect(private.url("/redirect"))})
    site.routes["/robots.txt"] = text(f"Sitemap: {private.url('/map')}")
    by_robots = serve({"/robots.txt": redirect(private.url("/rules"))})
    crawl = strict.crawl(site.url(), by_robots.url(), private.url("/seed"), scope="any")
    refused = [row for row in crawl.rows.values() if not row.url.startswith(site.url())]
    assert len(refused) == 9
    assert all(row.reason == "private_address" for row in refused)
    assert all("TRAWLINE_ALLOW_NETWORKS" in row.detail for row in refused)
    assert strict.client.try_url(private.url()).record.reason == "private_address"
    assert private.most_connections == 0


def test_a_typed_host_is_allowed_and_no_other(tmp_path, serve):
    other = serve(default=any_page)
    by_name = other.url().replace("127.0.0.1", "localhost")
    site = serve({"/": page("home", "/a", other.url(), by_name)} | leaves("/a"))
    arguments = ["crawl", site.url(), "--scope", "any", "--rate", "max", "--json"]
    job = json.loads(run_cli({"TRAWLINE_DATA": tmp_path}, *arguments).stdout)
    assert job["counts"]["indexed"] == 2
    assert [(r["reason"], r["count"]) for r in job["reasons"]] == [("private_address", 2)]
    assert other.most_connections == 0


class Relay(socketserver.BaseRequestHandler):
    """A proxy to the server's `sites`, which records the head of each connection."""

    def handle(self):
        head = self.request.recv(65536)
        self.server.heads.append(head.decode())
        site = next(site for site in self.server.sites if site.host.encode() in head.split()[1])
        address, port = site.host.split(":")
        with socket.create_connection((address, int(port))) as upstream:
            if head.startswith(b"CONNECT"):
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                upstream.sendall(head)
            peers = {upstream: self.request, self.request: upstream}
            while data := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                peers[ready].sendall(data)


def test_requests_go_through_the_proxy_and_the_guard_still_holds(tmp_path, serve, authority):
    private = serve(default=any_page, address="127.0.0.2")
    secure = serve(leaves("/"), tls=certified(authority))
    plain = serve()
    plain.routes[plain.url()] = page("home", secure.url(), private.url())
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.heads, proxy.sites, proxy.daemon_threads = [], [plain, secure, private], True
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        settings = {
            "TRAWLINE_PROXY": f"http://ann:sesame@127.0.0.1:{proxy.server_address[1]}",
            "TRAWLINE_ALLOW_NETWORKS": "127.0.0.1/32",
            "TRAWLINE_CA_FILE": authority.path,
            "TRAWLINE_DATA": tmp_path,
        }
        result = run_cli(settings, "crawl", plain.url(), "--scope", "any", "--json")
        proxy.shutdown()
    job = json.loads(result.stdout)
    assert job["counts"]["indexed"] == 2
    assert [(r["reason"], r["count"]) for r in job["reasons"]] == [("private_address", 1)]
    assert {head.split()[0] for head in proxy.heads} == {"GET", "CONNECT"}
    assert all("Proxy-Authorization: Basic YW5uOnNlc2FtZQ==" in head for head in proxy.heads)
    assert not any("Proxy-Authorization" in request.headers for request in secure.requests)
