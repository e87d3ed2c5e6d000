"""A worker serves no requests, so it sets up for itself what a web process has in its ASGI layers."""

import socket
import threading

import uvicorn
from django.conf import settings

from config.health import HealthChecks
from config.monitoring.scrape import Scrapes
from people.api.asgi import Receive, Scope, Send, send_json
from people.errors import NotFound


def watch(listener: socket.socket | None) -> None:
    """Importing this starts the counters. Under `serve` there is no listener, and the web processes report them."""
    if settings.TRACES_URL:
        from config.monitoring import traces

        traces.start(settings.TRACES_URL)
    if listener:
        application = HealthChecks(Scrapes(_nothing_else))
        config = uvicorn.Config(
            application, ws="none", lifespan="off", log_config=None, access_log=False, server_header=False
        )
        threading.Thread(target=uvicorn.Server(config).run, args=[[listener]], name="probes", daemon=True).start()


async def _nothing_else(scope: Scope, receive: Receive, send: Send) -> None:
    problem = NotFound("A worker serves only /healthz, /readyz and /metrics.")
    await send_json(send, problem.status, problem.body())
