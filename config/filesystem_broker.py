"""Kombu's filesystem transport, made safe for several processes."""

import time
import uuid
from pathlib import Path
from typing import Any

from django.conf import settings
from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Fan-out keeps its routes in files that can be read half-written, and one queue does not need it.
    supports_fanout = False

    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        """Kombu writes in place, and a worker that picks up the still empty file crashes."""
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        draft.write_text(dumps(payload), encoding="utf-8")
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **options: Any) -> None:
        """A worker takes more jobs and notices a stop only between waits, and Celery's own last two seconds."""
        super().drain_events(connection, timeout=0.5)

    def establish_connection(self) -> Any:
        Path(settings.CELERY_BROKER_TRANSPORT_OPTIONS["data_folder_out"]).mkdir(exist_ok=True)
        return super().establish_connection()
