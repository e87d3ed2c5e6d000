"""The model endpoint, with the vendors' own SDKs on both sides."""

import anthropic
import openai
import pytest

from connectors.demo.fakes import model
from tests.fakes.models import DROP, HANG, FakeAnthropic, FakeOpenAi, Say, Status
from tests.fakes.server import Server, wait_until
from tests.support.agents import open_run
from tests.support.models import CHAT, answer, chat, connect_model, failure

HELLO = [{"role": "user", "content": "Wer ist überfällig?"}]
SEARCH = {"name": "search", "description": "Finds leads.", "parameters": {"type": "object", "properties": {}}}
CALLS = Say("Looking… 🔍", [("search", {"owner": "Zoë", "days": 30}), ("search", {})])


def official(url, key):
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0, _strict_response_validation=True)


def both_ways(client, **request):
    whole = client.chat.completions.create(**request)
    with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
        return whole, stream.get_final_completion()


def assert_says_calls(completion):
    [choice] = completion.choices
    calls = [(call.id, call.function.name, call.function.arguments) for call in choice.message.tool_calls]
    assert (choice.message.content, choice.finish_reason) == (CALLS.text, "tool_calls")
    assert [(id, name, it.replace("ë", r"\u00eb")) for id, name, it in calls] == CALLS.tool_calls
    assert completion.usage.total_tokens == 18


def test_both_official_sdks_accept_the_fakes():
    with FakeOpenAi(key="k") as fake, official(fake.url, "k") as client:
        fake.answer = lambda body: CALLS
        for completion in both_ways(client, model="m", messages=HELLO):
            assert_says_calls(completion)
    with FakeAnthropic(key="k") as fake:
        fake.answer = lambda body: CALLS
        with anthropic.Anthropic(base_url=fake.url, api_key="k", _strict_response_validation=True) as client:
            request = {"model": "m", "max_tokens": 9, "messages": HELLO}
            with client.messages.stream(**request) as stream:
                messages = [stream.get_final_message(), client.messages.create(**request)]
        for said, *used in (message.content for message in messages):
            assert (said.text, [(block.name, block.input) for block in used]) == (CALLS.text, CALLS.calls)


def test_the_official_client_accepts_the_demos_stand_in():
    server = Server(model.StandIn(None, pause=0))
    tools = [{"type": "function", "function": {**SEARCH, "name": "crm__search_leads"}}]
    try:
        with official(server.url + model.PATH, "none") as client:
            for completion in both_ways(client, model="m", messages=HELLO):
                assert completion.choices[0].message.content.endswith(model.SIGNATURE)
            overdue = [{"role": "user", "content": "Which leads are overdue?"}]
            for completion in both_ways(client, model="m", messages=overdue, tools=tools):
                [call] = completion.choices[0].message.tool_calls
                assert (call.function.name, call.function.arguments) == ("crm__search_leads", '{"query": "overdue"}')
    finally:
        server.stop()


def test_the_official_client_calls_tools_whole_and_streamed(acme, vendor, run):
    vendor.script += [CALLS, CALLS]
    tools = [{"type": "function", "function": SEARCH}]
    with official(f"{acme.url}/v1", run.token) as client:
        whole, streamed = both_ways(client, model="any-other", messages=HELLO, tools=tools)
        message = whole.choices[0].message
        results = [{"role": "tool", "tool_call_id": call.id, "content": "One lead"} for call in message.tool_calls]
        last = client.chat.completions.create(model="", messages=[*HELLO, message, *results], tools=tools)
    assert_says_calls(whole)
    assert_says_calls(streamed)
    assert (last.choices[0].message.content, last.model) == ("Hello there.", "hosted-1")
    assert vendor.saw("One lead")
    assert {body["model"] for body in vendor.bodies} == {"hosted-1"}
    assert not vendor.saw(run.token)
    assert len({request.client for request in vendor.requests}) < 3, "Connections are used again."
    events = acme.events("model_called")
    assert [(it.outcome, it.person, it.run) for it in events] == [("ok", acme.alice.email, run.id)] * 3
    facts = {"model": "Hosted", "local": False, "pinned": False, "input_tokens": 11, "output_tokens": 7}
    assert all(event.data == {**facts, "duration_ms": event.data["duration_ms"]} for event in events)


