import pytest

from tests.search.library import ROUTES
from tests.site import Site


class Library:
    """A crawl of the pages in library.py, with results given by path."""

    def __init__(self, deployment, site):
        self.deployment, self.site = deployment, site
        self.crawl = deployment.crawl(*map(site.url, ROUTES))
        self.collection = self.crawl.collection

    def search(self, query, **options):
        return self.deployment.client.search(query, collection=self.collection, **options)

    def paths(self, query, **options):
        urls = self.deployment.found(query, self.crawl, **options)
        return [url.removeprefix(self.site.origin) for url in urls]


@pytest.fixture(scope="session")
def library(deployment):
    site = Site(ROUTES)
    yield Library(deployment, site)
    site.close()
