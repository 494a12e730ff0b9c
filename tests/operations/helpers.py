import signal
from contextlib import closing, contextmanager

from opensearchpy import OpenSearch

from tests.deployment import wait_until
from tests.site import Site, page
from trawline.settings import Settings
from trawline.storage.ports.log import Topic
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import ListDeadLettersRequest
from trawline.v1.crawl_pb2 import Job

WEBHOOK_SECRET = "the operator's secret"


def star(size, text="herring"):
    """Routes: a front page that links to `size` others."""
    leaves = {f"/p{n}": page(f"{text} leaf{n}", title=f"Page {n}") for n in range(size)}
    return {"/": page(f"{text} front", *leaves), **leaves}


class HeldSite(Site):
    """Twenty-one pages, of which the last fifteen are answered only once `gate` is set."""

    def __init__(self, gate):
        self.gate, self.pages = gate, star(20)
        late = {f"/p{n}": self._late for n in range(5, 20)}
        super().__init__(self.pages | late)

    def _late(self, request):
        self.gate.wait()
        return self.pages[request.target]

    def wait_until_held(self):
        """Until both of a crawl's connections wait."""
        wait_until(lambda: sum(self.routes[t] == self._late for t in self.hits()) >= 2, "requests")


def state_of(deployment, job):
    return Job.State.Name(deployment.client.status(job.id).state).lower()


def stores_of(deployment):
    settings = {name: str(value) for name, value in deployment.settings.items()}
    return Stores(Settings.from_environment(settings))


def stored_pages(deployment, collection_id):
    """The bodies that the pages topic keeps once it is compacted."""
    with closing(stores_of(deployment).log) as log:
        newest = {
            record.key: record.value
            for partition, offsets in enumerate(log.bounds(Topic.PAGES))
            for record in log.read(Topic.PAGES, partition, offsets)
        }
    return [v for key, v in newest.items() if v and key.startswith(collection_id.encode())]


def dead_letters(deployment):
    return list(deployment.client.calls.ListDeadLetters(ListDeadLettersRequest()).letters)


@contextmanager
def opensearch(deployment):
    """A client, and the name of the deployment's index of documents."""
    with closing(OpenSearch(deployment.servers["TRAWLINE_OPENSEARCH"], timeout=60)) as client:
        yield client, f"{deployment.settings['TRAWLINE_NAMESPACE']}.documents"


@contextmanager
def stopped(deployment, name):
    assert deployment.stop(name, signal.SIGTERM) == 0
    try:
        yield
    finally:
        deployment.start(name)
        wait_until(deployment.client.system, "the API")