def test_a_failing_model_gives_errors_that_the_official_client_knows(acme, vendor, run, settings):
    too_long = Status(400, {"error": {"message": "Too long.", "code": "context_length_exceeded"}})
    with official(f"{acme.url}/v1", run.token) as client:
        for reply, kind, code, words in [
            (too_long, openai.BadRequestError, "context_length_exceeded", "Too long."),
            (Status(429, "Slow down", {"retry-after": "7"}), openai.RateLimitError, "model_busy", "Slow down"),
            (Status(401), openai.InternalServerError, "model_key_refused", "enter a new key"),
            (Status(500, "<html>"), openai.InternalServerError, "model_error", "HTTP 500"),
            (Status(200, "<html>"), openai.InternalServerError, "model_error", "not a chat completion"),
            (Status(307, "", {"location": "http://127.0.0.1:9/"}), openai.APIStatusError, "model_error", "moved"),
            (DROP, openai.InternalServerError, "model_unreachable", "closed the connection"),
            (HANG, openai.InternalServerError, "model_timeout", "0.4 seconds"),
            (Say("Half", then=HANG), openai.APIError, "model_timeout", "0.4 seconds"),
            (Say("Half", then=DROP), openai.APIError, "model_unreachable", "closed the connection"),
            (Say("Half", then="Broken"), openai.APIError, "model_error", "Broken"),
        ]:
            vendor.script, sent = [reply], len(vendor.requests)
            settings.CALL_IDLE_SECONDS = 0.4 if code == "model_timeout" else 30
            with pytest.raises(kind, match=words) as raised:
                list(client.chat.completions.create(model="", messages=HELLO, stream=True))
            assert (raised.value.code, len(vendor.requests)) == (code, sent + 1)
            if code == "model_busy":
                assert raised.value.response.headers["retry-after"] == "7"
    assert "ok" not in {event.outcome for event in acme.events("model_called")}


def test_text_arrives_as_it_is_made_and_hanging_up_stops_the_model(acme, vendor, run):
    vendor.script.append(Say("First", then=HANG))
    with acme.client(run.token).stream("POST", CHAT, json={"messages": HELLO, "stream": True}) as reply:
        assert any("First" in line for line in reply.iter_lines())
    wait_until(lambda: vendor.requests[0].abandoned)
    assert [event.outcome for event in wait_until(lambda: acme.events("model_called"))] == ["cancelled"]


def test_only_a_sound_request_of_an_open_routed_run_is_sent(acme, globex):
    with FakeOpenAi() as fake:
        connect_model(acme, fake, agents=[acme.agent])
        alice, ada = acme.api(acme.alice), acme.api(acme.ada)
        run = open_run(alice)
        for client in (alice, acme.client(), acme.client("pbr_unknown"), acme.session(acme.alice)):
            assert failure(client.post(CHAT, json={"messages": HELLO})) == (401, "invalid_token")
        assert failure(chat(open_run(globex.api(globex.gus), "assistant"))) == (403, "not_routed")
        own = acme.client(run.token)
        assert failure(own.get("/v1/models")) == (404, "not_found")
        assert failure(own.post(CHAT, content=b"{")) == (400, "invalid_json")
        assert failure(own.post(CHAT, json={}, headers={"Origin": "https://other.example"})) == (403, "bad_origin")
        for name, value in [("messages", []), ("messages", [1]), ("stream", "yes"), ("stream_options", 1), ("n", 1.5)]:
            reply = chat(run, **{name: value})
            assert (reply.status_code, reply.json()["error"]["param"]) == (400, name)
        assert fake.requests == []

        steering = {"models": ["other"], "api_base": "http://127.0.0.1:9", "tools": [], "tool_choice": "auto"}
        assert answer(chat(run, temperature=0, **steering)) == "Hello there."
        assert fake.bodies[0].keys() == {"model", "messages", "temperature"}

        ada.patch("/api/agents/sales-assistant", json={"routed": False}).raise_for_status()
        assert failure(chat(run)) == (403, "not_routed")
        alice.delete(run.path).raise_for_status()
        assert failure(chat(run)) == (403, "run_ended")
        assert len(fake.requests) == 1
    assert [event.data.get("code") for event in acme.events("model_called")] == [None, "not_routed", "run_ended"]


def test_a_long_conversation_and_a_very_large_number_arrive_whole(vendor, run):
    said, schema = "né 🔍 " * 10_000, {"type": "object", "properties": {"id": {"const": 2**70}}}
    tools = [{"type": "function", "function": {**SEARCH, "parameters": schema}}]
    for more in ({}, {"tools": tools}):
        answer(chat(run, said, **more))
        assert said.strip() in str(vendor.bodies[-1]["messages"])
    assert str(2**70) in str(vendor.bodies[-1]["tools"])
