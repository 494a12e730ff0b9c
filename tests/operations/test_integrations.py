"""Webhooks and the submit topic."""

import hmac
import json
from base64 import b64encode

import pytest
import standardwebhooks
from confluent_kafka import Producer

from tests.deployment import wait_until
from tests.operations.helpers import WEBHOOK_SECRET, dead_letters, star
from tests.site import Reply, redirect
from trawline.errors import InvalidInput
from trawline.v1.crawl_pb2 import Webhook


def is_signed(request, key):
    headers = request.headers
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + request.body
    digest = b64encode(hmac.digest(key, signed, "sha256")).decode()
    return headers["webhook-signature"] == f"v1,{digest}"


def test_a_webhook_is_signed_and_tried_until_accepted(operated, serve):
    replies = iter([redirect("/elsewhere", 307), Reply(status=204)])
    receiver = serve({"/hook": lambda _: next(replies)})
    crawl = operated.crawl(serve(star(2)).url(), webhook=Webhook(url=receiver.url("/hook")))
    wait_until(lambda: any(request.status == 204 for request in receiver.requests), "a retry")

    assert [(r.method, r.target) for r in receiver.requests] == [("POST", "/hook")] * 2
    assert all(is_signed(request, WEBHOOK_SECRET.encode()) for request in receiver.requests)
    assert len({(r.headers["webhook-id"], r.body) for r in receiver.requests}) == 1
    first = receiver.requests[0]
    event = standardwebhooks.Webhook(WEBHOOK_SECRET.encode()).verify(first.body, first.headers)
    assert event == {"type": "job.ended", "job": operated.cli_json("status", crawl.id)}


def test_a_failed_job_calls_its_webhook_with_its_own_secret(operated, serve):
    receiver, key = serve(default=Reply()), bytes(range(32))
    webhook = Webhook(url=receiver.url(), secret=f"whsec_{b64encode(key).decode()}")
    operated.crawl(serve().url(), webhook=webhook)
    [request] = wait_until(lambda: receiver.requests, "the webhook")
    assert is_signed(request, key)
    job = standardwebhooks.Webhook(webhook.secret).verify(request.body, request.headers)["job"]
    assert (job["state"], job["verdict"]) == ("failed", "unsuccessful")
    with pytest.raises(InvalidInput, match="base64"):
        operated.submit(receiver.url(), webhook=Webhook(url=receiver.url(), secret="whsec_?"))


def test_a_webhook_cannot_reach_a_private_address(operated, serve):
    receiver = serve(address="127.0.0.2")
    crawl = operated.crawl(serve(star(0)).url(), webhook=Webhook(url=receiver.url("/t0ken")))
    wait_until(lambda: "127.0.0.2 is not a public address" in operated.log(), "the refusal")
    assert crawl.state == "finished"
    assert receiver.most_connections == 0
    assert "t0ken" not in operated.log()


def test_the_submit_topic_starts_jobs_and_sets_bad_messages_aside(own_cluster, serve):
    site, client = serve(star(2)), own_cluster.client
    good = {"url": site.url(), "collection": "by-topic", "options": {"depth": 2, "rate": "max"}}
    bad = {
        "not JSON": "{",
        "colour": json.dumps({"url": site.url(), "colour": "red"}),
        "must not travel": json.dumps(good | {"credentials": {"basic_auth": "me:hunter2"}}),
    }
    producer = Producer({"bootstrap.servers": own_cluster.servers["TRAWLINE_KAFKA"]})
    for message in (*bad.values(), json.dumps(good), json.dumps(good)):
        producer.produce(f"{own_cluster.settings['TRAWLINE_NAMESPACE']}.submit.v1", message)
    assert producer.flush(60) == 0

    [job] = wait_until(lambda: [j for j in client.jobs() if j.collection == "by-topic"], "the job")
    assert own_cluster.finish(job).job.counts.indexed == 3
    assert len(client.jobs("by-topic")) == 1
    errors = [letter.error for letter in dead_letters(own_cluster) if letter.topic == "submit"]
    assert all(cause in error for cause, error in zip(bad, errors, strict=True))
    assert "hunter2" not in own_cluster.log()
