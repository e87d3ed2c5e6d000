"""The outermost layer: gives every request an id, and counts and times it."""

import random
import re
import time
from typing import Any

from config.monitoring import metrics
from people.api.asgi import Receive, Scope, Send
from people.request_id import request_id

CLIENT_LEFT = 499

_HEADER = b"x-request-id"
_is_usable = re.compile(rb"[\w.=-]{8,64}").fullmatch

_BY_FIRST_PART = {
    "api": "api",
    "mcp": "mcp",
    "scim": "scim",
    "oauth": "oauth",
    ".well-known": "oauth",
    "static": "static",
    "healthz": "probe",
    "readyz": "probe",
    "metrics": "probe",
}


class Observed:
    def __init__(self, application: Any) -> None:
        self.application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.application(scope, receive, send)
            return
        id, status, started = _id_for(scope), 0, time.perf_counter()
        # Never reset: the task ends with the request, and the server logs an escaped error after we return.
        request_id.set(id.decode())

        def send_with_id(message: dict[str, Any]) -> Any:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = {**message, "headers": [*message["headers"], (_HEADER, id)]}
            return send(message)

        metrics.in_flight.inc()
        try:
            await self.application(scope, receive, send_with_id)
        except Exception:
            status = status or 500
            raise
        finally:
            metrics.in_flight.dec()
            metrics.count_request(route_of(scope["path"]), status or CLIENT_LEFT, time.perf_counter() - started)


def _id_for(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _is_usable(value):
            return bytes(value)
    return b"%032x" % random.getrandbits(128)  # It opens nothing, so it need not be unguessable.


def route_of(path: str) -> str:
    """A few fixed names for addresses, which themselves hold organisations' names and one-time links."""
    if path.endswith("/calls") and path.startswith("/api/runs/"):
        return "call"
    return _BY_FIRST_PART.get(path[1:].partition("/")[0], "page")
