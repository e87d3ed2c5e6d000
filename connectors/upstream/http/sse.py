"""Server-sent events. The parser in httpx2 is tied to its own responses, which the wire does not use."""

from typing import NamedTuple

from connectors.upstream.errors import ReplyTooLarge


class ServerEvent(NamedTuple):
    name: bytes
    data: bytes


class EventParser:
    def __init__(self, max_event_bytes: int) -> None:
        self.last_id = b""
        self.retry_seconds: float | None = None
        self._limit = max_event_bytes
        self.restart()

    def restart(self) -> None:
        """Drop a half-read event, and keep the place to resume from."""
        self._line = bytearray()
        self._data = bytearray()
        self._name = b""
        self._id = self.last_id
        self._first_line = True
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[ServerEvent]:
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in chunk.splitlines(keepends=True):
            self._line += piece
            if len(self._line) + len(self._data) > self._limit:
                raise ReplyTooLarge.reply(self._limit)
            if piece.endswith((b"\n", b"\r")) and (event := self._end_line()):
                events.append(event)
        return events

    def _end_line(self) -> ServerEvent | None:
        line = bytes(self._line).rstrip(b"\r\n")
        self._line.clear()
        if self._first_line:
            line, self._first_line = line.removeprefix(b"\xef\xbb\xbf"), False
        if not line:
            return self._end_event()
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field == b"data":
            self._data += value + b"\n"
        elif field == b"event":
            self._name = value
        elif field == b"id" and b"\0" not in value:
            self._id = value
        elif field == b"retry" and value.isdigit() and len(value) < 10:
            self.retry_seconds = int(value) / 1000
        return None

    def _end_event(self) -> ServerEvent | None:
        event = ServerEvent(self._name or b"message", bytes(self._data[:-1])) if self._data else None
        self.last_id, self._name = self._id, b""
        self._data.clear()
        return event
