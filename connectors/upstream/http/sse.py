"""Server-sent events. The parser in httpx2 is tied to its own responses, which the wire does not use."""

from typing import NamedTuple

from connectors.upstream.errors import ReplyTooLarge

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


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
        self._data: list[bytearray] = []
        self._data_bytes = 0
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
            if len(self._line) + self._data_bytes > self._limit:
                raise ReplyTooLarge.reply(self._limit)
            if piece.endswith((b"\n", b"\r")) and (event := self._end_line()):
                events.append(event)
        return events

    def _end_line(self) -> ServerEvent | None:
        """It trims in place, since a line can hold megabytes."""
        line, self._line = self._line, bytearray()
        del line[-2 if line.endswith(b"\r\n") else -1 :]
        if self._first_line and line.startswith(_BYTE_ORDER_MARK):
            del line[: len(_BYTE_ORDER_MARK)]
        self._first_line = False
        if not line:
            return self._end_event()
        field = line[:colon] if (colon := line.find(b":")) >= 0 else line[:]
        del line[: len(field) + (2 if line.startswith(b": ", len(field)) else 1)]
        if field == b"data":
            self._data.append(line)
            self._data_bytes += len(line) + 1
        elif field == b"event":
            self._name = bytes(line)
        elif field == b"id" and b"\0" not in line:
            self._id = bytes(line)
        elif field == b"retry" and line.isdigit() and len(line) < 10:
            self.retry_seconds = int(line) / 1000
        return None

    def _end_event(self) -> ServerEvent | None:
        event = ServerEvent(self._name or b"message", b"\n".join(self._data)) if self._data else None
        self.last_id, self._name = self._id, b""
        self._data, self._data_bytes = [], 0
        return event
