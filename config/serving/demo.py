"""`patchbay demo`."""

import os
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from json import dumps, loads
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn

from config.environment import env
from config.serving import CannotStart, startup
from config.serving.commands import listen_publicly, say
from config.serving.listener import BACKLOG, listen, url_of
from config.serving.roles import KEEP_ALIVE_SECONDS, allow_many_connections
from config.serving.supervisor import supervising
from connectors.demo.seed.state import Memory, write_privately

LOOPBACK = "127.0.0.1"
USUAL_FAKE_URL = f"http://{LOOPBACK}:8001"


def demo(port: int, fake_port: int | None, workers: int, json: Path | None) -> None:
    os.environ["PATCHBAY_DATA_DIR"] = env.str("PATCHBAY_DATA_DIR", "~/.local/share/patchbay-demo")
    os.environ["PATCHBAY_DEV"] = "1"
    if json:
        _check_writable(json)
    listener = listen_publicly(LOOPBACK, port)
    asked_for = None if fake_port is None else listen(LOOPBACK, fake_port, "--fake-port")
    startup.load(demo=True)
    with supervising(listener) as supervisor:
        supervisor.do(partial(startup.prepare_database, demo=True))
        fakes = partial(_run_fakes, asked_for or _listen_as_before(Memory.load()), url_of(listener))
        if json:
            # Whoever waits for the file must not find an earlier start's.
            json.unlink(missing_ok=True)
        welcome, details = loads(supervisor.start("fakes", fakes))
        supervisor.start_web(workers)
        say(welcome)
        if json:
            write_privately(json, details)
        supervisor.start_worker_and_beat()


def _run_fakes(listener: socket.socket, url: str, ready: Callable[[str], None]) -> None:
    """Makes the sample data, then serves the fake systems until it is told to stop."""
    from connectors.demo import tour
    from connectors.demo.seed import start

    memory = Memory.load()
    with _fake_crm(listener, memory) as fake_url:
        with startup.one_start_at_a_time():
            details = {"url": url, **start.set_up(memory, fake_url)}
            welcome = tour.welcome(details)
        with suppress(KeyboardInterrupt):
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            ready(dumps([welcome, details]))
            while True:
                time.sleep(1)  # Python hears a signal that reached another thread only once this one wakes.


def _check_writable(file: Path) -> None:
    if file.is_symlink() or (file.exists() and not file.is_file()):
        raise CannotStart(f"--json needs a plain file, and {file} is something else.")
    try:
        tempfile.TemporaryFile(dir=file.parent).close()
    except OSError as error:
        raise CannotStart(f"--json {file} cannot be written: {error.strerror}.") from None


def _listen_as_before(memory: Memory) -> socket.socket:
    with suppress(CannotStart):
        return listen(LOOPBACK, urlsplit([USUAL_FAKE_URL, *memory.fake_urls][-1]).port or 0)
    return listen(LOOPBACK, 0)


@contextmanager
def _fake_crm(listener: socket.socket, memory: Memory) -> Iterator[str]:
    from connectors.demo.fakes.crm import FakeCrm
    from connectors.demo.fakes.crm_tools import changed_tools
    from connectors.demo.fakes.helpdesk import FakeHelpdesk
    from connectors.demo.fakes.model import StandIn
    from connectors.demo.seed.start import list_the_fake_soon
    from connectors.demo.seed.workspace import with_fake_google

    crm = FakeCrm()
    if memory.tools_changed:
        crm.tools = changed_tools()
    if memory.leads is not None:
        crm.leads = memory.leads
    allow_many_connections()
    app = with_fake_google(FakeHelpdesk(beside=StandIn(beside=crm)), memory)
    config = uvicorn.Config(
        app, lifespan="off", log_config=None, access_log=False, backlog=BACKLOG, timeout_keep_alive=KEEP_ALIVE_SECONDS
    )
    url = url_of(listener)
    crm.on_change = partial(list_the_fake_soon, url)
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), name="fake-crm", daemon=True).start()
    yield url
    memory.leads, memory.tools_changed = crm.leads, crm.tools == changed_tools()
    memory.save()
