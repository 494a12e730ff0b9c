"""The browser keeps the crawl's promises: where it may go, how fast, and that it only reads."""

import socket
from contextlib import suppress
from itertools import pairwise

import pytest

from tests.render.pages import app, data, fetch_here, javascript
from tests.site import Reply, redirect
from tests.web.crawling import most_in_a_second, text, texts
from trawline.v1.crawl_pb2 import Credentials
from trawline_fetcher.render import browser

WAYS_OUT = """
const http = "http://OTHER", attempts = [
  () => fetch(http + "/fetch", {mode: "no-cors"}),
  () => fetch("/hop", {mode: "no-cors"}),
  () => { const x = new XMLHttpRequest(); x.open("GET", http + "/sync", false); x.send() },
  () => import(http + "/module.js"),
  () => new WebSocket("ws://OTHER/socket"),
  () => new EventSource(http + "/events"),
  () => new WebTransport("https://OTHER/transport").ready,
  () => new Worker("/worker.js"),
  () => new SharedWorker("/worker.js"),
  () => new SharedWorker(URL.createObjectURL(new Blob([`fetch("${http}/shared")`]))),
  () => navigator.serviceWorker.register("/worker.js"),
  () => navigator.sendBeacon(http + "/beacon"),
  () => open(http + "/window"),
  () => addEventListener("pagehide", () => navigator.sendBeacon(http + "/unload")),
  () => fetchLater(http + "/later"),
  async () => {
    const turn = {urls: "turn:OTHER?transport=tcp", username: "a", credential: "b"};
    window.peer = new RTCPeerConnection({iceServers: [{urls: "stun:OTHER"}, turn]});
    peer.createDataChannel("x");
    await peer.setLocalDescription();
  },
];
for (const attempt of attempts) (async () => attempt())().catch(() => {});
get("/slow").then(show);
"""
MARKUP = """<img src="http://OTHER/image"><iframe src="http://OTHER/frame"></iframe>
<link rel=preconnect href="http://OTHER"><link rel=prefetch href="http://OTHER/prefetch">
<link rel=stylesheet href="http://OTHER/style"><script src="http://OTHER/script"></script>
<object data="http://OTHER/object"></object><video src="http://OTHER/video"></video>
<script type=speculationrules>{"prefetch": [{"urls": ["http://OTHER/speculated"]}],
"prerender": [{"urls": ["http://OTHER/prerendered"]}]}</script>"""


@pytest.fixture
def closed_server():
    """Its address, and a function that names what has reached it."""
    with (
        socket.create_server(("127.0.0.2", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(tcp.getsockname())

        def arrivals():
            found = []
            for own, take in ((tcp, tcp.accept), (udp, lambda: udp.recv(20))):
                own.setblocking(False)
                with suppress(BlockingIOError):
                    while True:
                        found.append(take())
            return found

        yield "{}:{}".format(*tcp.getsockname()), arrivals


def test_nothing_that_a_page_does_reaches_an_address_that_the_guard_closes(
    serve, closed_server, monkeypatch
):
    # Chromium's own check of requests to local addresses would hide an escape.
    unchecked = "--disable-features=LocalNetworkAccessChecks,"
    flags = [flag.replace("--disable-features=", unchecked) for flag in browser._FLAGS]
    monkeypatch.setattr(browser, "_FLAGS", flags)
    other, arrivals = closed_server
    worker = f'fetch("http://{other}/worker"); new WebSocket("ws://{other}/worker")'
    site = serve(
        {
            "/": app(WAYS_OUT, MARKUP).replace("OTHER", other),
            "/hop": redirect(f"http://{other}/hop"),
            "/worker.js": javascript(worker),
            "/slow": data("all tried", delay=1),
        }
    )
    _, html = fetch_here(site.url())
    assert ">all tried<" in html and {"/hop", "/worker.js"} <= set(site.hits())
    assert arrivals() == []


def test_scripts_may_read_but_not_write(embedded, serve):
    script = """
    const post = (url, body, method = "POST") => get(url, {method, body: JSON.stringify(body)});
    post("/orders", {item: 1}); post("/orders/1", {}, "DELETE"); post("/search", {}, "PUT");
    post("/graphql", {query: "mutation { pay }"}); get("/logout"); get("/posts/7/delete");
    get("/private/data"); navigator.sendBeacon("/seen"); new WebSocket(`ws://${location.host}/ws`);
    post("/graphql", {query: "{ name }"}).then(add).then(() => post("/search", {q: "a"})).then(add)
      .then(() => { add(`<a href="#/logout"></a>`); document.forms[0].submit() })"""
    site = serve(
        {
            "/": app(script, "<form method=post action=/subscribe></form><img src=/pixel>"),
            "/graphql": data("queried "),
            "/search": data("searched"),
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
        }
    )
    crawl = embedded.crawl(site.url())
    assert texts(embedded, crawl, site) == {"/": "queried searched"}
    assert site.hits() == {"/": 1, "/graphql": 1, "/search": 1}
    assert [r.body for r in site.requests if r.target == "/graphql"] == [b'{"query":"{ name }"}']
    assert crawl.outcomes(site)["/#/logout"] == "skipped: action"


def test_the_browsers_requests_keep_each_hosts_limits(embedded, serve):
    numbered = data(1, headers={"Access-Control-Allow-Origin": "*"})
    other = serve({"/robots.txt": Reply(status=404)}, numbered)
    script = f"""const all = [...Array(12).keys()].flatMap((n) => ["/" + n, "{other.url()}" + n]);
    Promise.all(all.map((url) => get(url))).then((got) => show(got.length))"""
    site = serve({"/": app(script), "/robots.txt": Reply(status=404)}, numbered)
    crawl = embedded.crawl(site.url(), rate=8, connections=1, depth=1)
    assert texts(embedded, crawl, site) == {"/": "24"}
    for own in (site, other):
        assert most_in_a_second(own.requests) <= 9
        assert all(first.end <= second.start for first, second in pairwise(own.requests))


def test_credentials_go_only_to_the_seeds_host_and_only_for_its_own_pages(embedded, serve):
    anyone = {"Access-Control-Allow-Origin": "*"}
    other, site = serve({"/data": data("theirs ", headers=anyone)}), serve()
    cookies = [("Set-Cookie", "csrf=readable"), ("Set-Cookie", "session=hidden; HttpOnly")]
    script = f"""get("{other.url("/data")}", {{headers: {{"X-App": "1"}}}}).then(add)
    .then(() => get("/data"))
    .then((own) => add(`${{own}} ${{document.cookie}} <a href={other.url()}></a>`))"""
    site.routes |= {
        "/": Reply("<a href=/app></a>", headers=cookies),
        "/app": app(script),
        "/data": data("ours", headers=anyone),
    }
    other.routes["/"] = app(f'get("{site.url("/data")}?stolen").then(show, () => show("refused"))')
    token = Credentials(headers={"Authorization": "Bearer secret"})
    crawl = embedded.crawl(site.url(), credentials=token, scope="any")
    assert texts(embedded, crawl, site)["/app"] == "theirs ours csrf=readable"
    assert texts(embedded, crawl, other)["/"] == "refused" and "/data?stolen" not in site.hits()
    [own] = [request for request in site.requests if request.target == "/data"]
    assert own.headers["Authorization"] == "Bearer secret" and "hidden" in own.headers["Cookie"]
    assert {r.headers["User-Agent"] for r in other.requests} == {own.headers["User-Agent"]}
    assert not any("Authorization" in request.headers for request in other.requests)
