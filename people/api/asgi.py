"""Requests and replies for the few routes that are served without Django's handler."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from people.api.json import dump

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]

_HEADERS = [
    (b"content-type", b"application/json"),
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
]


@dataclass(frozen=True, slots=True)
class RawRequest:
    method: str
    path: str
    query: bytes
    headers: dict[bytes, bytes]
    body: bytes

    def header(self, name: bytes) -> str | None:
        value = self.headers.get(name)
        return None if value is None else value.decode("latin-1")


def wait_headers(content: Any) -> list[tuple[bytes, bytes]]:
    """A body's `retry_after` is repeated where HTTP clients look for it."""
    asks = isinstance(content, dict) and isinstance(content.get("retry_after"), int)
    return [(b"retry-after", str(content["retry_after"]).encode())] if asks else []


async def send_json(send: Send, status: int, content: Any) -> None:
    body = dump(content)
    headers = [*_HEADERS, (b"content-length", b"%d" % len(body))]
    if status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    headers += wait_headers(content)
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
