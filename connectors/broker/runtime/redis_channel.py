"""A Redis channel whose messages are only hints: any may be lost, and nobody ever waits for Redis."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from queue import Full, Queue

from redis import Redis, RedisError

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2
_PAUSE_SECONDS = 0.5
_MOST_UNSENT = 1000


class RedisChannel:
    def __init__(self, url: str, name: str) -> None:
        self.is_listening = False
        self._name = name
        self._redis = Redis.from_url(url, socket_timeout=_PATIENCE_SECONDS, socket_connect_timeout=_PATIENCE_SECONDS)
        self._listener: threading.Thread | None = None

    def publish(self, message: str) -> None:
        with suppress(Full):
            self._unsent.put_nowait(message)

    def listen(self, hear: Callable[[str], None]) -> None:
        """From the first call on, and for good, `hear` gets each message on a thread of its own."""
        if self._listener is None:
            self._listener = threading.Thread(target=self._keep_listening, args=(hear,), name="listener", daemon=True)
            self._listener.start()

    @cached_property
    def _unsent(self) -> Queue[str]:
        unsent: Queue[str] = Queue(_MOST_UNSENT)
        threading.Thread(target=self._keep_publishing, args=(unsent,), name="publisher", daemon=True).start()
        return unsent

    def _keep_publishing(self, unsent: Queue[str]) -> None:
        while True:
            messages = [unsent.get()]
            while not unsent.empty():
                messages.append(unsent.get())
            with suppress(RedisError):
                self._redis.publish(self._name, " ".join(messages))

    def _keep_listening(self, hear: Callable[[str], None]) -> None:
        while True:
            with suppress(RedisError, OSError):
                self._listen_until_silent(hear)
            if self.is_listening:
                log.warning("Redis is not answering. Until it does, waiting calls are found by polling.")
            self.is_listening = False
            time.sleep(_PAUSE_SECONDS)

    def _listen_until_silent(self, hear: Callable[[str], None]) -> None:
        with self._redis.pubsub() as subscription:
            subscription.subscribe(self._name)
            pinged = False
            while (reply := subscription.get_message(timeout=_PATIENCE_SECONDS)) or not pinged:
                pinged = reply is None
                if reply is None:
                    # A Redis that hangs, or a host that vanished, closes no connection.
                    subscription.ping()
                    continue
                self.is_listening = True
                if reply["type"] == "message":
                    for message in reply["data"].decode(errors="replace").split():
                        hear(message)
