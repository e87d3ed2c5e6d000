"""Tunes Python's collector, each full run of which walks all of Django while every thread waits, and its threads."""

import atexit
import gc
import sys


def collect_less_often() -> None:
    gc.set_threshold(20_000)
    # A process that is ending has no use for a last walk.
    atexit.register(gc.freeze)


def keep_what_is_loaded() -> None:
    gc.collect()
    gc.freeze()


def switch_threads_sooner() -> None:
    """A call takes the interpreter back dozens of times, and beside a busy thread waits this long for it each time."""
    sys.setswitchinterval(0.0002)
