"""Noise from those who wait: long polls, Ask's pages, and tabs that watch for approvals."""

import asyncio
import json
import statistics
import time
from dataclasses import replace
from urllib.parse import urlsplit

import uvloop

from tests.benchmarks.load import Caller, Target
from tests.fakes.models import HANG, FakeOpenAi, Say

WAITERS, ONE_BY_ONE, AT_ONCE = 1000, 20, 50
PAGES, APPROVALS, SECONDS = 50, 300, 4


def _in_browser(stage, session):
    cookies = "; ".join(f"{name}={value}" for name, value in session.cookies.items())
    return Target(stage.demo.url, {"Cookie": cookies, "X-CSRFToken": session.headers["X-CSRFToken"]}, None)


async def _hold(target, number):
    """Makes writes that wait. Returns each one's call and approval."""
    caller, held = await Caller.connect(target), []
    for _ in range(number):
        status, reply = await caller.send(caller.line, json.dumps(target.body(0, {"text": str(time.time())})).encode())
        assert status == 202, reply
        held.append((json.loads(reply)["id"], json.loads(reply)["approval"]["id"]))
    caller.transport.close()
    return held


async def _wait(target, call):
    """Returns the outcome, and when it was heard."""
    caller, status = await Caller.connect(target), "waiting_approval"
    try:
        while status == "waiting_approval":
            status = json.loads((await caller.send(f"GET /api/calls/{call}?wait=60"))[1])["status"]
    finally:
        caller.transport.close()
    return status, time.perf_counter()


async def _decide(browser, ids, decision):
    caller = await Caller.connect(browser)
    body = json.dumps({"ids": ids, "decision": decision}).encode()
    status, reply = await caller.send("POST /api/approvals/decide", body)
    assert status == 200, reply
    caller.transport.close()
    return dict.fromkeys(ids, time.perf_counter())


async def _cores(stage):
    before = stage.web_seconds()
    await asyncio.sleep(SECONDS)
    return (stage.web_seconds() - before) / SECONDS


def waiters(stage):
    """Each waits on a call of its own. The decisions are made in another process."""
    other = stage.site.web()
    target, browser = stage.target("bench.note"), replace(_in_browser(stage, other.session("alice")), url=other.url)

    async def play():
        held = await _hold(target, WAITERS)
        ids, decided = [approval for _, approval in held], {}
        with stage.noise(f"{WAITERS:,} long polls arrive at once", arrival=True) as quiet:
            polls = [asyncio.create_task(_wait(target, call)) for call, _ in held]
            await asyncio.sleep(SECONDS)
        with stage.noise("They wait", quiet=quiet):
            await asyncio.sleep(SECONDS)
        stage.figure(f"cores for {WAITERS:,} waiters", await _cores(stage), at_most=0.1)
        with stage.noise("They are decided"):
            for approval in ids[:ONE_BY_ONE]:
                decided |= await _decide(browser, [approval], "approve")
            for first in range(ONE_BY_ONE, WAITERS, AT_ONCE):
                decided |= await _decide(browser, ids[first : first + AT_ONCE], "reject")
            outcomes, heard = zip(*await asyncio.gather(*polls), strict=True)
        assert outcomes == ("ok",) * ONE_BY_ONE + ("rejected",) * (WAITERS - ONE_BY_ONE)
        slowest = max(at - decided[approval] for approval, at in zip(ids, heard, strict=True))
        stage.figure("seconds until the last waiter hears", slowest, at_most=0.5)

    uvloop.run(play())
    other.stop()


def ask_pages(stage):
    with FakeOpenAi() as model:
        slow = {"name": "Slow", "base_url": model.url, "model": "slow", "clearance": "restricted"}
        stage.ada.post("/api/models", json=slow).raise_for_status()
        stage.add_agent("slow")
        stage.ada.patch("/api/agents/slow", json={"model": "Slow"}).raise_for_status()
        model.answer = lambda body: Say("Let me think.", then=HANG)
        # One person may have ten questions at work.
        askers = [stage.demo.session(name) for name in ("ada", "max", "alice", "ben", "sam")] * (PAGES // 5)
        chats = [asker.post("/ask", data={"agent": "slow", "question": "Well?"}) for asker in askers]
        paths = [urlsplit(chat.headers["location"]).path for chat in chats]

        async def play():
            pages = [await Caller.connect(_in_browser(stage, asker)) for asker in askers]
            with stage.noise(f"{PAGES} Ask pages open at once", arrival=True) as quiet:
                streams = [asyncio.create_task(it.send(f"GET {at}/live")) for it, at in zip(pages, paths, strict=True)]
                await asyncio.sleep(SECONDS)
            with stage.noise("They wait on a model", quiet=quiet):
                await asyncio.sleep(SECONDS)
            assert not any(stream.done() for stream in streams)
            assert all(b"Let me think." in b"".join(page.parts) for page in pages)
            for page, stream in zip(pages, streams, strict=True):
                stream.cancel()
                page.transport.close()

        uvloop.run(play())
        for asker, path in zip(askers, paths, strict=True):
            asker.post(f"{path}/stop")


def tabs(stage):
    """Sam has nothing to decide."""
    sessions = [stage.demo.session("ben"), stage.demo.session("sam")]
    uvloop.run(_hold(stage.target("bench.note", person="ben"), APPROVALS))

    def poll(session):
        started = time.perf_counter()
        session.get("/approvals/waiting").raise_for_status()
        return time.perf_counter() - started

    with stage.noise(f"A tab polls, with {APPROVALS} approvals waiting"):
        times = [[poll(session) for session in sessions] + [time.sleep(0.1)] for _ in range(30)]
    many, none = (statistics.median(each[column] for each in times) for column in (0, 1))
    stage.figure(f"a tab's poll with {APPROVALS} approvals, times none", many / none, at_most=2)
