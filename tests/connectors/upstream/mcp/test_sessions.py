import asyncio

import pytest

from connectors.upstream import loop
from connectors.upstream.http.cookies import SessionCookies
from connectors.upstream.sources import close_all
from tests.connectors.upstream.mcp.wire import ERAS, Wire
from tests.fakes.mcp import FakeMcp, Status, text
from tests.fakes.server import wait_until


def rpc_error(status, code, message):
    return Status(status, {"jsonrpc": "2.0", "error": {"code": code, "message": message}})


@pytest.mark.parametrize("reply", ["json", "sse"])
def test_the_session_and_its_connections_are_reused(start_fake, reply):
    fake = start_fake(reply=reply)
    for _ in range(20):
        Wire(fake.url).call()
    assert len(fake.seen("notifications/initialized")) == 1
    assert len({request.client for request in fake.requests}) <= (1 if reply == "json" else 10)


@pytest.mark.parametrize("era", ["legacy", "sse"])
def test_first_calls_share_one_handshake_and_get_their_own_answers(start_fake, era):
    fake = start_fake(era=era)
    calls = [Wire(fake.url).start("echo", {"n": n}) for n in range(30)]
    assert [call.result().result for call in calls] == [text(f'{{"n": {n}}}') for n in range(30)]
    assert len(fake.seen("notifications/initialized")) == 1


def test_the_era_is_remembered(fake):
    for owner in ("alice", "ben"):
        Wire(fake.url, owner=owner).call()
    assert len(fake.seen("server/discover")) == 1


@pytest.mark.parametrize(("before", "after"), [("legacy", "modern"), ("modern", "legacy")])
def test_a_server_may_change_era(start_fake, before, after):
    fake = start_fake(era=before)
    Wire(fake.url).call()
    fake.era = after
    assert Wire(fake.url).call("write") == text("{}")
    assert len(fake.calls) == 2


@pytest.mark.parametrize("era", ["legacy", "sse"])
@pytest.mark.parametrize("refusal", [Status(404), rpc_error(400, -32000, "Bad Request: No valid session ID provided")])
def test_a_forgotten_session_is_replaced_and_the_write_runs_once(start_fake, era, refusal):
    fake = start_fake(era=era)
    fake.lost_session = refusal
    Wire(fake.url).call()
    fake.sessions.clear()
    assert Wire(fake.url).call("write") == text("{}")
    assert [call.name for call in fake.calls] == ["echo", "write"]
    assert len(fake.seen("notifications/initialized")) == 2


@pytest.mark.parametrize(
    ("refusal", "sent"),
    [(Status(404), 2), (rpc_error(400, -32000, "Bad Request"), 1), (Status(400, "Invalid session length"), 1)],
)
def test_only_a_lost_session_repeats_a_write_and_only_once(fake, refusal, sent):
    fake.fail("tools/call", refusal, times=None)
    assert not Wire(fake.url).failure("write").may_have_run
    assert len(fake.seen("tools/call")) == sent


@pytest.mark.parametrize(
    "difference",
    [{"owner": "ben"}, {"key": "another-key"}, {"acting_for": ("X-Acting-For", "b@acme.example")}, {"connector": "b"}],
)
def test_sessions_are_never_shared(fake, difference):
    fake.handlers["note"] = lambda call: text(call.session.setdefault("note", call.arguments["note"]))
    first, second = Wire(fake.url, key="company-key"), Wire(fake.url, **{"key": "company-key", **difference})
    assert first.call("note", {"note": "first"}) == text("first")
    assert second.call("note", {"note": "second"}) == text("second")
    assert first.call("note", {"note": "again"}) == text("first")
    assert fake.calls[1].request.key == difference.get("key", "company-key")


def test_people_share_no_connection_and_no_cookie(fake):
    def set_cookie(call):
        call.request.reply_headers["set-cookie"] = "who=alice"
        return text("")

    fake.handlers["echo"] = set_cookie
    for owner in ("alice", "ben", "alice"):
        Wire(fake.url, owner=owner).call()
    assert fake.calls[0].request.client != fake.calls[1].request.client
    assert [call.headers.get("cookie") for call in fake.calls] == [None, None, "who=alice"]


