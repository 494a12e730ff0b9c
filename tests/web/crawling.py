"""Short cuts for tests that crawl a small site."""

from tests.site import Reply, page
from trawline.v1.api_pb2 import PageParts


def text(body, **options):
    return Reply(body, type="text/plain", **options)


def urlset(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def sitemap_index(*urls):
    return urlset(*urls, root="sitemapindex", entry="sitemap")


def xml(body, **options):
    return Reply(body, type="application/xml", **options)


def raw(body, *headers, status="200 OK"):
    head = "\r\n".join([f"HTTP/1.1 {status}", "Content-Type: text/html", *headers, "", ""])
    return Reply(raw=head.encode() + body)


def in_turn(*replies):
    """Gives each reply once, and then the last one for good."""
    waiting = list(replies)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def leaves(*targets):
    return {target: page(f"leaf {target}") for target in targets}


def any_page(request):
    return Reply(status=404) if request.target in ROUTINE else page(f"leaf {request.target}")


ROUTINE = ("/robots.txt", "/sitemap.xml")


def crawl_each(deployment, site, **options):
    """Crawl a site from a home page that links to each of its routes."""
    site.routes["/"] = page("home", *(target for target in site.routes if target not in ROUTINE))
    return deployment.crawl(site.url(), **{"connections": 8} | options)


def most_in_a_second(requests):
    return max(sum(0 <= r.start - first.start < 1 for r in requests) for first in requests)


def having(outcome, crawl, site):
    return {target for target, own in crawl.outcomes(site).items() if own == outcome}


def stored(deployment, crawl, url):
    return deployment.client.page(url, crawl.collection, PageParts(links=True))


def texts(deployment, crawl, site):
    pages = deployment.client.pages(crawl.collection, duplicates=True)
    return {p.url.removeprefix(site.origin): " ".join(p.text.split()) for p in pages}
