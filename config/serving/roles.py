"""The three kinds of process. Each function returns once it has been told to stop."""

import logging
import resource
import signal
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

import uvicorn
from django.conf import settings
from django.utils.module_loading import autodiscover_modules

from config import tuning
from config.celery import app
from config.serving.listener import BACKLOG
from config.serving.protocol import Protocol

# Longer than the 60 seconds for which load balancers usually keep an idle connection, so that they close first.
KEEP_ALIVE_SECONDS = 75
OPEN_FILES = 16_384


class _Server(uvicorn.Server):
    on_ready: Callable[[], object]

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        from connectors.broker.runtime import wakeups

        # Uvicorn waits for open requests before it tells the application that it is stopping.
        wakeups.stop_holding()
        await super().shutdown(sockets)


def load_code() -> None:
    """Now, instead of during the first request or job. Nothing here may start a thread or open a connection."""
    from django.urls import get_resolver

    get_resolver().url_patterns  # noqa: B018 - imports the views
    autodiscover_modules("tasks")
    import_module("config.router")


def run_web(listener: socket.socket, on_ready: Callable[[], object]) -> None:
    from config.asgi import application
    from connectors.broker.search.semantic import current_model

    current_model()  # Starts loading it, so that a bad setting is reported now.
    load_code()
    allow_many_connections()
    tuning.keep_what_is_loaded()
    tuning.switch_threads_sooner()
    logging.getLogger("uvicorn.access").setLevel(logging.INFO)
    # WhiteNoise's files are small, so Django reading one whole is no cause for a warning.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
    config = uvicorn.Config(
        application,
        loop="uvloop",
        http=Protocol,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=settings.ACCESS_LOG,
        server_header=False,
        proxy_headers=bool(settings.TRUSTED_PROXIES),
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.STOP_SECONDS,
    )
    server = _Server(config)
    server.on_ready = on_ready
    # Uvicorn raises the signal again after stopping, which would turn a clean stop into a failure.
    signal.signal(signal.SIGTERM, server.handle_exit)
    server.run([listener])


def run_worker(listener: socket.socket | None = None) -> None:
    from config.monitoring import workers

    autodiscover_modules("tasks")
    workers.watch(listener)
    allow_many_connections()
    # Celery's worry about root is pickled messages, and only JSON is accepted.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    # Threads, since jobs wait on the network and share the process's one loop and its upstream sessions.
    app.Worker(pool="threads", quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True).start()


def run_beat() -> None:
    app.Beat(quiet=True).run()


def allow_many_connections() -> None:
    """Each call in flight holds two sockets, and the usual limit is 1,024 or even 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
