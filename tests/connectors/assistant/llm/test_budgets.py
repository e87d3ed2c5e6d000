"""An agent's daily budgets of model tokens."""

import asyncio
from datetime import timedelta

import openai
import pytest
from django.utils import timezone

from connectors.assistant.llm.budgets import Meter
from connectors.assistant.tasks import answer_deliveries
from connectors.broker.models import Counter
from connectors.broker.store.counts import tokens_name
from people.models import Alert, Notice, Revision
from tests.fakes.models import HANG, FakeOpenAi, Say, Status
from tests.fakes.server import wait_until
from tests.support.agents import open_run
from tests.support.ask import ask, words_in
from tests.support.models import CHAT, chat, connect_model, failure
from tests.support.usage import count
from tests.support.webhooks import Sender

SPENT = (403, "budget_spent")
HELLO = [{"role": "user", "content": "Hello"}]


class RefusesUsage(FakeOpenAi):
    """As Mistral does."""

    def _objection(self, request):
        fault = {"type": "extra_forbidden", "loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}
        return Status(422, {"message": {"detail": [fault]}}) if "stream_options" in request.body else None


def allow(acme, **budgets):
    acme.api(acme.max).patch("/api/agents/sales-assistant", json=budgets).raise_for_status()


@pytest.mark.parametrize("stream", [False, True])
def test_a_spent_budget_stops_the_next_request_and_alerts_once(acme, vendor, run, stream):
    assert chat(run, stream=stream).status_code == 200
    allow(acme, daily_tokens=36)
    revision = Revision.objects.get(pk=acme.organisation.pk).value
    last = chat(run, stream=stream)
    assert last.status_code == 200
    assert not stream or "prompt_tokens" not in last.text
    client = openai.OpenAI(base_url=f"{acme.url}/v1", api_key=run.token, max_retries=5)
    with client, pytest.raises(openai.PermissionDeniedError, match="budget of 36 model tokens"):
        client.chat.completions.create(model="", messages=HELLO, stream=stream)
    assert failure(chat(run)) == SPENT
    assert len(vendor.requests) == 2
    assert [it.outcome for it in acme.events("model_called")] == ["ok", "ok", "refused", "refused"]
    assert Revision.objects.get(pk=acme.organisation.pk).value == revision
    with acme.scope():
        assert list(Alert.objects.values_list("kind", "count")) == [("budget_spent", 1)]
        assert {it.person for it in Notice.objects.filter(kind="budget_spent")} == {acme.ada, acme.max}
    assert "Used today: 36." in acme.session(acme.max).get("/agents/sales-assistant/settings").text
    allow(acme, daily_tokens=37)
    assert [chat(run).status_code for _ in range(2)] == [200, 403]
    with acme.scope():
        assert Alert.objects.count() == 2, "A raised budget that is spent again is news."
    allow(acme, daily_tokens=None)
    assert chat(run).status_code == 200


@pytest.mark.parametrize(
    ("first", "last", "output", "estimated"),
    [
        ({"completion_tokens": 1}, None, range(100, 110), True),
        ({"completion_tokens": 1}, {"completion_tokens": 90}, [90], False),
        (None, {"completion_tokens": 90, "total_tokens": 300}, [290], False),
        (None, {"completion_tokens": 0, "total_tokens": 100}, [90], False),
        (None, {"completion_tokens": 0}, range(100, 110), True),
    ],
)
def test_what_is_written_after_the_servers_last_count_is_estimated(first, last, output, estimated):
    meter = Meter({"messages": HELLO})
    for text, usage in (("", first), ("word " * 100, None), ("", last)):
        meter.watch({"choices": [{"delta": {"content": text}}], "usage": usage and {"prompt_tokens": 10, **usage}})
    used = asyncio.run(meter.used())
    assert (used.input_tokens, used.output_tokens in output, used.estimated) == (10, True, estimated)


def test_each_person_has_their_own_budget_on_ask_too_and_yesterday_does_not_count(acme):
    yesterday = timezone.now() - timedelta(days=1)
    with acme.scope():
        Counter.objects.create(name=tokens_name(acme.agent.pk, acme.alice.pk, yesterday), calls=99, last_at=yesterday)
    with FakeOpenAi() as model:
        connect_model(acme, model, agents=[acme.agent])
        allow(acme, daily_tokens_per_person=18)
        talk = ask(acme.session(acme.alice))
        assert "budget of 18 model tokens for Alice" in talk.say("More", then="failed").text
        assert len(model.requests) == 1, "Not even a title is asked for."
        assert failure(chat(open_run(acme.api(acme.alice)))) == SPENT
        assert chat(open_run(acme.api(acme.ben))).status_code == 200
    count(acme)
    assert "Sales assistant 36 22 14 0" in words_in(acme.session(acme.ada).get("/usage").text.replace("</td>", " "))


def test_a_webhooks_deliveries_wait_while_the_budget_is_spent(acme, vendor, run):
    allow(acme, daily_tokens=1)
    assert chat(run).status_code == 200
    ada = acme.session(acme.ada)
    sender = Sender(acme, ada, run_here=True)
    sender.send("A lead").raise_for_status()

    def state_after_a_sweep():
        answer_deliveries(acme.organisation.pk, acme.agent.pk)
        return ada.get(f"{sender.path}/deliveries").json()["results"][0]["state"]

    assert state_after_a_sweep() == "waiting"
    assert "has spent today" in ada.get("/inbox").text
    allow(acme, daily_tokens=1000)
    assert state_after_a_sweep() == "done"


def test_a_server_that_reports_nothing_is_asked_once_and_then_estimated(acme):
    with RefusesUsage("word " * 100) as model:
        connect_model(acme, model, agents=[acme.agent])
        allow(acme, daily_tokens=200)
        run = open_run(acme.api(acme.alice))
        assert [chat(run, stream=True).status_code for _ in range(3)] == [200, 200, 403]
    assert ["stream_options" in body for body in model.bodies] == [True, False, False]
    told = acme.events("model_called")[0].data
    assert told["tokens_estimated"]
    assert 100 <= told["output_tokens"] <= 110
    count(acme)
    assert "Tokens are estimated" in acme.session(acme.ada).get("/usage").text


def test_an_abandoned_stream_counts_and_a_rejected_request_does_not(acme, vendor, run):
    allow(acme, daily_tokens=1)
    vendor.script += [Status(400, "No."), Say("word " * 50, then=HANG)]
    assert chat(run).status_code == 400
    request = {"json": {"messages": HELLO, "stream": True}, "headers": {"Authorization": f"Bearer {run.token}"}}
    with run.client.stream("POST", CHAT, **request) as reply:
        assert any("word" in line for line in reply.iter_lines())
    wait_until(lambda: acme.events("model_called", outcome="cancelled"))
    assert failure(chat(run)) == SPENT
