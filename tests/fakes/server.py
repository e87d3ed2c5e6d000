"""Serves an ASGI app on a free loopback port, in a thread."""

import asyncio
import secrets
import socket
import threading
import time
from contextlib import contextmanager, suppress

import uvicorn


class Server:
    """`url` has no path. Connections are accepted as soon as this is built."""

    def __init__(self, app, *, port=0, lifespan="off", **options):
        self._socket = socket.create_server(("127.0.0.1", port), backlog=2048)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = self._socket.getsockname()[1]
        self.url = f"{'https' if 'ssl_certfile' in options else 'http'}://127.0.0.1:{self.port}"
        self._app = app
        config = uvicorn.Config(
            self._serve, interface="asgi3", lifespan=lifespan, log_config=None, access_log=False, ws="none", **options
        )
        config.load()
        self._uvicorn = uvicorn.Server(config)
        self._uvicorn.lifespan = config.lifespan_class(config)
        self._ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._run(),), daemon=True)
        self._thread.start()
        assert self._ready.wait(30), "The server did not start."

    def drop_connections(self):
        """Close every open connection, as a server does with idle ones, and return once they are closed."""
        asyncio.run_coroutine_threadsafe(self._drop(), self._loop).result(30)

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(30)

    async def _serve(self, scope, receive, send):
        scope["drop"] = lambda: self._abort(scope["client"])
        try:
            await self._app(scope, receive, send)
        except asyncio.CancelledError:
            if not self._stopping.is_set():
                raise

    def _abort(self, client=None):
        for connection in list(self._uvicorn.server_state.connections):
            if client in (None, connection.client):
                connection.transport.abort()

    async def _drop(self):
        self._abort()
        await asyncio.sleep(0.01)

    async def _run(self):
        # Uvicorn's own loop polls for its exit and then pauses, which would add 0.2 s to every test.
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        await self._uvicorn.startup([self._socket])
        self._ready.set()
        await self._stopping.wait()
        for listener in self._uvicorn.servers:
            listener.close()
        await self._drop()
        await self._uvicorn.lifespan.shutdown()


@contextmanager
def serve(app, **options):
    server = Server(app, **options)
    try:
        yield server
    finally:
        server.stop()


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.01)
    return outcome


def free_port():
    """From below the range that the system hands out, so that no other socket is given it while it stands unused."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", 15_000 + secrets.randbelow(15_000))) as probe:
            return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
