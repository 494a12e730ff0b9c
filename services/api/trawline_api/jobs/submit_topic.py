"""The `submit` topic: other systems start crawls by producing a SubmitUrlRequest as JSON."""

import json
import logging
from collections.abc import Sequence

from trawline.crawl.urls import fingerprint
from trawline.errors import InvalidInput, TrawlineError, Unavailable
from trawline.rpc.json_format import from_plain
from trawline.runtime.dead_letters import dead_letter
from trawline.storage.ports.log import Message, Record
from trawline.storage.stores import Stores
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline_api.jobs.submit import submit

log = logging.getLogger("trawline")


def accept(stores: Stores, records: Sequence[Record]) -> list[Message]:
    dead = []
    for record in records:
        try:
            # The id comes from the record, so that a redelivery makes no second job.
            job_id = fingerprint(f"{record.partition} {record.offset} {record.value!r}")[:12]
            if stores.catalog.deleted_jobs.get(job_id):
                continue
            job = submit(stores, _request(record), job_id=job_id).job
            log.info("submitted through the topic", extra={"job": job.id})
        except Unavailable:
            raise
        except TrawlineError as error:
            has_secret = any(word in (record.value or b"") for word in (b"credentials", b"secret"))
            dead.append(
                dead_letter(record._replace(value=b"") if has_secret else record, str(error))
            )
    return dead


def _request(record: Record) -> SubmitUrlRequest:
    try:
        values = json.loads(record.value or b"")
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the message is not JSON: {error}") from None
    request = from_plain(SubmitUrlRequest(), values)
    if request.credentials.ByteSize() or request.webhook.secret or request.references.ByteSize():
        raise InvalidInput("credentials and secrets must not travel on a topic; use the API")
    return request
