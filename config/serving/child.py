"""A supervised process: `python -m config.serving.child ROLE LIFELINE [LISTENER]`, the last two as descriptors."""

import os
import socket
import sys
import threading
from contextlib import suppress

import django
from django.core.exceptions import ImproperlyConfigured

from config import tuning
from config.monitoring import shared_counters
from config.serving import CannotStart, roles, startup


def main(role: str, lifeline_descriptor: str, listener_descriptor: str = "") -> None:
    lifeline = socket.socket(fileno=int(lifeline_descriptor))
    threading.Thread(target=_die_with_supervisor, args=[lifeline], daemon=True).start()
    tuning.collect_less_often()
    django.setup()
    with startup.using_database():
        startup.check_master_key()
    if role == "web":
        roles.run_web(socket.socket(fileno=int(listener_descriptor)), lambda: lifeline.send(b"."))
    elif role == "worker":
        roles.run_worker()
    else:
        roles.run_beat()


def _die_with_supervisor(lifeline: socket.socket) -> None:
    """The supervisor never writes, so this read ends only when the kernel closes its end."""
    with suppress(OSError):
        lifeline.recv(1)
    shared_counters.discard()
    os._exit(1)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (CannotStart, ImproperlyConfigured) as error:
        sys.exit(f"patchbay: {error}")
