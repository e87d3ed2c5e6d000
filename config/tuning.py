"""Tunes Python's collector, each full run of which walks all of Django while every thread waits."""

import atexit
import gc


def collect_less_often() -> None:
    gc.set_threshold(20_000)
    # A process that is ending has no use for a last walk.
    atexit.register(gc.freeze)


def keep_what_is_loaded() -> None:
    gc.collect()
    gc.freeze()
