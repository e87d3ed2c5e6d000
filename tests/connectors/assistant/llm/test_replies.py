"""What an agent inside Patchbay gets from its model."""

import pytest

from connectors.assistant.llm.errors import MalformedToolCall, ModelStalled
from connectors.assistant.llm.replies import TextDelta, ToolCallDelta, stream_reply
from connectors.broker.access import Access
from connectors.broker.models import Reader
from connectors.broker.runs import open_run
from connectors.upstream import loop
from people.models import Agent
from people.principal import Principal
from tests.fakes.models import HANG, Say
from tests.support.models import connect_model


def test_deltas_then_the_whole_reply_or_a_typed_error(acme, vendor, settings):
    model, by = connect_model(acme, vendor), Principal.of_token(acme.api(acme.alice).token)
    with acme.scope():
        Agent.objects.update(model=model)
    opened = open_run("sales-assistant", by=by, reader=Reader.PATCHBAY)

    def reply_to(say, *history):
        async def collect():
            messages = [{"role": "user", "content": "Who is overdue?"}, *history]
            return [piece async for piece in stream_reply(opened.run.pk, Access.of_token(opened.token), messages)]

        vendor.script.append(say)
        return loop.run(collect())

    *deltas, end = reply_to(Say("Let me look.", [("search", {"days": 30}), ("report", "")]))
    assert [it.text for it in deltas if isinstance(it, TextDelta)] == ["Let m", "e loo", "k."]
    assert "".join(it.arguments for it in deltas if isinstance(it, ToolCallDelta) and it.index == 0) == '{"days": 30}'
    assert [(call.name, call.arguments) for call in end.tool_calls] == [("search", {"days": 30}), ("report", {})]
    assert (end.reason, end.model, end.pinned) == ("tool_calls", "Hosted", False)
    results = [{"role": "tool", "tool_call_id": call.id, "content": ""} for call in end.tool_calls]
    assert reply_to(Say("Nobody."), end.message, *results)[-1].message == {"role": "assistant", "content": "Nobody."}

    for call in [("search", '{"days": '), ("search", "[1]"), ("", {})]:
        with pytest.raises(MalformedToolCall):
            reply_to(Say(calls=[call]))
    settings.CALL_IDLE_SECONDS = 0.2
    with pytest.raises(ModelStalled):
        reply_to(Say("Half", then=HANG))
