"""Credentials reach the seeds' hosts, and nowhere else."""

from base64 import b64encode

from tests.site import Reply, page, redirect
from tests.web.crawling import any_page, having, text
from trawline.settings import Settings
from trawline.storage.compression import decompress
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import PageParts
from trawline.v1.crawl_pb2 import Credentials
from trawline.v1.pipeline_pb2 import Fetched


def basic(login):
    return f"Basic {b64encode(login.encode()).decode()}"


def records_of(deployment, job_id):
    settings = {name: str(value) for name, value in deployment.settings.items()}
    log = Stores(Settings.from_environment(settings)).log
    try:
        return [
            record
            for topic in Topic
            for partition, offsets in enumerate(log.bounds(topic))
            for record in log.read(topic, partition, offsets[-200:])
            if record.value and job_id.encode() in record.value
        ]
    finally:
        log.close()


def test_credentials_go_to_the_seeds_hosts_and_are_kept_nowhere(deployment, serve):
    other = serve(default=any_page, address="127.0.0.2")
    home = page("home", "/in", "/away", "/broken", other.url("/linked"))
    site = serve({"/": Reply(home, headers={"Set-Cookie": "renewed=hush-5"}), "/in": page("in")})
    site.routes["/away"] = redirect(other.url("/redirected"))
    site.routes["/robots.txt"] = text(f"Sitemap: {other.url('/map')}")
    in_url = serve(default=any_page, address="127.0.0.3")
    credentials = Credentials(
        headers={"X-Key": "hush-1"}, cookies={"session": "hush-2"}, basic_auth="ann:hush-3"
    )
    seeds = site.url(), f"http://bob:hush-4%40@{in_url.host}/"
    crawl = deployment.crawl(*seeds, scope="any", credentials=credentials)

    sent = next(request.headers for request in site.requests if request.target == "/in")
    assert (sent["X-Key"], sent["Cookie"]) == ("hush-1", "session=hush-2; renewed=hush-5")
    assert sent["Authorization"] == basic("ann:hush-3")
    assert {request.headers["Authorization"] for request in in_url.requests} == {
        basic("bob:hush-4@")
    }
    assert set(other.hits()) == {"/linked", "/redirected", "/map"}

    client, records = deployment.client, records_of(deployment, crawl.id)
    bodies = [
        decompress(Fetched.FromString(r.value).body) for r in records if r.topic == Topic.PAGES
    ]
    pages = list(client.pages(crawl.collection, parts=PageParts(raw=True, links=True)))
    assert len(bodies) == len(pages) == 5
    places = {
        "other hosts": [request.headers.items() for request in other.requests],
        "topics": [records, bodies],
        "logs": deployment.log(),
        "status": [crawl.job, client.jobs(), crawl.rows, client.explain(site.url("/in"))],
        "exports": pages,
    }
    secrets = ["hush", basic("ann:hush-3"), basic("bob:hush-4@")]
    assert [name for name, held in places.items() if any(s in str(held) for s in secrets)] == []


def test_a_login_wall_is_named(embedded, serve):
    form = page("<input type=password>", title="Sign in")
    asks = serve({"/": Reply(status=401)})
    sends = serve({"/": redirect("/login?next=/"), "/login?next=/": form})
    titled = serve({"/": redirect("/door"), "/door": form})
    links = serve({"/": page("home", "/login"), "/login": form})
    crawl = embedded.crawl(*(site.url() for site in (asks, sends, titled, links)))
    assert having("failed: login_wall", crawl, asks) == {"/"}
    assert having("failed: login_wall", crawl, sends) == {"/login?next=/"}
    assert having("failed: login_wall", crawl, titled) == {"/door"}
    assert having("indexed", crawl, links) == {"/", "/login"}
