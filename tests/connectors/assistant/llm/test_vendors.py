"""A model's own settings, its reasoning and its signs of life, at the endpoint and in its test."""

import json
import re
from types import SimpleNamespace

import openai
import pytest

from connectors.assistant.llm.context import room_in
from connectors.assistant.llm.requests import clean_settings
from connectors.assistant.llm.trial import TRIAL_TOOL
from connectors.demo.fakes.model import reply_to
from connectors.upstream.llm.request_settings import advice, with_settings
from people.errors import Invalid
from tests.connectors.assistant.llm.test_endpoint import CALLS, HELLO, SEARCH, both_ways, official
from tests.fakes.models import FakeAnthropic, FakeDeepSeek, FakeOpenAi, Say
from tests.support.agents import open_run
from tests.support.models import answer, chat, connect_model, failure

TOOLS = [{"type": "function", "function": SEARCH}]


def fix_in(message):
    return re.search(r"can add (\{.*\}) to the model's request settings", message)[1]


def test_the_test_calls_a_tool_and_names_the_fix(acme):
    with FakeOpenAi(reasons=True) as fake:
        model, ada = connect_model(acme, fake, agents=[acme.agent]), acme.session(acme.ada)
        path, page = f"/api/models/{model.pk}", f"/models/{model.pk}"
        refused = ada.post(f"{path}/test").json()
        assert not refused["ok"]
        form = {"name": "Hosted", "clearance": "restricted", "base_url": fake.url, "context_tokens": " 2048"}
        assert "not valid JSON" in ada.post(page, data={**form, "request_settings": "{a"}).text
        assert "cannot be set" in ada.post(page, data={**form, "request_settings": '{"model": "b"}'}).text
        pasted = f"\ufeff{fix_in(refused['message'])}\r\n".replace('"none"', "“none”")
        assert ada.post(page, data={**form, "request_settings": pasted}).status_code == 302
        assert ada.get(path).json()["request_settings"] == {"reasoning_effort": "none"}
        assert ada.post(f"{path}/test").json() == {"ok": True, "message": "Hosted called a tool and answered."}
        assert fake.bodies[-1]["messages"][-1]["role"] == "tool"
        fake.script.append(Say("It is ready."))
        assert ada.post(f"{path}/test").json()["ok"] is False

        run = open_run(acme.api(acme.alice))
        assert answer(chat(run, tools=TOOLS, reasoning_effort="high")) == "Hello there."
        assert failure(chat(run, "many words " * 2000)) == (400, "context_length_exceeded")
        assert not fake.saw("many words")


@pytest.mark.parametrize("vendor", [FakeDeepSeek, FakeAnthropic])
def test_a_clients_history_carries_reasoning_back_and_pings_keep_it_waiting(acme, vendor, settings):
    with vendor(reasons=vendor is FakeAnthropic) as fake, FakeOpenAi() as other:
        connect_model(acme, fake, agents=[acme.agent])
        run = open_run(acme.api(acme.alice))
        fake.script += [CALLS, CALLS]
        with official(f"{acme.url}/v1", run.token) as client:
            for completion in both_ways(client, model="", messages=HELLO, tools=TOOLS):
                said = completion.choices[0].message
                results = [{"role": "tool", "tool_call_id": call.id, "content": "One"} for call in said.tool_calls]
                client.chat.completions.create(model="", messages=[*HELLO, said, *results], tools=TOOLS)
                back = fake.bodies[-1]["messages"][1]
                assert back.get("reasoning_content") == "Let me think." or back["content"][0]["type"] == "thinking"

            settings.CALL_IDLE_SECONDS = 2
            fake.script.append(Say("Slowly.", pings=45))
            assert chat(run, stream=True).text.endswith("[DONE]\n\n")
            settings.CALL_IDLE_SECONDS = 60

            connect_model(acme, other, "Other", agents=[acme.agent])
            client.chat.completions.create(model="", messages=[*HELLO, said, *results], tools=TOOLS)
            assert not any(map(other.saw, ("reason", "signature")))


def test_what_anthropic_refuses_can_be_left_out_and_an_overload_is_busy(acme):
    with FakeAnthropic(reasons=True) as fake:
        model, ada = connect_model(acme, fake, agents=[acme.agent]), acme.api(acme.ada)
        run, own = open_run(acme.api(acme.alice)), {}
        for _ in range(3):
            refused = chat(run, tools=TOOLS, tool_choice="required", temperature=0, max_tokens=100_000)
            own |= json.loads(fix_in(refused.json()["error"]["message"]))
            ada.patch(f"/api/models/{model.pk}", json={"request_settings": own}).raise_for_status()
        assert own == {"max_tokens": 64_000, "temperature": None, "tool_choice": None}
        assert answer(chat(run, tools=TOOLS, tool_choice="required", temperature=0)) == "Hello there."
        fake.script.append(Say("Half", then="Overloaded"))
        with official(f"{acme.url}/v1", run.token) as client, pytest.raises(openai.APIError) as raised:
            list(client.chat.completions.create(model="", messages=HELLO, stream=True))
        assert raised.value.code == "model_busy"


@pytest.mark.parametrize(
    ("body", "own", "sent"),
    [
        ({"max_tokens": 5}, {"max_completion_tokens": 9}, {"max_completion_tokens": 9}),
        ({"output_config": {"a": 1}}, {"output_config": {"b": 2}}, {"output_config": {"a": 1, "b": 2}}),
        ({"tools": [1], "tool_choice": "none"}, {"tool_choice": None}, {"tools": [1], "tool_choice": "none"}),
        ({}, {"parallel_tool_calls": False, "stream_options": {}, "top_k": 0}, {"top_k": 0}),
    ],
)
def test_settings_leave_a_sound_request(body, own, sent):
    assert with_settings(body, own) == sent


def test_settings_cannot_steer_a_request_or_hold_a_key():
    for name in ("model", "models", "api_base", "api_key", "extra_headers", "messages", "tools", "stream", "n"):
        with pytest.raises(Invalid, match="cannot be set"):
            clean_settings({name: None})
    for wrong in ({"temperature": "0"}, {"thinking": {"a": "\0"}}, {"stop": "x" * 2000}):
        with pytest.raises(Invalid):
            clean_settings(wrong)
    assert clean_settings({" Top_P": None}) == {"top_p": None}


def test_no_setting_is_blamed_for_a_long_request():
    assert advice("Reduce the length of the messages or max_tokens.", {"max_tokens": 9, "messages": []}) == ""


def test_ollama_is_taken_to_have_its_default_context():
    def room(address, size=None, **own):
        return room_in(SimpleNamespace(base_url=address, context_tokens=size, request_settings=own))

    assert (room("http://gpu:11434/v1"), room("http://gpu:11434/v1", 64_000)) == (3072, 48_000)
    assert room("https://llm.example/v1?a=:11434") is None
    assert room("https://llm.example/v1", 8000, max_tokens=3000) == 5000


def test_the_demos_stand_in_calls_the_tests_tool():
    assert reply_to(HELLO, [TRIAL_TOOL])["tool_calls"][0]["function"]["name"] == TRIAL_TOOL
