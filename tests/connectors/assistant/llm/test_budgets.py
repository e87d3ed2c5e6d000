"""An agent's daily budgets of model tokens."""

from datetime import timedelta

import openai
import pytest
from django.utils import timezone

from connectors.broker.models import Counter
from connectors.broker.store.counts import tokens_name
from people.models import Alert, Notice, Revision
from tests.fakes.models import HANG, FakeOpenAi, Say, Status
from tests.fakes.server import wait_until
from tests.support.agents import open_run
from tests.support.ask import ask, words_in
from tests.support.models import CHAT, chat, connect_model, failure
from tests.support.usage import count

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
    allow(acme, daily_tokens=None)
    assert chat(run).status_code == 200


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
