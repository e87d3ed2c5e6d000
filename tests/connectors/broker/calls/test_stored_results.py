"""A stored result goes only to someone who could still reach its tool."""

from datetime import timedelta

import pytest
from django.utils import timezone

from connectors.broker.models import Conversation
from connectors.registry.models import Connector, Tool
from connectors.toolsets.models import Gift, Toolset
from people.models import Delegation
from tests.fakes.mcp import text
from tests.support.agents import decide, open_run, waiting
from tests.support.connectors import add_connector
from tests.support.door import about, door_for

SECRET = "Quarterly figures"

REVOKED = {
    "tool_not_given": lambda: Gift.objects.all().delete(),
    "toolset_not_for_person": lambda: Toolset.objects.update(limited=True, roles=["auditor"]),
    "delegation_expired": lambda: Delegation.objects.update(expires_at=timezone.now() - timedelta(days=1)),
    "risk_too_high": lambda: Delegation.objects.update(risk_limit="low"),
    "not_acting_for_asker": lambda: Delegation.objects.all().delete(),
}


@pytest.fixture
def written(acme, run, fake):
    """A write that was approved and carried out, under the key `a`."""
    fake.handlers["update"] = lambda call: text(SECRET)
    call = waiting(run.call("update", key="a"))
    decide(acme.session(acme.alice), call)
    return call


def every_way(run, other_run, call):
    [listed] = run.client.get(f"{run.path}/calls").json()["results"]
    repeats = [it.call("update", key="a") for it in (run, other_run)]
    return [it.status_code for it in repeats], [run.read(call), listed, *(it.json() for it in repeats)]


@pytest.mark.parametrize("code", REVOKED)
def test_a_result_is_held_back_once_reach_is_gone_but_its_status_is_not(acme, run, fake, written, code):
    other_run, door = open_run(run.client), door_for(acme, acme.alice)
    decide(acme.session(acme.alice), about(door.call("acme-crm__update")))
    with acme.scope():
        REVOKED[code]()
    statuses, bodies = every_way(run, other_run, written)
    assert statuses == [403, 403]
    assert {(it["id"], it["status"], it["code"], it["result"]) for it in bodies} == {(written["id"], "ok", code, None)}
    assert not bodies[-1]["review_mode"]
    assert [event.data["code"] for event in acme.events("connector_call_refused")] == [code, code]
    assert SECRET not in door.post("tools/call", {"name": "acme-crm__update"}).text
    assert len(fake.calls) == 2


def test_a_stricter_label_holds_a_result_back(acme, run, written):
    with acme.scope():
        Toolset.objects.update(label="personal")
        acme.agent.model = None
        acme.agent.save()
        Connector.objects.update(acting_for=True)
    assert (run.read(written)["code"], run.read(written)["result"]) == ("model_not_cleared", None)


def test_a_new_connector_of_the_same_name_does_not_bring_a_result_back(acme, run, fake, written):
    with acme.scope():
        Connector.objects.all().delete()
    assert add_connector(acme, fake.url).slug == "acme-crm"
    assert (run.read(written)["code"], run.read(written)["result"]) == ("tool_not_given", None)


def test_limits_and_pauses_hold_nothing_back(acme, run, written):
    other_run = open_run(run.client)
    with acme.scope():
        Connector.objects.update(state="paused", hourly_limit=1)
        Delegation.objects.update(daily_budget=1)
    statuses, bodies = every_way(run, other_run, written)
    assert (statuses, [it["result"] for it in bodies]) == ([200, 200], [text(SECRET)] * 4)


@pytest.mark.parametrize("why", ["pinned", "sensitive tool"])
def test_no_token_lists_arguments_that_may_be_sensitive(acme, run, why):
    waiting(run.call("update", {"note": SECRET}))
    token = acme.api(acme.alice, scopes=["manage"])
    assert SECRET in token.get("/api/approvals").text
    with acme.scope():
        Conversation.objects.update(pinned=True) if why == "pinned" else Tool.objects.update(sensitive=True)
    for client in (token, run.client):
        assert [card["arguments"] for card in client.get("/api/approvals").json()["results"]] == [None]
    assert SECRET in acme.session(acme.alice).get("/api/approvals").text
