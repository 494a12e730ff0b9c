"""Tells a job's webhook that it has ended, signed as Standard Webhooks describes."""

import asyncio
import logging
import time

import aiohttp

from trawline.errors import one_line
from trawline.net.address_guard import Guard, tls_context
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.v1.pipeline_pb2 import Task, WebhookTask
from trawline_api.jobs.webhook_signing import signature

RETRY_SECONDS = (1, 2, 5, 30, 120, 600, 3600, 6 * 3600)

log = logging.getLogger("trawline")


def deliver(stores: Stores, task_id: str, task: Task) -> bool:
    """True once it has been accepted, or tried for the last time."""
    call = task.webhook
    if not (problem := asyncio.run(_post(stores.settings, task_id, call))):
        return True
    last = call.attempts >= len(RETRY_SECONDS)
    then = "giving up" if last else f"trying again in {RETRY_SECONDS[call.attempts]} s"
    job_id = task_id.removeprefix("webhook-")
    log.warning(
        "the webhook of job %s failed: %s; %s", job_id, problem, then, extra={"job": job_id}
    )
    if not last:
        task.due_time = time.time() + RETRY_SECONDS[call.attempts]
        call.attempts += 1
        stores.catalog.tasks.put(task_id, task)
    return last


async def _post(settings: Settings, id_: str, call: WebhookTask) -> str:
    timestamp = str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": id_,
        "webhook-timestamp": timestamp,
        "webhook-signature": signature(call.webhook.secret, id_, timestamp, call.body),
    }
    guard = Guard(settings.allowed_networks())
    connector = aiohttp.TCPConnector(ssl=tls_context(settings), socket_factory=guard.open_socket)
    try:
        async with (
            aiohttp.ClientSession(
                connector=connector, timeout=aiohttp.ClientTimeout(10)
            ) as session,
            session.post(
                call.webhook.url, data=call.body, headers=headers, allow_redirects=False
            ) as response,
        ):
            return "" if 200 <= response.status < 300 else f"HTTP {response.status}"
    except (aiohttp.ClientError, OSError, ValueError) as error:
        # The URL may hold a secret, and most of aiohttp's own messages repeat it.
        cause = getattr(error, "os_error", None)
        return one_line(cause) if cause else type(error).__name__
