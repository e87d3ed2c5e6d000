"""Today's Patchbay in a process of its own, with the clock and the addresses that the stored data knows."""

import os
import socket
import threading

import django
import time_machine
import uvicorn
from celery import signals

from config import tuning

_jobs = []


def join(environment, at, routes):
    os.environ.clear()
    os.environ.update(environment, DJANGO_SETTINGS_MODULE="config.settings")
    tuning.collect_less_often()
    time_machine.travel(at).start()
    django.setup()
    from tests.fakes import network

    # A key is sealed to its server's address, so the old ports are led to the fakes' new ones.
    network.install()
    network.routes.update({("127.0.0.1", old): new for old, new in routes})


def start():
    """Returns the web server's address."""
    from django.conf import settings

    from config.serving import startup

    startup.prepare()
    from config.asgi import application

    listener = socket.create_server(("127.0.0.1", 0))
    settings.PUBLIC_URL = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = uvicorn.Server(uvicorn.Config(application, log_config=None, access_log=False))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return settings.PUBLIC_URL


def start_worker():
    from config.serving import roles

    signals.task_postrun.connect(_note_job)
    threading.Thread(target=roles.run_worker, daemon=True).start()


def _note_job(task_id, state, **_):
    _jobs.append((task_id, state))


def jobs():
    return dict(_jobs)


def mails():
    from django.core import mail

    return [(message.to[0], message.body) for message in getattr(mail, "outbox", [])]


def patchbay(*arguments):
    from tests.connectors.console.operators import commands

    return commands.patchbay(*map(str, arguments))
