import asyncio
import json
import os
import re
import signal
import threading
from functools import partial

import pytest

from connectors.broker.results.finish import Finishing, finish
from people import offload
from people.errors import Invalid
from people.fair import FairThreads
from people.packed import Packed, dump, is_packed, pack, unpack

ROWS = {"content": [], "structuredContent": {"rows": [[n, 2**70, "é\ud83d"] for n in range(3000)]}, "isError": False}


def aside(work, *args, **options):
    return offload.submit(work, *args, **options).result()


def test_a_packed_value_is_written_as_the_plain_one_would_be():
    packed = pack(ROWS)
    assert isinstance(packed["structuredContent"], Packed)
    assert packed["isError"] is False
    assert dump([packed, {"again": packed}]) == dump([ROWS, {"again": ROWS}])
    assert unpack(packed) == json.loads(dump(packed)) == ROWS


def test_only_what_is_packed_leaves_the_process_and_it_comes_back_packed():
    assert asyncio.run(offload.with_whole(lambda _: os.getpid(), {"content": []})) == os.getpid()
    finished, _ = asyncio.run(offload.with_whole(finish, pack(ROWS), Finishing(None)))
    assert is_packed(finished)
    assert unpack(finished) == ROWS


def test_a_side_process_gives_way_and_inherits_no_secret(monkeypatch):
    monkeypatch.setenv("PATCHBAY_MASTER_KEY", "marker")
    with pytest.raises(offload.Unfinished, match="ended early"):
        aside(signal.raise_signal, signal.SIGKILL)
    assert aside(os.getenv, "PATCHBAY_MASTER_KEY") is None
    assert aside(os.nice, 0) == min(os.nice(0) + 10, 19)


def test_work_past_its_time_is_stopped_and_the_next_job_runs():
    with pytest.raises(offload.TookTooLong):
        aside(re.match, "(a+)+$", "a" * 64 + "b", seconds=0.05)
    assert aside(len, b"abc") == 3


def test_an_error_comes_back_as_it_was_raised():
    with pytest.raises(Invalid) as raised:
        aside(exec, "from people.errors import Invalid; raise Invalid.field('name', 'No.', code='odd')", {})
    assert raised.value.body() == Invalid.field("name", "No.", code="odd").body()


def test_an_owner_that_is_stuck_leaves_threads_for_another():
    threads, free = FairThreads("test", size=3, share=2, idle_seconds=0.01), threading.Event()
    stuck = [threads.submit(free.wait, "noisy") for _ in range(500)]
    assert threads.submit(lambda: "served", "quiet").result(30) == "served"
    assert not any(job.done() for job in stuck)
    free.set()
    assert all(job.result(30) for job in stuck)


def test_owners_take_turns_and_a_cancelled_job_is_skipped():
    ended, free, order = threading.Event(), threading.Event(), []
    threads = FairThreads("test", size=1, share=1, idle_seconds=0.01, on_end=ended.set)
    threads.submit(free.wait, "a")
    jobs = [threads.submit(partial(order.append, name), name[0]) for name in ("a1", "a2", "a3", "a4", "b1", "b2")]
    jobs[2].cancel()
    free.set()
    jobs[3].result(30)
    assert order == ["a1", "b1", "a2", "b2", "a4"]
    assert ended.wait(30)
