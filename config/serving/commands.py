"""`patchbay serve`, `web`, `worker` and `beat`."""

import os
import socket
import sys
from functools import partial

from django.conf import settings

from config.environment import env
from config.serving import roles, startup
from config.serving.listener import listen, url_of
from config.serving.supervisor import supervising


def serve(host: str, port: int, workers: int) -> None:
    listener = listen_publicly(host, port)
    greet = partial(_greet, url_of(listener), with_link=True)
    startup.load()
    with supervising(listener) as supervisor:
        supervisor.do(startup.prepare_database)
        supervisor.start_web(workers)
        supervisor.do(greet)
        supervisor.start_worker_and_beat()


def web(host: str, port: int, workers: int) -> None:
    listener = listen_publicly(host, port)
    startup.load(may_join_demo=_may_join_demo())
    prepare = partial(startup.prepare_database, may_join_demo=_may_join_demo())
    # A deployment keeps this output as a log, and whoever read the link there would become the operator.
    with_link = sys.stdout.isatty() or settings.DEVELOPMENT
    if workers == 1:
        prepare()
        roles.run_web(listener, partial(say, _greeting(url_of(listener), with_link=with_link)))
        return
    with supervising(listener) as supervisor:
        supervisor.do(prepare)
        supervisor.start_web(workers)
        supervisor.do(partial(_greet, url_of(listener), with_link=with_link))


def worker(host: str, port: int | None) -> None:
    listener = None if port is None else listen(host, port)
    startup.prepare(may_join_demo=_may_join_demo())
    where = f", with probes and metrics at {url_of(listener)}" if listener else "."
    say(f"Patchbay's worker is ready{where}")
    roles.run_worker(listener)


def beat() -> None:
    startup.prepare(may_join_demo=_may_join_demo())
    say("Patchbay's beat is ready.")
    roles.run_beat()


def listen_publicly(host: str, port: int) -> socket.socket:
    """Call this before the settings load: it gives them, and every child, the default public address."""
    listener = listen(host, port)
    os.environ["PATCHBAY_PUBLIC_URL"] = env.str("PATCHBAY_PUBLIC_URL", url_of(listener))
    return listener


def say(text: str) -> None:
    sys.stdout.write(f"{text}\n")
    sys.stdout.flush()


def _may_join_demo() -> bool:
    return bool(env.bool("PATCHBAY_DEV", False))


def _greet(listening_at: str, *, with_link: bool) -> None:
    say(_greeting(listening_at, with_link=with_link))


def _greeting(listening_at: str, *, with_link: bool) -> str:
    from people.actions.first_run import has_operator, make_setup_link
    from vault import installation

    with startup.one_start_at_a_time():
        is_new = not (installation.is_demo() or has_operator())
        link = make_setup_link() if is_new and with_link else None
    greeting = f"Patchbay is ready at {settings.PUBLIC_URL}"
    if listening_at != settings.PUBLIC_URL:
        greeting += f" (listening on {listening_at})"
    if link:
        greeting += f"\n\nSet it up with this one-time link, which replaces any earlier one:\n\n  {link}\n"
    elif is_new:
        greeting += "\n\nTo set it up, run `patchbay setup-link` with the same settings, and open the link.\n"
    return greeting
