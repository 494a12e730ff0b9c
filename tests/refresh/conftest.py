import pytest

from tests.refresh.magazine import Magazine
from tests.site import page


class Shelf:
    """A home page that links to numbered pages, crawled again and again into one collection."""

    def __init__(self, deployment, site, size):
        self.deployment, self.client, self.site = deployment, deployment.client, site
        self.paths = [f"/{number}" for number in range(size)]
        site.routes |= {path: page(f"original{path[1:]}") for path in self.paths}
        self.link(*self.paths)
        self.collection = None

    def link(self, *paths):
        self.site.routes["/"] = page("home", *paths)

    def crawl(self, seed="/", **options):
        self.site.requests.clear()
        options |= {"collection": self.collection} if self.collection else {}
        crawl = self.deployment.crawl(self.site.url(seed), **{"connections": 8} | options)
        self.collection = crawl.collection
        return crawl

    def texts(self, **options):
        """What an export gives, by path; None for a removal."""
        pages = self.client.pages(self.collection, **options)
        return {p.url.removeprefix(self.site.origin): None if p.removed else p.text for p in pages}

    def found(self, query):
        hits = self.client.search(query, collection=self.collection, limit=100).hits
        return {hit.url.removeprefix(self.site.origin) for hit in hits}


@pytest.fixture
def shelf(deployment, serve):
    return lambda size: Shelf(deployment, serve(), size)


@pytest.fixture
def magazine(deployment, serve):
    """Makes a site, and crawls it once."""

    def crawled(size):
        made = Magazine(deployment, serve(), size)
        made.first = made.crawl()
        return made

    return crawled
