import pytest

from people.errors import Conflict
from people.signals import reach_changed
from tests.support.factories import AgentFactory, ModelFactory

AGENT = "/api/agents/sales-assistant"


@pytest.fixture
def announced():
    """Stands in for the shared-key warning: it refuses every widening that is not understood."""
    heard = []

    def warn(understood, narrowing, **_):
        heard.append("narrowing" if narrowing else "widening")
        if not narrowing and not understood:
            raise Conflict("Not understood.", code="shared_key_warning")

    reach_changed.connect(warn)
    yield heard
    reach_changed.disconnect(warn)


def test_an_agent_is_made_changed_and_recorded(acme):
    ada = acme.api(acme.ada)
    body = {"name": " सहायक  Bot ", "team": "sales", "hands_on_to": ["Sales Assistant"], "routed": False}
    made = ada.post("/api/agents", json={**body, "approvers": [acme.ben.email.upper()]}).json()
    assert (made["slug"], made["team"], made["hands_on_to"]) == ("सहायक-bot", "Sales", ["sales-assistant"])
    assert ada.patch("/api/agents/सहायक-bot", json=made).json() == made
    assert ada.patch("/api/agents/सहायक-bot", json={"name": "Bot"}).json()["slug"] == made["slug"]
    _, renamed = acme.events("agent_changed")
    assert renamed.data == {"change": "changed", "before": {"name": "सहायक Bot"}, "after": {"name": "Bot"}}


def test_a_copy_acts_for_the_same_people(acme):
    ada = acme.api(acme.ada)
    ada.patch(AGENT, json={"approvers": [acme.ada.pk], "approve_from_risk": "high"})
    copy = acme.api(acme.max).post(f"{AGENT}/copy").json()
    assert (copy["approvers"], copy["approve_from_risk"], copy["open_to_anyone"]) == ([acme.ada.email], "high", False)
    assert len(ada.get("/api/delegations", params={"agent": copy["slug"]}).json()["results"]) == 1


def test_a_manager_cannot_widen_their_own_power(acme):
    with acme.scope():
        AgentFactory(name="Helpdesk", team=acme.support, model=ModelFactory(name="Support's"))
        AgentFactory(name="Plain", team=acme.sales, model=None)
    acme.api(acme.ada).patch(AGENT, json={"approvers": [acme.ada.email], "approve_from_risk": "medium"})
    manager = acme.api(acme.max)
    for address, change in [
        (AGENT, {"team": "Support"}),
        (AGENT, {"team": None}),
        (AGENT, {"hands_on_to": ["helpdesk"]}),
        (AGENT, {"approvers": []}),
        (AGENT, {"approvers": [acme.ada.email, acme.max.email]}),
        (AGENT, {"approve_from_risk": "high"}),
        (AGENT, {"approve_from_risk": None}),
        ("/api/agents/plain", {"model": acme.agent.model_id}),
        ("/api/agents/helpdesk", {"team": "Sales"}),
    ]:
        assert manager.patch(address, json=change).status_code == 403, change
    assert manager.post("/api/agents", json={"name": "X", "team": "Sales", "model": "Support's"}).status_code == 403
    assert len(acme.events("agent_changed")) == 1

    assert manager.post("/api/agents", json={"name": "X", "team": "Sales", "model": acme.agent.model_id}).is_success
    assert manager.patch(AGENT, json=manager.get(AGENT).json()).is_success
    assert manager.patch(AGENT, json={"approve_from_risk": "low", "hands_on_to": ["plain"], "model": None}).is_success
    assert manager.patch("/api/agents/plain", json={"approvers": [acme.ben.email]}).is_success


def test_the_last_delegation_leaves_an_agent_closed(acme):
    acme.api(acme.ada).delete(f"/api/delegations/{acme.delegation.pk}")
    assert acme.api(acme.ada).get(AGENT).json()["open_to_anyone"] is False
    assert acme.api(acme.alice).get("/api/agents").json()["results"] == []


def test_widening_waits_for_the_warning_and_narrowing_does_not(acme, announced):
    ada, body = acme.api(acme.ada), {"agent": "sales-assistant", "team": "Sales"}
    assert ada.post("/api/delegations", json=body).status_code == 409
    assert acme.events("delegation_changed") == []
    address = "/api/delegations/" + ada.post("/api/delegations", json={**body, "understood": True}).json()["id"]
    assert ada.patch(address, json={"expires_at": "2999-01-01", "risk_limit": "LOW", "daily_budget": 3}).is_success
    for wider in ({"expires_at": None}, {"everybody": True}, {"team": "Support"}, {"risk_limit": "high"}):
        assert ada.patch(address, json=wider).status_code == 409
    assert ada.delete(address).status_code == 204
    assert announced[-1] == "narrowing"


def test_demoting_an_admin_widens_the_agents_that_act_for_them(acme, announced):
    ada, ivy = acme.api(acme.ada), acme.add_person("Ivy", role="admin")
    ada.post("/api/delegations", json={"agent": acme.agent.pk, "person": ivy.pk, "understood": True})
    assert ada.patch(f"/api/people/{ivy.pk}", json={"role": "member"}).status_code == 409
    assert ada.patch(f"/api/people/{ivy.pk}", json={"role": "member", "understood": True}).json()["role"] == "member"


def test_what_is_in_use_is_not_deleted(acme):
    ada = acme.api(acme.ada)
    assert ada.delete("/api/teams/Sales").json()["code"] == "team_in_use"
    assert ada.delete(f"/api/models/{acme.agent.model_id}").json()["code"] == "model_in_use"


def test_leading_a_team_is_not_managing_it(acme):
    team = acme.api(acme.ada).patch("/api/teams/sales", json={"people": [], "leads": [acme.sam.email]}).json()
    assert team["people"] == team["leads"] == [acme.sam.email]
    assert acme.api(acme.sam).patch(AGENT, json={"name": "Mine"}).status_code == 403
