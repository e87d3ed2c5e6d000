"""Keeps web, worker and beat running as child processes, and stops them together."""

import logging
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from types import FrameType

from django.conf import settings

from config.monitoring import shared_counters
from config.serving import CannotStart

TICK_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 10
SETTLED_SECONDS = 30

logger = logging.getLogger(__name__)


class Child:
    def __init__(self, role: str, listener: socket.socket | None = None) -> None:
        self.role = role
        self._listener = listener
        self._pause = 0.0
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        self._lifeline, theirs = socket.socketpair()
        with theirs:
            descriptors = [end.fileno() for end in (theirs, self._listener) if end]
            # -P keeps the current folder off the import path. A session of its own keeps Ctrl+C for the supervisor.
            self.process = subprocess.Popen(  # noqa: S603
                [sys.executable, "-P", "-u", "-m", "config.serving.child", self.role, *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                start_new_session=True,
            )
        self._started_at = time.monotonic()

    def became_ready(self) -> bool:
        if not select.select([self._lifeline], [], [], TICK_SECONDS)[0]:
            return False
        if not self._lifeline.recv(1):
            raise CannotStart(f"The {self.role} process ended while starting.")
        return True

    def restart_if_ended(self) -> None:
        now = time.monotonic()
        if self._restart_at is None and self.process.poll() is not None:
            logger.error("The %s process ended with status %s. Starting another.", self.role, self.process.returncode)
            self._lifeline.close()
            shared_counters.note_ended(self.process.pid)
            settled = now - self._started_at > SETTLED_SECONDS
            self._pause = 0 if settled else min(self._pause * 2 + 0.25, LONGEST_PAUSE_SECONDS)
            self._restart_at = now + self._pause
        if self._restart_at is not None and now >= self._restart_at:
            self._restart_at = None
            self._start()


class Supervisor:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._children: list[Child] = []
        self._stopping = self._hurried = False

    @shared_counters.shared_counters()
    def run(self, web_processes: int, other_roles: Sequence[str], on_ready: Callable[[], object]) -> None:
        signal.signal(signal.SIGTERM, self._on_signal)
        signal.signal(signal.SIGINT, self._on_signal)
        try:
            self._children.extend(Child("web", self._listener) for _ in range(web_processes))
            for child in self._children:
                while not child.became_ready():
                    if self._stopping:
                        return
            on_ready()
            self._children.extend(Child(role) for role in other_roles)
            while not self._stopping:
                for child in self._children:
                    child.restart_if_ended()
                time.sleep(TICK_SECONDS)
        finally:
            self._stop()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        # Only a second Ctrl+C cuts calls short: make and process managers may each pass on the same SIGTERM.
        self._hurried = self._stopping and number == signal.SIGINT
        self._stopping = True

    def _stop(self) -> None:
        self._listener.close()
        processes = [child.process for child in self._children]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + settings.STOP_SECONDS + 5
        while any(process.poll() is None for process in processes) and not self._hurried:
            if time.monotonic() > deadline:
                break
            time.sleep(TICK_SECONDS)
        for process in processes:
            process.kill()
            process.wait()
