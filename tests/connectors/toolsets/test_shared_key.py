import pytest

from people.models import Delegation
from tests.support.connectors import add_connector
from tests.support.factories import AgentFactory
from tests.support.managing import CRM, managers_draft, ok, refusal

WARNING = (409, "shared_key_warning")
LEADS = {"name": "Leads", "tools": ["find"], "agents": ["sales-assistant"]}


def make(client, **fields):
    return f"/api/toolsets/{ok(client.post(f'{CRM}/toolsets', json={**LEADS, **fields}))['id']}"


def asks_then_saves(client, path, change):
    before = ok(client.get(path))
    assert refusal(client.patch(path, json=change)) == WARNING
    assert ok(client.get(path)) == before
    ok(client.patch(path, json={**change, "understood": True}))


def test_giving_waits_for_an_admin_to_understand(acme, admin, server):
    add_connector(acme, server.url, agents=[])
    acme.token_client("agent", agent=acme.agent)
    reply = admin.post(f"{CRM}/toolsets", json=LEADS)
    assert refusal(reply) == WARNING
    assert all(words in reply.json()["message"] for words in ("Sales assistant", "Leads", "triggers"))
    make(admin, understood=True)
    assert [event.agent for event in acme.events("shared_key_acknowledged")] == ["sales-assistant"]


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ({"tools": ["find"]}, {"tools": ["find", "save"]}),
        ({"teams": ["Sales"]}, {"teams": []}),
        ({"roles": ["Buyer"]}, {"roles": ["Buyer", "Seller"]}),
        ({"label": "internal"}, {"label": "personal"}),
        ({"agents": []}, {"agents": ["sales-assistant"]}),
    ],
)
def test_a_toolset_narrows_freely_and_asks_again_to_widen(acme, admin, server, narrow, wide):
    add_connector(acme, server.url, agents=[])
    toolset = make(admin, **wide, understood=True)
    ok(admin.patch(toolset, json=narrow))
    asks_then_saves(admin, toolset, wide)


@pytest.mark.parametrize(
    ("settings", "path", "narrow", "wide"),
    [
        ({}, CRM, {"acting_for": True}, {"acting_for": False}),
        ({}, CRM, {"key_mode": "each_person"}, {"key_mode": "company", "company_key": "company-key"}),
        ({}, CRM, {"key_format": "none"}, {"key_format": "bearer"}),
        ({"key_mode": "both"}, f"{CRM}/tools/find", {"needs_own_key": True}, {"needs_own_key": False}),
    ],
)
def test_a_connector_narrows_freely_and_asks_again_to_widen(acme, admin, server, settings, path, narrow, wide):
    add_connector(acme, server.url, label="personal", **settings)
    ok(admin.patch(path, json=narrow))
    asks_then_saves(admin, path, wide)


def test_an_agent_for_admins_alone_asks_at_its_first_wider_delegation(acme, admin, server):
    with acme.scope():
        Delegation.objects.update(person=acme.ada)
    add_connector(acme, server.url, agents=[])
    make(admin)
    delegation = {"agent": "sales-assistant", "team": "Sales"}
    assert refusal(admin.post("/api/delegations", json=delegation)) == WARNING
    ok(admin.post("/api/delegations", json={**delegation, "understood": True}))


def test_a_manager_never_answers_the_warning(acme, admin, server):
    manager = managers_draft(acme, server)
    toolset = make(manager, understood=True)
    assert acme.events("shared_key_acknowledged") == []
    assert refusal(admin.post(f"{CRM}/live")) == WARNING
    ok(admin.post(f"{CRM}/live", json={"understood": True}))
    assert refusal(manager.patch(toolset, json={"tools": ["find", "save"], "understood": True})) == WARNING


def test_a_manager_gives_their_own_toolsets_and_takes_any(acme, admin, server):
    manager = managers_draft(acme, server, acting_for=True)
    with acme.scope():
        AgentFactory(name="Helper", team=acme.support)
    own, admins = make(manager), make(admin)
    ok(admin.post(f"{CRM}/live"))
    assert manager.put(f"{own}/agents/helper").status_code == 403
    assert ok(manager.patch(admins, json={"agents": []}))["agents"] == []
    assert manager.put(f"{admins}/agents/sales-assistant").status_code == 403
    ok(admin.delete(admins))
    ok(manager.delete(own))
    assert manager.post(f"{CRM}/toolsets", json={**LEADS, "label": "internal"}).status_code == 403


def test_acting_for_never_blocks_but_warns_of_triggers_and_clearance(acme, admin, server):
    add_connector(acme, server.url, acting_for=True)
    with acme.scope():
        agent = AgentFactory(name="Helper", model__clearance="confidential")
    acme.token_client("agent", agent=agent)
    clearance, triggers = ok(admin.get(make(admin, agents=["helper", "sales-assistant"])))["warnings"]
    assert ("cleared for restricted" in clearance, "triggers of Helper" in triggers) == (True, True)
