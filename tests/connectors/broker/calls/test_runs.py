import pytest

from people.models import Delegation, FrontEndConsent, HandOff
from tests.support.agents import Run, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.factories import AgentFactory


@pytest.fixture
def analyst(acme):
    with acme.scope():
        return AgentFactory(name="Analyst")


def _open(client, agent="sales-assistant", **fields):
    return client.post("/api/runs", json={"agent": agent, **fields})


def test_a_runs_token_works_on_that_run_alone(acme, globex, run):
    own, other = run.with_own_token(acme), open_run(run.client)
    call = other.call("search").json()
    assert own.call("search").status_code == 200
    assert own.client.post(f"{other.path}/calls", json={"tool": "x"}).status_code == 404
    assert own.client.get(f"/api/calls/{call['id']}").status_code == 404
    assert _open(own.client).status_code == 401
    assert own.client.get("/api/approvals").status_code == 401
    for stranger in (acme.api(acme.alice), acme.session(acme.ada), globex.api(globex.gus)):
        assert Run(stranger, {"id": run.id, "token": ""}).call("search").status_code == 404
        assert stranger.get(f"{run.path}/tools").status_code == 404
        assert stranger.delete(run.path).status_code == 404


@pytest.mark.parametrize("header", ["Bearer pbp_unknown", "Bearer pbr_unknown", "Basic abc", "Bearer"])
def test_a_failed_token_does_not_fall_through_to_the_session(acme, crm, header):
    run = open_run(acme.session(acme.alice))
    assert run.call("search").status_code == 200
    run.client.headers["Authorization"] = header
    assert run.call("search").status_code == 401


def test_a_revoked_opener_is_not_let_in(acme, run):
    call = run.call("search").json()
    assert acme.session(acme.alice).delete(f"/api/tokens/{run.client.token.pk}").is_success
    assert run.call("search").status_code == 401
    assert run.client.get(f"/api/calls/{call['id']}").status_code == 401
    assert refusal(acme.client(run.token).get(f"/api/calls/{call['id']}")) == (403, "run_ended")


def test_a_run_ends_with_the_session_that_opened_it(acme, crm):
    browser = acme.session(acme.alice)
    run = open_run(browser).with_own_token(acme)
    assert run.call("search").status_code == 200
    browser.post("/accounts/logout/")
    assert refusal(run.call("search")) == (403, "run_ended")


def test_a_sessions_run_ends_when_the_password_changes(acme, crm):
    run = open_run(acme.session(acme.alice)).with_own_token(acme)
    acme.alice.user.set_password("another sample password")
    acme.alice.user.save()
    assert refusal(run.call("search")) == (403, "run_ended")


def test_ending_a_run_ends_its_approvals(acme, run):
    call = waiting(run.call("update"))
    assert run.client.delete(run.path).status_code == 204
    assert (run.read(call)["status"], run.read(call)["code"]) == ("expired", "run_ended")
    assert acme.session(acme.alice).get("/api/approvals").json()["results"] == []
    assert refusal(run.call("search")) == (403, "run_ended")


def test_a_token_opens_only_what_it_is_for(acme, analyst):
    assert refusal(_open(acme.api(acme.alice, scopes=["manage"]))) == (403, "scope_required")
    assert refusal(_open(acme.api(acme.alice, agents=[analyst]))) == (403, "agent_not_allowed")
    assert refusal(_open(acme.api(acme.alice), person=acme.ben.email)) == (403, "front_end_only")
    assert refusal(_open(acme.api(acme.alice), origin="schedule")) == (403, "agent_token_required")
    assert _open(acme.api(acme.alice), " Sales-Assistant ", origin="Mention").status_code == 201


def test_an_agent_is_open_to_anyone_only_until_its_first_delegation(acme, analyst):
    assert _open(acme.api(acme.sam), "analyst").status_code == 201
    with acme.scope():
        Delegation.objects.create(agent=analyst, person=acme.alice).delete()
    assert refusal(_open(acme.api(acme.sam), "analyst")) == (403, "not_acting_for_asker")


def test_a_trigger_cannot_pass_for_an_ask(acme, fake, analyst):
    add_connector(acme, fake.url, name="Acme CRM", acting_for=True)
    client = acme.token_client("agent", agent=acme.agent)
    assert refusal(_open(client, origin="ask")) == (403, "trigger_only")
    assert refusal(_open(client, person=acme.alice.email)) == (403, "front_end_only")
    assert refusal(_open(client, "analyst")) == (403, "agent_not_allowed")
    with acme.scope():
        HandOff.objects.create(agent=acme.agent, target=analyst)
        Delegation.objects.update(person=acme.alice)
    run = open_run(client, origin="webhook")
    assert refusal(run.hand_off("analyst")) == (403, "agent_not_allowed")
    assert fake.calls == []

    assert run.call("search").json()["details"] == "Acme CRM · search · webhook trigger · company key"
    assert "x-acting-for" not in fake.calls[0].headers


def test_a_front_end_uses_a_persons_key_only_once_they_allow_it(acme, globex, fake, analyst):
    add_connector(acme, fake.url, name="Acme CRM", key_mode="each_person")
    acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"})
    bot = acme.token_client("vouch", agents=[acme.agent])
    assert refusal(_open(bot, "analyst", person=acme.alice.email)) == (403, "agent_not_allowed")
    assert _open(bot).status_code == _open(bot, person=globex.gus.email).status_code == 400
    run = open_run(bot, person=f" {acme.alice.email.upper()} ")

    refused = run.call("search")
    assert refusal(refused) == (403, "personal_key_not_asked")
    assert "/profile/front-ends" in refused.json()["fix_url"]
    assert fake.calls == []

    with acme.scope():
        FrontEndConsent.objects.create(person=acme.alice, token=bot.token)
    assert run.call("search").status_code == 200
    [event] = acme.events("connector_called")
    assert (event.actor_kind, event.person, event.data["front_end"]) == ("front_end", acme.alice.email, "vouch token")


def test_a_hand_off_keeps_the_asker_and_reaches_no_further_than_its_opener(acme, fake, analyst):
    add_connector(acme, fake.url, name="Acme CRM", acting_for=True, agents=[acme.agent, analyst])
    run = open_run(acme.api(acme.alice)).with_own_token(acme)
    assert refusal(run.hand_off("analyst")) == (403, "handoff_not_allowed")
    with acme.scope():
        HandOff.objects.create(agent=acme.agent, target=analyst)
        delegation = Delegation.objects.create(agent=analyst, person=acme.ben)
    assert refusal(run.hand_off("analyst")) == (403, "not_acting_for_asker")
    with acme.scope():
        delegation.person = None
        delegation.save()
    narrow = open_run(acme.api(acme.alice, agents=[acme.agent]))
    assert refusal(narrow.hand_off("analyst")) == (403, "agent_not_allowed")
    assert fake.calls == []

    run.call("search")
    opened = run.hand_off("analyst").json()
    assert opened["review_mode"] is True
    assert Run(acme.client(opened["token"]), opened).call("search").status_code == 200
    assert fake.calls[-1].headers["x-acting-for"] == acme.alice.email


def test_runs_of_one_conversation_share_review_mode(acme, crm):
    client = acme.api(acme.alice)
    open_run(client, conversation="thread-1").call("search")
    assert waiting(open_run(client, conversation="thread-1").call("update"))["review_mode"] is True
    assert waiting(open_run(client, conversation="thread-2").call("update"))["review_mode"] is False
