"""Runs large or slow pure work in a side process. On a thread it would hold the interpreter that serves all calls.

`work` is a module's own function, or a `partial` of one, and its module must load without Django's settings. What goes
in and out is pickled here, so large things must be bytes, text or `Packed`. What `work` raises is raised here.
"""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

from people import fair, side_process
from people.errors import Unavailable
from people.packed import LARGE_BYTES, is_packed, unpack

T = TypeVar("T")

_SECONDS = 120
_IDLE_SECONDS = 30
_INHERITED = ("LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE")
"""The rest of the environment holds the master key and passwords."""


class Unfinished(Unavailable):
    """The side process ended before it answered."""


class TookTooLong(Unfinished):
    pass


async def offload(work: Callable[..., T], *args: Any, seconds: float = _SECONDS) -> T:
    """`seconds` is processor time, so a busy machine does not shorten it."""
    return await asyncio.wrap_future(submit(work, *args, seconds=seconds))


async def offload_if_large(size: int, work: Callable[..., T], *args: Any) -> T:
    return work(*args) if size <= LARGE_BYTES else await offload(work, *args)


async def with_whole(work: Callable[..., T], value: Any, *args: Any, large: bool = False) -> T:
    """Runs `work(value, *args)` with nothing in `value` packed: in place if nothing is, unless it is `large`.

    From a side process, a large dict that `work` returns, alone or in a tuple, comes back packed.
    """
    if large or is_packed(value):
        return cast(T, await offload(side_process.on_whole, work, value, *args))
    return work(value, *args)


def wait_with_whole(work: Callable[..., T], value: Any, *args: Any) -> T:
    """As `with_whole`, from a thread."""
    if is_packed(value):
        return cast(T, fair.wait_for(submit(side_process.on_whole, work, value, *args)))
    return work(value, *args)


async def unpacked(value: Any) -> Any:
    """For the few readers that need all of it here. It arrives in slices, between which other calls go on."""
    return await offload(unpack, value) if is_packed(value) else value


def wait_unpacked(value: Any) -> Any:
    return fair.wait_for(submit(unpack, value)) if is_packed(value) else value


def submit(work: Callable[..., T], *args: Any, seconds: float = _SECONDS) -> Future[T]:
    """For synchronous code, which should hold no lock or transaction while it waits."""
    return _threads.submit(partial(_ask, work, args, seconds))


class _Own(threading.local):
    process: "subprocess.Popen[bytes] | None" = None


_own = _Own()


def _ask(work: Callable[..., Any], args: tuple[Any, ...], seconds: float) -> Any:
    if _own.process is None or _own.process.poll() is not None:
        _stop()
        _own.process = _start()
    process = _own.process
    assert process.stdin and process.stdout  # noqa: S101, PT018 - both are pipes
    try:
        pickle.dump((work, args, seconds), process.stdin, pickle.HIGHEST_PROTOCOL)
        process.stdin.flush()
        result, failure = pickle.load(process.stdout)  # noqa: S301 - written by our own process
    except (OSError, EOFError, pickle.UnpicklingError):
        if _stop() == -signal.SIGPROF:
            raise TookTooLong(f"Handling this took longer than the limit of {seconds:g} seconds.") from None
        raise Unfinished("The process that handles large bodies ended early. It may have run out of memory.") from None
    except BaseException:
        _stop()  # Half a message may be in the pipe.
        raise
    if failure:
        raise side_process.rebuild(failure)
    return result


def _start() -> "subprocess.Popen[bytes]":
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(  # noqa: S603 - a fixed command
        [sys.executable, "-P", "-m", side_process.__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
        process_group=0,  # Ctrl-C is for Patchbay, which lets its calls finish.
    )


def _stop() -> int | None:
    process, _own.process = _own.process, None
    if process is None:
        return None
    with suppress(OSError), process:
        process.kill()
    return process.wait()


_threads = fair.FairThreads("offload", size=4, share=2, idle_seconds=_IDLE_SECONDS, on_end=_stop)
