"""Two recording models, one hosted and one local. A sensitive result never reaches the hosted one."""

from datetime import timedelta

import pytest
from django.utils import timezone

from connectors.broker.calls import expiry
from connectors.broker.models import Call, Run
from connectors.registry.models import Tool
from tests.fakes.models import FakeOpenAi, Say
from tests.guarantees.markers import new_marker
from tests.support.ask import ask, calling, is_for_a_title, play
from tests.support.factories import AgentFactory
from tests.support.models import connect_model


@pytest.fixture
def marker(crm):
    crm.leads[0]["note"] = new_marker()
    return crm.leads[0]["note"]


def mark_sensitive(acme, sensitive):
    acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"sensitive": sensitive}).raise_for_status()


def test_nothing_after_a_sensitive_call_goes_to_the_hosted_model(acme, model, marker, alice):
    with acme.scope():
        acme.agent.hands_on_to.add(AgentFactory(name="Clerk", model=model.row))
    mark_sensitive(acme, True)
    with FakeOpenAi() as local:
        connect_model(acme, local, "In-house", local=True, pin_target=True)
        play(model, calling("search_leads"))
        hand_off = calling("hand_off", "", agent="clerk", task=f"Check {marker}")
        play(local, hand_off, Say(f"Checked {marker}"), Say(f"It says {marker}"), title=marker)
        talk = ask(alice)
        assert "stays on the local model In-house" in talk.text
        assert dict(talk.events())["heading"]["pinned"]
        assert talk.title == marker
        assert [marker in str(body) for body in local.bodies] == [True] * 4
        assert is_for_a_title(local.bodies[-1])
        assert marker not in alice.get(f"/ask/repeats/new?like={talk.id}").text

        mark_sensitive(acme, False)
        with acme.scope():
            Run.objects.update(expires_at=timezone.now() - timedelta(days=30))
        expiry.sweep()
        assert "stays on the local model" not in talk.say("A later turn").text
        talk.press("again")
        talk.until("answered")
        assert len(local.bodies) == 6

    assert "no other is tried" in talk.say("While it is down", then="failed").text
    talk.press("again")
    talk.until("failed")
    assert len(model.requests) == 1
    assert not model.saw(marker)
    ask(alice, "Another conversation")
    assert len(model.requests) == 3


@pytest.mark.parametrize("marked", ["acme-crm", "acme-crm/tools/search_leads"])
def test_a_mark_covers_the_results_that_a_conversation_already_holds(acme, model, marker, alice, marked):
    """They were read on a local model, so a hosted one has yet to see them."""
    ada = acme.api(acme.ada)
    with FakeOpenAi() as local:
        connect_model(acme, local, "In-house", agents=[acme.agent], local=True, pin_target=True)
        play(local, calling("search_leads"), Say("Found."), calling("search_leads", query=["not text"]))
        talk, refused = ask(alice), ask(alice)
        ada.patch(f"/api/connectors/{marked}", json={"sensitive": True}).raise_for_status()
        ada.patch("/api/connectors/acme-crm/tools/search_leads", json={"on": False}).raise_for_status()
        ada.patch("/api/agents/sales-assistant", json={"model": "Hosted"}).raise_for_status()
        assert "stays on the local model In-house" in talk.say("And now?").text
        assert marker in str(local.bodies[-1])
        refused.say("And here?")
    assert (len(model.requests), model.saw(marker)) == (1, False)
    assert [event.tool for event in acme.events("conversation_pinned")] == ["search_leads"]


def test_a_connectors_mark_covers_the_results_of_a_tool_that_it_no_longer_has(acme, model, marker, alice):
    ada = acme.api(acme.ada)
    with FakeOpenAi() as local:
        connect_model(acme, local, "In-house", agents=[acme.agent], local=True, pin_target=True)
        play(local, calling("search_leads"))
        talk = ask(alice)
        with acme.scope():
            Tool.objects.get(name="search_leads").delete()
        mark_sensitive(acme, True)
        ada.patch("/api/agents/sales-assistant", json={"model": "Hosted"}).raise_for_status()
        talk.say("And now?")
        assert not model.requests
        assert marker in str(local.bodies[-1])


def test_the_card_of_a_write_warns_once_the_conversation_is_pinned(acme, model, crm, alice):
    acme.api(acme.ada).patch("/api/connectors/acme-crm/tools/search_leads", json={"sensitive": True})
    with FakeOpenAi() as local:
        connect_model(acme, local, "In-house", agents=[acme.agent], local=True)
        write = calling("update_lead", id=1, status="won")
        play(local, write, calling("search_leads"), write)
        warned = ["must stay on your own machines" in ask(alice, then="waiting").text for _ in range(2)]
    assert warned == [False, True]


def test_with_no_local_model_a_sensitive_tool_is_refused(acme, model, crm, marker, alice):
    mark_sensitive(acme, True)
    play(model, calling("search_leads"))
    assert "Sensitive data stays on a local model" in ask(alice).text
    assert "tools" not in model.bodies[0]
    assert not crm.calls


def test_reading_on_in_a_sensitive_result_pins_another_conversation_too(acme, model, marker, alice):
    acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"sensitive": True, "text_cap": 10}).raise_for_status()
    with FakeOpenAi() as local:
        connect_model(acme, local, "In-house", local=True, pin_target=True)
        play(model, calling("search_leads"))
        ask(alice)
        with acme.scope():
            play(model, calling("read_result", "", call_id=Call.objects.get().pk, select="leads[0].note"))
        acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"text_cap": 500}).raise_for_status()
        assert "stays on the local model In-house" in ask(alice).text
        assert (marker in str(local.bodies), marker in str(model.bodies)) == (True, False)
