from datetime import time

import pytest

from connectors.assistant.triggers.schedules import add_repeat
from people.models import Agent, LanguageModel
from tests.connectors.console.operators.commands import patchbay
from tests.support.ask import words_in
from tests.support.factories import AgentFactory
from tests.support.webhooks import Sender

AGENT = "/agents/sales-assistant"


@pytest.mark.parametrize("path", ["/agents/new", f"{AGENT}/copy"])
def test_a_name_in_use_is_refused(acme, globex, path):
    refused = acme.session(acme.ada).post(path, data={"name": " sales  ASSISTANT "})
    assert (refused.status_code, "There is already an agent called" in refused.text) == (400, True)
    assert globex.api(globex.gus).post("/api/agents", json={"name": "Sales assistant"}).status_code == 201


def test_copies_get_names_of_their_own_and_a_rename_cannot_take_one(acme):
    ada = acme.api(acme.ada)
    names = [ada.post(f"/api{AGENT}/copy", json={}).json()["name"] for _ in range(2)]
    assert names == ["Sales assistant (copy)", "Sales assistant (copy 2)"]
    assert ada.patch(f"/api{AGENT}", json={"name": names[0]}).json()["code"] == "name_taken"


def test_stored_namesakes_still_save_and_travel_in_a_set_up_file(acme, globex, tmp_path):
    with acme.scope():
        AgentFactory(name="Sales assistant", slug="sales-assistant-2")
    changes = {"name": "Sales assistant ", "instructions": "Be brief."}
    assert acme.api(acme.ada).patch(f"/api{AGENT}-2", json=changes).status_code == 200
    file = tmp_path / "agents.yaml"
    file.write_text("agents:\n- {slug: twin, name: Twin}\n- {slug: twin-2, name: Twin}\n")
    assert patchbay("apply", str(file), "--organisation", globex.organisation.slug)[0] == 0
    with globex.scope():
        assert Agent.objects.filter(name="Twin").count() == 2


def test_deleting_an_agent_says_and_records_that_its_triggers_go(acme):
    Sender(acme, acme.session(acme.ada))
    with acme.scope():
        LanguageModel.objects.update(base_url="https://models.example/v1")
        plan = {"name": "Leads", "question": "Any?", "rhythm": "daily", "weekday": 0, "at": time(9), "time_zone": "UTC"}
        add_repeat(acme.agent, by=acme.principal(acme.alice), **plan)
    manager = acme.session(acme.max)
    assert "with its 1 webhook and 1 repeat." in manager.get(f"{AGENT}/settings").text
    assert "with its 1 webhook and 1 repeat." in words_in(manager.post(f"{AGENT}/delete", follow_redirects=True).text)
    gone = acme.events("webhook_changed")[-1]
    assert (gone.data["change"], gone.data["name"], gone.actor) == ("deleted", "New leads", acme.max.email)
    assert acme.events("schedule_changed")[-1].data["change"] == "deleted"
