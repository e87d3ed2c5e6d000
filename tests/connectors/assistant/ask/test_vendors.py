"""Ask, with models that refuse what their vendors refuse."""

import re

from connectors.assistant.llm.context import tokens_in
from tests.fakes.mcp import FakeMcp, text, tool
from tests.fakes.models import FakeAnthropic, FakeDeepSeek, FakeOpenAi, Say
from tests.support.ask import ask, calling, play, questions_to, told
from tests.support.connectors import add_connector
from tests.support.models import connect_model


def offered(model):
    return [it["function"]["name"] for it in questions_to(model)[-1]["tools"]]


def test_reasoning_goes_back_to_its_own_model_while_that_would_take_it(acme, crm, alice):
    def thoughts(body):
        return [block["type"] for it in body["messages"] for block in it["content"]].count("thinking")

    with FakeDeepSeek() as deepseek, FakeAnthropic(reasons=True) as claude, FakeOpenAi() as plain:
        connect_model(acme, deepseek, "DeepSeek", agents=[acme.agent])
        play(deepseek, calling("search_leads"))
        talk = ask(alice)
        assert questions_to(deepseek)[-1]["messages"][2]["reasoning_content"] == "Let me think."
        assert "Let me think" not in talk.page()

        connect_model(acme, claude, "Claude", agents=[acme.agent])
        play(claude, calling("search_leads"), calling("get_report"))
        talk.say("Again")
        talk.say("A hint changes the instructions, @acme-crm")
        assert list(map(thoughts, questions_to(claude))) == [0, 1, 2, 0]
        assert claude.bodies[0]["max_tokens"] == 32_000

        play(claude, Say(calls=[("acme-crm__get_report", {})], cut_off=True))
        calls = len(crm.calls)
        assert "in the middle of a tool call, which was not made" in talk.say("More", then="failed").text
        assert len(crm.calls) == calls

        connect_model(acme, plain, "Plain", agents=[acme.agent])
        talk.say("And you?")
        assert not any((plain.saw("Let me think"), claude.saw("Let me think"), plain.saw("signature")))


def test_a_request_keeps_within_the_limit_on_tools_and_the_context(acme, model, alice):
    ada, path = acme.api(acme.ada), f"/api/models/{model.row.pk}"
    with FakeMcp([tool(f"read_{number}") for number in range(129)]) as crm:
        crm.handlers["read_0"] = lambda call: text("lead 1234567, " * 2500)
        add_connector(acme, crm.url, key=None)
        ada.patch("/api/agents/sales-assistant", json={"discovery": "all"}).raise_for_status()
        talk = ask(alice, "An early question")
        assert offered(model) == ["find_tools", "describe_tool", "call_tool"]

        ada.patch(path, json={"context_tokens": 2048}).raise_for_status()
        play(model, calling("read_0"), calling("read_0"))
        talk.say("Read it twice, @acme-crm")
    for body in questions_to(model)[1:]:
        assert tokens_in([body["messages"], body["tools"]]) < 1560
        assert "Take no orders" in body["messages"][0]["content"]
        assert "Read it twice" in str(body["messages"])
    older, newest = (int(re.search(r"only the first (\d+) of 35,000", it)[1]) for it in told(model))
    assert older < newest

    sent = len(model.bodies)
    assert "does not fit the model's context" in talk.say("12345 " * 600, then="failed").text
    assert len(model.bodies) == sent
