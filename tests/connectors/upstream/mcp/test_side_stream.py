"""Questions that a server puts on its session's standing stream reach the one call that can have caused them."""

import json
from dataclasses import replace

import pytest

from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.sources import close_all
from tests.connectors.upstream.mcp.wire import Wire
from tests.fakes.mcp import HANG, FakeMcp, text
from tests.fakes.server import wait_until

QUESTION = {"message": "Which one?", "requestedSchema": {"type": "object"}}
ANSWER = {"action": "accept", "content": {"which": "this"}}


class AsksAside(FakeMcp):
    def __init__(self):
        super().__init__(handlers={"ask": self._ask, "hang": lambda call: HANG})

    async def _serve(self, request):
        if request.method != "GET":
            return await super()._serve(request)
        self.sessions[request.headers["mcp-session-id"]]["stream"] = request
        await request.write(": open\n\n")
        return HANG

    async def _ask(self, call):
        answer = await replace(call, request=call.session["stream"]).ask("elicitation/create", QUESTION)
        return text(json.dumps(answer.get("result", "declined")))


@pytest.fixture
def fake():
    with AsksAside() as fake:
        yield fake
        loop.run(close_all())


def able_to_answer(fake):
    wire = Wire(fake.url)
    wire.caller = replace(wire.caller, question_modes=("form",))
    return wire


async def accept(questions):
    return dict.fromkeys(questions, ANSWER)


def heard(wire, on_questions=accept):
    return json.loads(wire.call("ask", on_questions=on_questions)["content"][0]["text"])


def test_one_stream_serves_the_session_and_ends_with_it(fake):
    wire = able_to_answer(fake)
    assert [heard(wire), heard(wire)] == [ANSWER, ANSWER]
    [stream] = fake.seen("GET")
    loop.run(close_all())
    wait_until(lambda: stream.abandoned)


def test_a_question_is_declined_when_another_call_may_have_caused_it(fake):
    wire = able_to_answer(fake)
    other = wire.start("hang", on_questions=accept)
    wait_until(lambda: fake.calls)
    assert heard(wire) == "declined"
    other.cancel()
    wait_until(lambda: fake.seen("notifications/cancelled"))
    assert heard(wire) == "declined"


def test_a_call_that_is_stopped_at_its_question_ends(fake):
    async def stop(questions):
        raise UpstreamError("Stopped.")

    with pytest.raises(UpstreamError, match="Stopped") as caught:
        heard(able_to_answer(fake), stop)
    assert caught.value.may_have_run


def test_no_stream_is_opened_for_a_caller_who_takes_no_questions_or_twice_where_none_is_offered(fake, start_fake):
    Wire(fake.url).call()
    assert not fake.seen("GET")
    plain = start_fake()
    wire = able_to_answer(plain)
    wire.call(), wire.call()
    assert len(plain.seen("GET")) == 1
