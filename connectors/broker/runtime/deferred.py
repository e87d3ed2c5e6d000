"""Lets a view wait without a thread: Django lets it in, and the event loop then waits and writes the answer."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.http import HttpRequest, HttpResponse

from people.api.asgi import Receive, Send, wait_headers
from people.api.json import dump

KEY = "patchbay.deferred"

Answer = Callable[[Receive], Awaitable[tuple[int, dict[str, Any]]]]
"""Gives a status and a body. Its argument is ASGI's `receive`, which returns when the caller hangs up."""


def defer(request: HttpRequest, answer: Answer) -> HttpResponse:
    """For the view to return. Only its headers are sent."""
    request.scope[KEY].answer = answer  # type: ignore[attr-defined]
    return HttpResponse(content_type="application/json", headers={"Cache-Control": "no-store"})


class Deferred:
    """Stands between Django and the server for one request."""

    answer: Answer | None = None
    _headers: list[tuple[bytes, bytes]] | None = None

    def __init__(self, send: Send) -> None:
        self._send = send

    async def send(self, message: dict[str, Any]) -> None:
        if self.answer and message["type"] == "http.response.start" and message["status"] == 200:
            self._headers = [header for header in message["headers"] if header[0].lower() != b"content-length"]
        if self._headers is None:
            await self._send(message)

    @property
    def owed(self) -> Answer | None:
        """The answer still to be sent. None if the caller left, or a middleware failed, before Django had finished."""
        return None if self._headers is None else self.answer

    async def finish(self, status: int, content: dict[str, Any]) -> None:
        body = dump(content)
        headers = [*(self._headers or ()), *wait_headers(content), (b"content-length", b"%d" % len(body))]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        await self._send({"type": "http.response.body", "body": body})
