from typing import NamedTuple

import pytest

from tests.site import Site, page

SITES = {
    "birds": {f"/{n}": page(f"heron number{n} " * (n + 1), title=f"Bird {n}") for n in range(3)},
    "lakes": {"/": page("A heron stands in the reservoir", title="Lake")},
    "private": {"/": "<html lang=fi><title>Payroll</title><p>heron zanzibar salaries"},
}


class Collections(NamedTuple):
    birds: str
    lakes: str
    private: str


@pytest.fixture(scope="session")
def collections_in():
    """Crawls the three sites into a deployment, once."""
    made = {}

    def crawl(deployment):
        if deployment not in made:
            sites = [Site(routes) for routes in SITES.values()]
            jobs = [deployment.submit(*map(site.url, site.routes)) for site in sites]
            made[deployment] = Collections(*(deployment.finish(job).collection for job in jobs))
            for site in sites:
                site.close()
        return made[deployment]

    return crawl
