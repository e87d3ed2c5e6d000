"""A process forked from the supervisor, with which it shares the code that is already loaded."""

import gc
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from config.monitoring import shared_counters

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

Job = Callable[[Callable[..., None]], object]
"""It is given a function to call when it is ready, with a line of text for the supervisor if it has one."""


class Child:
    def __init__(self, role: str, job: Job, others_sockets: Iterable[socket.socket]) -> None:
        self.role, self.job = role, job
        self._status: int | None = None
        self.lifeline, theirs = socket.socketpair()
        sys.stdout.flush()
        # The collector would otherwise write to every shared page, and so copy it.
        gc.freeze()
        # Until the child has its own handlers, a signal to it would run the supervisor's.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        self.pid = os.fork()
        if not self.pid:
            for each in (self.lifeline, *others_sockets):
                each.close()
            self._work(theirs)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        theirs.close()

    def _work(self, lifeline: socket.socket) -> NoReturn:
        os.setsid()  # Ctrl+C is for the supervisor alone.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        with suppress(OSError):  # Linux shows this in `top` and `ps`.
            Path("/proc/self/comm").write_text(f"patchbay-{self.role}")
        threading.Thread(target=_die_with_supervisor, args=[lifeline], daemon=True).start()
        self.job(lambda message="": lifeline.sendall(f"{message}\n".encode()))
        sys.exit()

    def message(self, seconds: float) -> str | None:
        """The line that it sends when it is ready, empty if it has ended instead, and None if neither yet."""
        if not select.select([self.lifeline], [], [], seconds)[0]:
            return None
        with self.lifeline.makefile(encoding="utf-8") as lines:
            return lines.readline()

    def status(self, *, wait: bool = False) -> int | None:
        if self._status is None:
            pid, status = os.waitpid(self.pid, 0 if wait else os.WNOHANG)
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        return self._status

    def send(self, number: int) -> None:
        if self.status() is None:
            os.kill(self.pid, number)


def _die_with_supervisor(lifeline: socket.socket) -> None:
    """The supervisor never writes, so this read ends only when the kernel closes its end."""
    with suppress(OSError):
        lifeline.recv(1)
    shared_counters.discard()
    os._exit(1)
