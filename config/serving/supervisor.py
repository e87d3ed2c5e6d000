"""Keeps web, worker and beat running as child processes, and stops them together.

It loads the code once and forks them. That is safe because it never starts a thread or opens a connection: whatever
needs the database is done in a child, even if it takes only a moment.
"""

import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

from django.conf import settings

from config.monitoring import shared_counters
from config.serving import roles, startup
from config.serving.child import STOP_SIGNALS, Child, Job

TICK_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 10
SETTLED_SECONDS = 30

logger = logging.getLogger(__name__)


@dataclass
class _Place:
    """A child, and after it each one that replaces it."""

    child: Child
    started_at: float
    pause: float = 0
    restart_at: float | None = None


class Supervisor:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._places: list[_Place] = []
        self._stopping = self._hurried = False
        for number in STOP_SIGNALS:
            signal.signal(number, self._on_signal)

    def do(self, task: Callable[[], object]) -> None:
        """Does it in a child, to its end."""
        child = self._add("start", lambda ready: task())
        self._message_from(child)
        self._places.pop()
        child.lifeline.close()

    def start(self, role: str, job: Job) -> str:
        """Starts a child that the others need, and that stops after them. Returns what it says when it is ready."""
        return self._message_from(self._add(role, job))

    def start_web(self, processes: int) -> None:
        job = _checked(lambda ready: roles.run_web(self._listener, ready))
        for child in [self._add("web", job) for _ in range(processes)]:
            self._message_from(child)

    def start_worker_and_beat(self) -> None:
        self._add("worker", _checked(lambda ready: roles.run_worker()))
        self._add("beat", _checked(lambda ready: roles.run_beat()))

    def keep_running(self) -> None:
        while not self._stopping:
            for place in self._places:
                self._restart_if_ended(place)
            time.sleep(2 * TICK_SECONDS)

    def stop(self) -> None:
        self._listener.close()
        children = [place.child for place in self._places]
        self._end([child for child in children if child.role in ("web", "worker", "beat")], settings.STOP_SECONDS + 5)
        self._end(children, 5)

    def _add(self, role: str, job: Job) -> Child:
        self._places.append(_Place(self._fork(role, job), time.monotonic()))
        return self._places[-1].child

    def _fork(self, role: str, job: Job) -> Child:
        lifelines = [place.child.lifeline for place in self._places]
        return Child(role, job, lifelines if role == "web" else [*lifelines, self._listener])

    def _message_from(self, child: Child) -> str:
        """Ends this process if it is told to stop meanwhile, or if the child fails."""
        while (message := child.message(TICK_SECONDS)) is None:
            if self._stopping:
                sys.exit()
        if not message and (status := child.status(wait=True)):
            # With status 1 it has said why.
            sys.exit(1 if status == 1 else f"patchbay: The {child.role} process ended while starting ({status}).")
        return message

    def _restart_if_ended(self, place: _Place) -> None:
        now, child = time.monotonic(), place.child
        if place.restart_at is None and child.status() is not None:
            logger.error("The %s process ended with status %s. Starting another.", child.role, child.status())
            child.lifeline.close()
            shared_counters.note_ended(child.pid)
            settled = now - place.started_at > SETTLED_SECONDS
            place.pause = 0 if settled else min(place.pause * 2 + 0.25, LONGEST_PAUSE_SECONDS)
            place.restart_at = now + place.pause
        if place.restart_at is not None and now >= place.restart_at:
            place.child, place.started_at, place.restart_at = self._fork(child.role, child.job), now, None

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        # Only a second Ctrl+C cuts calls short: make and process managers may each pass on the same SIGTERM.
        self._hurried = self._stopping and number == signal.SIGINT
        self._stopping = True

    def _end(self, children: Sequence[Child], seconds: float) -> None:
        for child in children:
            child.send(signal.SIGTERM)
        deadline = time.monotonic() + seconds
        while any(child.status() is None for child in children) and not self._hurried and time.monotonic() < deadline:
            time.sleep(TICK_SECONDS)
        for child in children:
            child.send(signal.SIGKILL)
            child.status(wait=True)


@contextmanager
def supervising(listener: socket.socket) -> Iterator[Supervisor]:
    """The block starts the children. They then run until a signal says to stop."""
    pid, supervisor = os.getpid(), Supervisor(listener)
    try:
        shared_counters.create()
        roles.load_code()
        yield supervisor
        supervisor.keep_running()
    finally:
        if os.getpid() == pid:  # A child leaves through here too.
            supervisor.stop()
            shared_counters.discard()


def _checked(job: Job) -> Job:
    def run(ready: Callable[..., None]) -> None:
        with startup.using_database():
            startup.check_master_key()
        job(ready)

    return run
