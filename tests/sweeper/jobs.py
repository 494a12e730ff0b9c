"""Jobs for tests that play the other services' parts themselves."""

from trawline.crawl.links import ticket_of
from trawline.storage.ports.log import Topic
from trawline.storage.ports.state import STAGES, Waiting
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.pipeline_pb2 import Link
from trawline_api.jobs.submit import submit

SEED = "http://site.test/"


def submit_job(stores, collection="site", job_id="", **fields):
    request = SubmitUrlRequest(url=SEED, collection=collection, **fields)
    return stores.catalog.job(submit(stores, request, job_id=job_id).job.id)


def open_links(stores, job_id, stages=STAGES):
    return [Link.FromString(entry) for entry in stores.state.entries(job_id, stages, "")[0]]


def mark_fetched(stores, job_id):
    """As a fetcher leaves the claimed URLs, but with no result in the log."""
    tickets = [ticket_of(link) for link in open_links(stores, job_id, ["claimed"])]
    stores.state.enqueue(job_id, [Waiting(ticket, 1, "site.test", 0) for ticket in tickets])
    stores.state.dequeue(job_id, tickets)


def records_in(stores, topic: Topic):
    return list(stores.log.scan(topic, 0, stores.log.bounds(topic)[0], b""))