class Balanced(FakeMcp):
    """Sends each newcomer to the next node, and only that node knows the session."""

    nodes = 0

    async def _serve(self, request):
        if (request.rpc in ("initialize", "server/discover") and self.era != "sse") or request.method == "GET":
            self.nodes += 1
            request.reply_headers["set-cookie"] = f"node={self.nodes}; Path=/; HttpOnly"
        elif "node=" not in request.headers.get("cookie", ""):
            return self.lost_session
        return await super()._serve(request)


@pytest.mark.parametrize("era", ERAS)
def test_a_balancers_cookie_stays_with_its_session(era):
    with Balanced(era=era) as fake:
        for owner in ("alice", "ben", "alice"):
            Wire(fake.url, owner=owner, extra_headers=(("Cookie", "team=red"),)).call()
    alice, ben, again = (call.headers["cookie"] for call in fake.calls)
    assert alice == again != ben
    assert alice.startswith("team=red; node=")


def test_cookies_are_bounded_and_never_replace_the_connectors_own():
    cookies, url, own = SessionCookies(), "http://localhost:8000/mcp", [(b"cookie", b"id=key")]
    given = [b"id=other", b"far=1; Path=/else", b"gone=1; Max-Age=0", b"tls=1; Secure", b"big=" + b"x" * 5000, b"n=1"]
    cookies.keep(url, [(b"set-cookie", value) for value in given])
    assert cookies.added_to(url, own) == [(b"Cookie", b"id=key; n=1")]
    for number in range(40):
        cookies.keep(url, [(b"set-cookie", b"c%d=1" % number)])
    assert 10 < cookies.added_to(url, [])[0][1].count(b"=") <= 20


def test_sessions_stay_bounded(fake):
    for person in range(200):
        Wire(fake.url, owner=str(person)).call()
    for _ in range(50):
        Wire(fake.url).list()
    wait_until(lambda: len(fake.sessions) == 100)
    loop.run(close_all())
    wait_until(lambda: not fake.sessions)


@pytest.mark.parametrize("era", ["legacy", "sse"])
def test_an_idle_session_is_closed_but_a_busy_one_is_not(start_fake, era):
    async def slow(call):
        await asyncio.sleep(0.3)
        return text(str(len(fake.sessions)))

    fake = start_fake(era=era, handlers={"slow": slow})
    assert Wire(fake.url).within(session_idle_seconds=0.05, sessions=0).call("slow") == text("1")
    Wire(fake.url).within(session_idle_seconds=0.05).call()
    wait_until(lambda: not fake.sessions)


@pytest.mark.parametrize("era", ERAS)
def test_a_failed_handshake_is_not_remembered(start_fake, era):
    fake = start_fake(era=era, key="another-key")
    assert not Wire(fake.url, key="right-key").failure("write").may_have_run
    fake.key = "right-key"
    assert Wire(fake.url, key="right-key").call() == text("{}")


@pytest.mark.parametrize("era", ["legacy", "sse"])
def test_a_ping_is_answered_and_other_questions_are_declined(start_fake, era):
    async def curious(call):
        ping, question = await call.ask("ping"), await call.ask("elicitation/create")
        return {"structuredContent": {"ping": ping["result"], "question": question["error"]["code"]}}

    fake = start_fake(era=era, handlers={"curious": curious})
    assert Wire(fake.url).call("curious") == {"structuredContent": {"ping": {}, "question": -32601}}


def test_a_stateless_server_gets_its_state_back_but_no_answers(start_fake):
    def staged(call):
        state = call.request.params.get("requestState")
        return text(state) if state else {"resultType": "input_required", "requestState": "half"}

    asking = {"resultType": "input_required", "inputRequests": {"q": {"method": "elicitation/create"}}}
    fake = start_fake(era="modern", handlers={"staged": staged, "asking": lambda call: asking})
    assert Wire(fake.url).call("staged") == text("half")
    assert "ask a question" in Wire(fake.url).failure("asking").message
