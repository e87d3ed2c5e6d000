import html
import json
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from audit.types import EventType
from connectors.toolsets.actions import create_toolset
from people.models import Agent, Delegation, Grant, Invitation, LanguageModel, Person, Token
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector
from tests.support.directory import furnish

AGENT = "/agents/sales-assistant"
WAITS = {"approval_seconds": 600, "trigger_approval_seconds": 86400}


@pytest.fixture
def admin(acme):
    with acme.scope():
        yield acme.session(acme.ada)


@pytest.fixture
def crm(acme):
    with FakeMcp([tool("search")]) as server:
        yield add_connector(acme, server.url)


def shown_token(response):
    return re.search(r"PATCHBAY_TOKEN=([\w-]+)", response.text)[1]


@pytest.mark.parametrize("name", ["New", "営業 アシスタント"])
def test_a_new_agent_has_a_page_that_says_it_is_open(admin, name):
    page = admin.post("/agents/new", data={"name": f" {name} "}, follow_redirects=True).text
    assert f"<h1>{name}</h1>" in page
    assert "Open to anyone" in page


def test_a_manager_keeps_to_their_team_and_what_they_typed_is_kept(acme, admin):
    refused = acme.session(acme.max).post("/agents/new", data={"name": "Helper", "team": acme.support.pk})
    assert refused.status_code == 400
    assert 'value="Helper"' in refused.text
    assert not Agent.objects.filter(name="Helper").exists()


def test_a_refusal_links_to_the_part_of_the_page_that_mends_it(acme, admin, crm):
    run = open_run(acme.api(acme.ada))
    not_given = run.call("other").json()["fix_url"]
    admin.post(f"{AGENT}/delegations/{acme.delegation.pk}", data={"risk_limit": "critical", "daily_budget": "0"})
    spent = run.call("search").json()["fix_url"]
    for link, anchor in ((not_given, "toolsets"), (spent, "delegations")):
        assert link.endswith(f"#{anchor}")
        for browser in (admin, acme.session(acme.alice)):
            assert f'id="{anchor}"' in browser.get(link.removeprefix(settings.PUBLIC_URL)).text


def test_widening_a_shared_key_needs_an_admin_who_understands(acme, admin):
    Delegation.objects.update(team=acme.sales)
    with FakeMcp([tool("search")]) as server:
        add_connector(acme, server.url, label="personal")
    wider = {"subject": "team", "team": acme.support.pk, "person": acme.ben.pk, "risk_limit": "high"}
    assert "I understand" in admin.post(f"{AGENT}/delegations/new", data=wider).text
    acme.session(acme.max).post(f"{AGENT}/delegations/new", data={**wider, "understood": "on"})
    assert Delegation.objects.count() == 1
    admin.post(f"{AGENT}/delegations/new", data={**wider, "understood": "on"})
    assert Delegation.objects.get(team=acme.support).person is None


def test_an_expiry_moves_only_when_its_day_is_changed(acme, admin):
    exact, path = timezone.now() + timedelta(days=3), f"{AGENT}/delegations/{acme.delegation.pk}"
    Delegation.objects.update(expires_at=exact)
    admin.post(path, data={"risk_limit": "low", "expires_at": exact.date().isoformat()})
    assert Delegation.objects.values_list("risk_limit", "expires_at").get() == ("low", exact)
    assert "already passed" in admin.post(path, data={"risk_limit": "low", "expires_at": "2001-01-01"}).text
    admin.post(path, data={"risk_limit": "low", "expires_at": "2999-01-01"})
    assert Delegation.objects.get().expires_at == datetime(2999, 1, 1, 23, 59, 59, tzinfo=UTC)


def test_toolsets_are_given_with_a_word_on_clearance_and_taken_by_a_manager(acme, admin, crm):
    Agent.objects.update(model=None)
    toolset = create_toolset(crm, by=acme.principal(acme.ada), name="Contacts", tools=["search"])
    manager, order = acme.session(acme.max), {"toolset": toolset.pk, "understood": "on"}
    assert manager.post(f"{AGENT}/toolsets/give", data=order).status_code == 400
    assert "until its model is cleared" in admin.post(f"{AGENT}/toolsets/give", data=order, follow_redirects=True).text
    assert toolset.agents.exists()
    manager.post(f"{AGENT}/toolsets/{toolset.pk}/take")
    assert not toolset.agents.exists()


def test_a_manager_names_the_first_approvers_only(acme, admin):
    manager, path = acme.session(acme.max), f"{AGENT}/settings?part=approvals"
    for approver in (acme.ben, acme.max):
        assert manager.post(path, data={**WAITS, "approvers": approver.pk}).status_code == 302
    assert list(acme.agent.approvers.all()) == [acme.ben]
    admin.post(path, data=WAITS)
    assert not acme.agent.approvers.exists()


def test_settings_are_saved_and_copied(acme, admin):
    other = furnish(acme).agent
    admin.post(f"{AGENT}/settings?part=hand_offs", data={"hands_on_to": other.pk})
    admin.post(f"{AGENT}/settings?part=general", data={"name": "Seller", "instructions": "One\r\nTwo"})
    assert admin.post(f"{AGENT}/copy", data={"name": "Twin"}).headers["Location"] == "/agents/twin"
    twin = Agent.objects.get(slug="twin")
    assert (twin.instructions, twin.active, list(twin.hands_on_to.all())) == ("One\nTwo", False, [other])


def test_a_member_is_not_shown_how_an_agent_is_set_up(acme):
    page = acme.session(acme.sam).get(f"/agents/{furnish(acme).agent.slug}").text
    assert "It acts for you" in page
    assert "Check each invoice" not in page
    assert acme.ben.email not in page


