import pytest

from tests.search.library import ROUTES
from tests.site import Site


class Library:
    """A crawl of some pages, with results given by path."""

    def __init__(self, deployment, routes):
        self.deployment, self.site = deployment, Site(routes)
        self.crawl = deployment.crawl(*map(self.site.url, routes))
        self.collection = self.crawl.collection

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.site.close()

    def search(self, query, **options):
        return self.deployment.client.search(query, collection=self.collection, **options)

    def paths(self, query, **options):
        urls = self.deployment.found(query, self.crawl, **options)
        return [url.removeprefix(self.site.origin) for url in urls]


@pytest.fixture(scope="session")
def library(deployment):
    with Library(deployment, ROUTES) as library:
        yield library
