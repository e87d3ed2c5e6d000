"""The far end of `offload`: does one job at a time from its input. It has no settings, database or log."""

import gc
import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from typing import IO, Any

from people.packed import pack, unpack

_NICENESS = 10

Failure = tuple[type[Exception], tuple[Any, ...], dict[str, Any], str]


def on_whole(work: Callable[..., Any], value: Any, *args: Any) -> Any:
    return _packed(work(unpack(value), *args))


def _packed(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple.__new__(type(result), map(_packed, result))
    return pack(result) if isinstance(result, dict) else result


def rebuild(failure: Failure) -> Exception:
    """Pickle would call the class with its `args`, and many of ours take others."""
    kind, args, state, frames = failure
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(state)
    error.add_note(f"In the side process:\n{frames}")
    return error


def _pickled(answer: Any) -> bytes:
    """Whatever could be parsed can be sent, though pickle takes more frames for each level."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(4 * usual)
    try:
        return pickle.dumps(answer, pickle.HIGHEST_PROTOCOL)
    finally:
        sys.setrecursionlimit(usual)


def _serve_one(jobs: IO[bytes], answers: IO[bytes]) -> None:
    work, args, seconds = pickle.load(jobs)  # noqa: S301 - written by the process that started this one
    # The signal ends the process, even in the middle of a call into C.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        answer = _pickled((work(*args), None))
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))
        answer = _pickled((None, (type(error), error.args, vars(error), frames)))
    signal.setitimer(signal.ITIMER_PROF, 0)
    answers.write(answer)
    answers.flush()


def main() -> None:
    os.nice(_NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Its memory can hold a key.
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    # Parsed JSON has no cycles, and looking for them is half the cost of parsing.
    gc.set_threshold(1_000_000)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        _serve_one(sys.stdin.buffer, answers)


if __name__ == "__main__":
    main()
