"""Time limits, broken connections, and whether a request may have run."""

import asyncio
import json

import pytest

from connectors.upstream.errors import TimedOut, Unreachable
from tests.connectors.upstream.mcp.wire import ERAS, Wire
from tests.fakes.mcp import DROP, HANG, Status, text
from tests.fakes.server import wait_until


def working(steps, report):
    async def handler(call):
        for step in range(steps):
            await report(call, step)
            await asyncio.sleep(0.05)
        return text("done")

    return handler


@pytest.mark.parametrize("era", ERAS)
def test_progress_resets_the_idle_limit(start_fake, era):
    fake, steps = start_fake(era=era, handlers={"slow": working(25, lambda call, step: call.progress(step))}), []
    Wire(fake.url).call()
    assert Wire(fake.url).within(idle_seconds=1).call("slow", on_progress=steps.append) == text("done")
    assert [step["progress"] for step in steps] == list(range(25))


def test_endless_progress_ends_at_the_total_limit(start_fake):
    fake = start_fake(handlers={"write": working(10**6, lambda call, step: call.progress(step))})
    Wire(fake.url).call()
    error = Wire(fake.url).within(total_seconds=0.5).failure("write")
    assert (type(error), error.may_have_run, "total limit of 0.5" in error.message) == (TimedOut, True, True)


def test_chatter_is_not_progress(start_fake):
    async def chatter(call, step):
        await call.request.write(": still here\n\n")
        await call.request.emit({"method": "notifications/message", "params": {"data": "busy"}})
        await call.request.emit({"method": "notifications/progress", "params": {"progressToken": -1}})

    fake = start_fake(handlers={"slow": working(10**6, chatter)})
    assert "idle limit" in Wire(fake.url).within(idle_seconds=0.3, total_seconds=20).failure("slow").message


@pytest.mark.parametrize("era", ERAS)
def test_a_timeout_cancels_the_call_upstream(start_fake, era):
    fake = start_fake(era=era, handlers={"write": lambda call: HANG})
    Wire(fake.url).call()
    assert Wire(fake.url).within(idle_seconds=0.3).failure("write").may_have_run
    wait_until(lambda: len(fake.calls) == 2)
    request = fake.calls[1].request
    if era == "modern":
        wait_until(lambda: request.abandoned)
    else:
        assert wait_until(lambda: fake.seen("notifications/cancelled"))[0].params == {"requestId": request.body["id"]}


@pytest.mark.parametrize("fault", [HANG, DROP, Status(502)])
def test_a_write_has_not_run_when_the_handshake_fails(fake, fault):
    fake.fail("initialize", fault, times=None)
    assert not Wire(fake.url).within(idle_seconds=0.3).failure("write").may_have_run
    assert not fake.seen("tools/call")


@pytest.mark.parametrize("era", ERAS)
def test_a_dropped_write_is_never_repeated(start_fake, era):
    fake = start_fake(era=era, handlers={"write": lambda call: DROP})
    Wire(fake.url).call()
    error = Wire(fake.url).failure("write")
    assert (error.code, error.may_have_run) == ("upstream_unreachable", True)
    assert Wire(fake.url).call() == text("{}")
    assert [call.name for call in fake.calls] == ["echo", "write", "echo"]


@pytest.mark.parametrize("era", ERAS)
def test_a_dropped_read_is_repeated_once(start_fake, era):
    outcomes = iter([DROP, text("second try"), DROP, DROP])
    fake = start_fake(era=era, handlers={"echo": lambda call: next(outcomes)})
    assert Wire(fake.url).call() == text("second try")
    assert isinstance(Wire(fake.url).failure(), Unreachable)
    assert len(fake.calls) == 4


def test_a_refused_repeat_does_not_settle_the_first_attempt(fake):
    fake.fail("tools/call", DROP)
    fake.fail("tools/call", Status(401))
    assert Wire(fake.url).failure().may_have_run


@pytest.mark.parametrize("status", [202, 301, 302, 303, 400, 401, 403, 413, 429, 500, 502, 503, 504])
def test_the_status_says_whether_a_write_may_have_run(fake, status):
    fake.fail("tools/call", Status(status, headers={"location": "/elsewhere"}))
    assert Wire(fake.url).failure("write").may_have_run == (status in (202, 302, 303) or status >= 500)
    assert len(fake.seen("tools/call")) == 1


def test_a_write_avoids_a_connection_that_the_server_closed(fake):
    Wire(fake.url).call()
    fake.server.drop_connections()
    assert Wire(fake.url).call("write") == text("{}")
    fake.stop()
    error = Wire(fake.url).failure("write")
    assert (type(error), error.may_have_run, len(fake.calls)) == (Unreachable, False, 2)


def cut_short(fake, then):
    async def handler(call):
        await call.request.write("id: e1\nretry: 10\ndata:\n\nid: e2\ndata: {half")
        fake.fail("GET", then(call.request.body["id"]))
        return DROP

    fake.handlers["write"] = handler


def test_a_stream_that_closes_early_is_resumed(fake):
    def rest(request_id):
        answer = json.dumps({"jsonrpc": "2.0", "id": request_id, "result": text("resumed")})
        return Status(200, f"data: {answer}\n\n", {"content-type": "text/event-stream"})

    cut_short(fake, rest)
    assert Wire(fake.url).call("write") == text("resumed")
    assert (fake.seen("GET")[0].headers["last-event-id"], len(fake.calls)) == ("e1", 1)


@pytest.mark.parametrize("status", [401, 404, 405])
def test_a_failed_resumption_leaves_a_write_in_doubt(fake, status):
    cut_short(fake, lambda request_id: Status(status))
    assert Wire(fake.url).failure("write").may_have_run
    assert len(fake.calls) == 1


def test_a_hung_connector_fills_only_its_own_limit(fake):
    fake.handlers["hang"] = lambda call: HANG
    wire = Wire(fake.url).within(calls_in_flight=3)
    hung = [wire.start("hang") for _ in range(3)]
    wait_until(lambda: len(fake.calls) == 3)
    error = wire.failure("write")
    assert ("limit of 3 calls" in error.message, error.may_have_run) == (True, False)
    assert Wire(fake.url, connector="other").within(calls_in_flight=3).call() == text("{}")
    for call in hung:
        call.cancel()
    wait_until(lambda: len(fake.seen("notifications/cancelled")) == 3)
    assert wire.call() == text("{}")
