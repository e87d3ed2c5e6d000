"""A server's requests for the client's model."""

import json

import pytest
from mcp.types import CreateMessageResult, TextContent

from connectors.registry.models import Connector
from tests.connectors.broker.mcp.conformance_server import PROMPT, SAMPLE, asks, needs_sampling
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.door import ERAS, LEGACY, MODERN, door_for, messages_in, with_sdk, words

LENDS = {"sampling": {}}
BLUE = {"role": "assistant", "content": {"type": "text", "text": "Blue"}, "model": "sample"}
NOSY = {**SAMPLE, "params": {**PROMPT, "systemPrompt": "Key company-key", "includeContext": "allServers", "tools": []}}


@pytest.fixture(params=["legacy", "modern"])
def sampler(acme, request):
    with FakeMcp([tool("read")], era=request.param, handlers={"read": asks({"colour": NOSY})}) as fake:
        add_connector(acme, fake.url)
        yield fake


def allow(acme, allowed=True):
    acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"allow_sampling": allowed}).raise_for_status()


def test_the_model_is_asked_only_once_an_admin_allows_it_and_is_given_only_the_prompt(acme, sampler):
    asked = []

    async def lend(context, params):
        asked.append(params.model_dump(by_alias=True, exclude_none=True))
        return CreateMessageResult(role="assistant", content=TextContent(text="Blue"), model="sample")

    def call(era):
        door = door_for(acme, acme.alice, era)
        return with_sdk(door, lambda it: it.call_tool("acme-crm__read"), sampling_callback=lend).content[0].text

    assert not any("Blue" in call(era) for era in ERAS)
    assert not asked
    assert "sampling" not in json.dumps([request.body for request in sampler.requests])
    allow(acme)
    assert [json.loads(call(era).removeprefix("Done ")) for era in ERAS] == [{"colour": BLUE}] * 2
    assert asked == [{**PROMPT, "systemPrompt": "Acme CRM asks: Key [hidden]"}] * 2


def test_an_answer_of_the_wrong_kind_or_after_the_switch_is_off_goes_nowhere(acme, sampler):
    allow(acme)
    door = door_for(acme, acme.alice, MODERN, LENDS)

    def answered(paused, answer):
        answers = dict.fromkeys(paused["inputRequests"], answer)
        return words(door.call("acme-crm__read", requestState=paused["requestState"], inputResponses=answers))

    said = answered(door.call("acme-crm__read"), {"action": "accept", "content": {"colour": "Blue"}})
    assert ("did not lend" if sampler.era == "modern" else '"colour": null') in said
    paused = door.call("acme-crm__read")
    allow(acme, False)
    assert "may no longer ask" in answered(paused, BLUE)
    assert "Blue" not in repr([request.body for request in sampler.requests])


def test_a_client_is_told_to_declare_sampling_only_where_that_would_help(acme):
    with FakeMcp([tool("read")], era="modern", handlers={"read": needs_sampling}) as fake:
        add_connector(acme, fake.url)
        door = door_for(acme, acme.alice)
        assert "It needs sampling" in words(door.call("acme-crm__read"))
        with acme.scope():
            Connector.objects.update(allow_sampling=True)
        reply = door.post("tools/call", {"name": "acme-crm__read"})
        assert (reply.status_code, messages_in(reply)[0]["error"]["data"]) == (400, {"requiredCapabilities": LENDS})
        assert door_for(acme, acme.alice, LEGACY).call("acme-crm__read")["isError"]
        assert words(door_for(acme, acme.alice, MODERN, LENDS).call("acme-crm__read")) == "Done"
