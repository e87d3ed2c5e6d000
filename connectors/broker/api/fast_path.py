"""Serves opening a run, placing a call and waiting for one straight from the event loop, when a token that fits asks.

Django's handler costs more than the whole call, and would hold a thread while the upstream works. Every other
request for these routes, each failed sign-in included, goes on to the views, which call the same functions.
"""

import re
from typing import Any

from connectors.broker.access import Access
from connectors.broker.api.opening import open_for
from connectors.broker.api.requests import call_request, wait_in
from connectors.broker.calls.pipeline import place_call
from connectors.broker.calls.waiting import wait_for_call
from connectors.broker.gate.snapshot import cached_run, find_run
from connectors.broker.runtime.db_threads import in_db_thread
from people.api.asgi import RawRequest, Receive
from people.credentials import bearer_token
from people.errors import Invalid, NotFound, Unauthenticated
from people.fair import working_for

_PLACE = re.compile(r"/api/runs/(\w+)/calls")
_READ = re.compile(r"/api/calls/(\w+)")


async def serve(request: RawRequest, receive: Receive) -> tuple[int, dict[str, Any]] | None:
    """A status and body, or None for a request that is Django's to answer."""
    authorization = request.header(b"authorization")
    if authorization is None:
        return None
    try:
        if request.method == "POST" and (route := _PLACE.fullmatch(request.path)):
            return await _place(route[1], Access.of_token(bearer_token(authorization)), request, receive)
        if request.method == "GET" and (route := _READ.fullmatch(request.path)):
            return await _read(route[1], Access.of_token(bearer_token(authorization)), request, receive)
        if (request.method, request.path) == ("POST", "/api/runs"):
            opened = await open_for(bearer_token(authorization), request.body)
            return (201, opened) if opened else None
    except _NotOurs:
        pass
    return None


class _NotOurs(Exception):
    pass


async def _place(run_id: str, access: Access, request: RawRequest, receive: Receive) -> tuple[int, dict[str, Any]]:
    try:
        run = cached_run(run_id) or await in_db_thread(find_run, run_id)
        access.actor_in(run)
    except (NotFound, Unauthenticated):
        raise _NotOurs from None
    working_for.set(run.tenant.id)
    call = await call_request(request.body, request.header(b"idempotency-key"))
    size, wait = len(request.body), wait_in(request.query) or 0
    return (await place_call(run_id, access, call, size=size, answer_first=True, wait=wait, hang_up=receive)).reply()


async def _read(call_id: str, access: Access, request: RawRequest, receive: Receive) -> tuple[int, dict[str, Any]]:
    try:
        return 200, (await wait_for_call(call_id, access, wait_in(request.query) or 0, hang_up=receive)).body()
    except (Invalid, NotFound):
        raise _NotOurs from None