def test_the_snippets_open_runs_with_the_tokens_that_the_pages_make(acme, admin):
    own = shown_token(admin.post("/profile/tokens/new", data={"name": "Mine", "scope": "ask", "expires_at": "7"}))
    its = shown_token(admin.post(f"{AGENT}/tokens/new", data={"name": "Nightly", "expires_at": "never"}))
    commands = [html.unescape(text) for text in re.findall(r"<pre>(.*?)</pre>", admin.get(f"{AGENT}/code").text, re.S)]
    for token, command in ((own, commands[0]), (its, commands[-1])):
        words = shlex.split(command)
        reply = acme.client(token).post(
            words[2].removeprefix(settings.PUBLIC_URL), json=json.loads(words[words.index("-d") + 1])
        )
        assert reply.status_code == 201, reply.text


def test_a_token_is_shown_once_and_revoked_by_its_owner_alone(acme, admin):
    alice, order = (
        acme.session(acme.alice),
        {"name": "Mine", "scope": "ask", "agents": acme.agent.pk, "expires_at": "7"},
    )
    made = alice.post("/profile/tokens/new", data=order)
    text, token = shown_token(made), Token.objects.get()
    assert "no-store" in made.headers["Cache-Control"]
    assert token.named_agents_only
    assert text not in alice.get("/profile/tokens").text + admin.get("/tokens").text
    assert acme.session(acme.ben).post(f"/tokens/{token.pk}/revoke").status_code == 403
    assert acme.client(text).get("/api/me").status_code == 200
    alice.post(f"/tokens/{token.pk}/revoke")
    assert acme.client(text).get("/api/me").status_code == 401


def test_a_front_end_is_allowed_and_withdrawn(acme, admin):
    admin.post("/tokens/new", data={"name": "Chat", "agents": acme.agent.pk, "expires_at": "30"})
    alice, path = acme.session(acme.alice), f"/profile/front-ends/{Token.objects.get().pk}"
    alice.post(f"{path}/allow")
    assert "Withdraw" in alice.get("/profile/front-ends").text
    assert "Withdraw" not in admin.get("/profile/front-ends").text
    alice.post(f"{path}/withdraw")
    assert not acme.alice.consents.exists()


@pytest.mark.parametrize(("query", "names"), [("q=+ALICE+", "Alice"), ("access=manager", "Max"), ("team={}", "Sam")])
def test_people_are_found(acme, admin, query, names):
    page = admin.get("/people?" + query.format(acme.support.pk), headers={"HX-Request": "true", "HX-Target": "results"})
    assert re.findall(r'href="/people/.*?">(.*?)<', page.text) == [names]


def test_a_person_is_changed_promoted_and_offboarded(acme, admin):
    path, changes = f"/people/{acme.sam.pk}", {"name": "Sam", "role": "member", "auditor": "on", "roles": "a, A ,,b"}
    assert acme.session(acme.max).post(path, data=changes).status_code == 403
    admin.post(path, data=changes)
    admin.post(f"{path}/grants/new", data={"team": acme.support.pk})
    sam = Person.objects.get(pk=acme.sam.pk)
    assert (sam.auditor, sam.roles, sam.teams.count(), sam.grants.count()) == (True, ["a", "b"], 0, 1)
    browser = acme.session(sam)
    admin.post(f"{path}/offboard")
    assert (browser.get("/profile").status_code, admin.get(path).status_code) == (403, 404)


def test_the_last_admin_stays(acme, admin):
    assert "only admin" in admin.post(f"/people/{acme.ada.pk}", data={"role": "member"}).text
    assert "only admin" in admin.post(f"/people/{acme.ada.pk}/offboard").text


def test_a_faulty_list_invites_nobody_and_is_kept(admin):
    refused = admin.post("/people/invite", data={"emails": "one@sample.example\r\ntwo@", "role": "member"})
    assert refused.status_code == 400
    assert "one@sample.example" in refused.text
    assert not Invitation.objects.exists()


def test_a_team_gains_and_loses_one_person_at_a_time(acme, globex, admin):
    path = f"/teams/{acme.sales.pk}"
    assert admin.post(f"{path}/members/new", data={"people": globex.gus.pk}).status_code == 400
    admin.post(f"{path}/members/new", data={"people": [acme.sam.pk, acme.ben.pk]})
    admin.post(f"{path}/members/{acme.sam.pk}/lead", data={"leads": "yes"})
    admin.post(f"{path}/members/{acme.ben.pk}/remove")
    admin.post(f"{path}/managers/new", data={"person": acme.alice.pk})
    assert dict(acme.sales.memberships.values_list("person__name", "leads")) == {
        "Max": False,
        "Alice": False,
        "Sam": True,
    }
    assert len(acme.events(EventType.TEAM_CHANGED)) == 3
    assert Grant.objects.filter(person=acme.alice, team=acme.sales).exists()
    assert (
        "still has agents"
        in admin.post(f"{path}/delete", headers={"Referer": acme.url + path}, follow_redirects=True).text
    )


def test_models_and_the_organisation_are_saved(acme, admin):
    admin.post("/models/new", data={"name": "Own", "clearance": "internal"})
    admin.post(f"/models/{LanguageModel.objects.get(name='Own').pk}", data={"name": "Own", "clearance": "restricted"})
    assert LanguageModel.objects.get(name="Own").clearance == "restricted"
    assert "already a model" in admin.post("/models/new", data={"name": " own", "clearance": "internal"}).text
    admin.post("/organisation", data={"name": "Acme Ltd", "keep_arguments_days": "30", "standing_days": "90"})
    acme.organisation.refresh_from_db()
    assert (acme.organisation.name, acme.organisation.keep_arguments_days) == ("Acme Ltd", 30)
