import re

import pytest

from connectors.broker.models import Run
from connectors.registry.models import Connector, NetworkAllowance
from people.actions.accounts import mark_proved
from people.admin_site.rows import address
from people.models import Organisation, Person, Token, User
from tests.fakes.mcp import tool
from tests.support.agents import waiting
from tests.support.connectors import add_connector


def act(browser, model, pk, action, *, confirmed=True):
    form = {"action": action, "_selected_action": pk, "from_row": "1", **({"confirmed": "1"} if confirmed else {})}
    reply = browser.post(address(model, "changelist"), data=form, follow_redirects=True)
    assert reply.status_code == 200
    return reply


def by_operator(tenant, type):
    return tenant.events(type, actor_kind="operator", door="admin")


def test_pausing_is_confirmed_first_and_resuming_undoes_it(acme, globex, crm, run, operator):
    assert "until it is resumed" in act(operator, Connector, crm.pk, "pause", confirmed=False).text
    assert run.call("search").status_code == 200
    act(operator, Connector, crm.pk, "pause")
    assert run.call("search").status_code == 403
    act(operator, Connector, crm.pk, "resume", confirmed=False)
    assert run.call("search").status_code == 200
    assert [event.actor for event in by_operator(acme, "connector_changed")] == [globex.gus.email] * 2


def test_a_destructive_action_needs_a_recent_sign_in(acme, globex, operator):
    reply = act(globex.session(globex.gus, recent=False), Person, acme.ben.pk, "offboard")
    assert reply.url.path == "/accounts/reauthenticate/"
    assert not acme.events("person_offboarded")


@pytest.mark.parametrize("action", ["test", "refresh"])
def test_testing_lists_the_tools(acme, crm, fake, operator, action):
    fake.tools.append(tool("newcomer"))
    assert "found 4 tools" in act(operator, Connector, crm.pk, action).text
    assert [event.outcome for event in by_operator(acme, "connector_tested")] == ["ok"]


def test_an_operator_never_uses_a_persons_key_not_even_their_own(globex, fake, operator):
    connector = add_connector(globex, fake.url, key="key-alice", key_mode="each_person")
    before = len(fake.requests)
    assert "an operator never uses one" in act(operator, Connector, connector.pk, "test").text
    assert len(fake.requests) == before


def test_offboarding_follows_the_usual_rules(acme, operator):
    ben = acme.api(acme.ben)
    act(operator, Person, acme.ben.pk, "offboard")
    assert 'class="error"' in act(operator, Person, acme.ada.pk, "offboard").text
    assert ben.get("/api/me").status_code == 401
    assert [event.person for event in by_operator(acme, "person_offboarded")] == [acme.ben.email]


def test_ending_a_run_and_revoking_a_token(acme, run, operator):
    call = waiting(run.call("update"))
    act(operator, Run, run.id, "end")
    assert run.read(call)["status"] != "waiting_approval"
    act(operator, Token, run.client.token.pk, "revoke")
    assert run.client.get("/api/me").status_code == 401
    assert by_operator(acme, "run_ended")
    assert by_operator(acme, "token_changed")


def test_deactivating_reactivating_and_deleting_a_user(acme, operator):
    ben = acme.api(acme.ben)
    for action, status in (("deactivate", 401), ("reactivate", 200), ("delete_user", 401)):
        act(operator, User, acme.ben.user_id, action)
        assert ben.get("/api/me").status_code == status
    assert [event.data["change"] for event in by_operator(acme, "account_changed")] == ["deactivated", "reactivated"]
    assert not User.objects.filter(pk=acme.ben.user_id).exists()


@pytest.mark.parametrize("action", ["deactivate", "remove_operator", "delete_user"])
def test_an_operator_cannot_lock_themselves_out(globex, operator, action):
    assert "your own account" in act(operator, User, globex.gus.user_id, action).text


def test_only_an_account_with_a_proved_address_becomes_an_operator(acme, operator):
    user, ben = acme.ben.user, acme.session(acme.ben)
    user.emailaddress_set.all().delete()
    assert "Nobody has proved" in act(operator, User, user.pk, "make_operator").text
    mark_proved(user)
    for action, status in (("make_operator", 200), ("remove_operator", 403)):
        act(operator, User, user.pk, action)
        assert ben.get("/admin/").status_code == status


def test_a_new_organisation_comes_with_its_admins_link(acme, operator):
    page = address(Organisation, "add")
    assert operator.post(page, data={"name": "Initech", "admin_email": "nobody"}).status_code == 400
    made = operator.post(page, data={"name": "Initech", "admin_email": " Peter@Initech.example "})
    assert "peter@initech.example" in acme.client().get(re.search("<code>(.*)</code>", made.text)[1]).text


def test_deleting_an_organisation_records_that_its_company_key_went(acme, run, operator):
    run.call("search")
    act(operator, Organisation, acme.organisation.pk, "delete_organisation")
    assert not Organisation.objects.filter(pk=acme.organisation.pk).exists()
    (removal,) = acme.events("connector_key_removed")
    assert (removal.actor_kind, removal.data["reason"]) == ("operator", "organisation_deleted")
    assert "acme-crm" in operator.get("/admin/audit/event/", params={"organisation_id": removal.organisation_id}).text


def test_allowing_and_removing_a_network(acme, operator):
    page, form = address(NetworkAllowance, "add"), {"organisation": acme.organisation.pk}
    assert operator.post(page, data={**form, "target": "not a host"}).status_code == 400
    assert operator.post(page, data={**form, "target": " CRM.corp.example "}).status_code == 302
    with acme.scope():
        allowance = NetworkAllowance.objects.get(target="crm.corp.example")
    act(operator, NetworkAllowance, allowance.pk, "remove_network")
    assert [event.data["change"] for event in by_operator(acme, "network_changed")] == ["allowed", "removed"]


def test_an_operator_gives_an_organisation_a_new_admin(acme, operator):
    form = act(operator, Organisation, acme.organisation.pk, "invite_admin")
    assert f'value="{acme.organisation.pk}" selected' in form.text
    typed = {"organisation": acme.organisation.pk, "admin_email": acme.ben.email}
    assert "press Make an admin" in operator.post(form.url, data=typed).text
    act(operator, Person, acme.ben.pk, "make_admin")
    invited = operator.post(form.url, data={**typed, "admin_email": "new-admin@sample.example"})
    assert "new-admin@sample.example" in acme.client().get(re.search("<code>(.*)</code>", invited.text)[1]).text
    assert [it["role"] for it in acme.api(acme.ben).get("/api/invitations").json()["results"]] == ["admin"]
    assert [event.person for event in by_operator(acme, "person_changed")] == [acme.ben.email]
