"""Queues an approval's mail from the event loop, with no call waiting for it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from connectors.broker.gate.snapshot import cached_run
from connectors.broker.runtime import background
from connectors.broker.runtime.db_threads import release_connection
from connectors.broker.tasks import mail_approvers
from people.tasks import queue

# A thread of its own, so that a stalled job broker holds up none of those that calls need.
_thread = ThreadPoolExecutor(1, thread_name_prefix="approval-mail")


def mail_soon(run_id: str, call_id: str) -> None:
    """Whatever is not queued here, the sweep finds."""
    if run := cached_run(run_id):
        queued = _thread.submit(copy_context().run, _queue, run.tenant.id, call_id)  # With the request's id.
        background.start(asyncio.wrap_future(queued))


def _queue(organisation_id: str, call_id: str) -> None:
    try:
        queue(mail_approvers, organisation_id, call_id)
    finally:
        release_connection()
