"""An agent has one delegation for each whom, and the closest decides."""

from datetime import timedelta
from importlib import import_module

from django.apps import apps
from django.db import connection, transaction
from django.utils import timezone

from people.models import Delegation
from tests.connectors.console.operators.commands import patchbay
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run, refusal
from tests.support.connectors import add_connector


def delegate(acme, **terms):
    return acme.api(acme.ada).post("/api/delegations", json={"agent": "sales-assistant", **terms})


def test_a_persons_own_decides_before_a_teams_and_a_teams_before_everybodys(acme):
    with FakeMcp([tool("search")]) as server:
        add_connector(acme, server.url)
        alice, ada = open_run(acme.api(acme.alice)), open_run(acme.api(acme.ada))
        delegate(acme, team="Sales", daily_budget=0).raise_for_status()
        assert refusal(alice.call("search"))[1] == "budget_spent"
        own = delegate(acme, person=acme.alice.email, daily_budget=1).json()
        assert [alice.call("search").json().get("code") for _ in range(2)] == [None, "budget_spent"]
        assert ada.call("search").status_code == 200

        assert refusal(delegate(acme, person=acme.alice.email, daily_budget=1)) == (409, "already_delegated")
        moved = acme.api(acme.ada).patch(f"/api/delegations/{own['id']}", json={"everybody": True})
        assert refusal(moved) == (409, "already_delegated")
        assert len(server.calls) == 2


def test_a_new_one_takes_the_place_of_one_that_has_ended(acme):
    with acme.scope():
        Delegation.objects.update(expires_at=timezone.now())
        made = delegate(acme, everybody=True).raise_for_status().json()
        assert [row.pk for row in Delegation.objects.all()] == [made["id"]]


def test_of_several_in_a_set_up_file_the_longest_lasting_holds(acme, tmp_path):
    terms = "{team: Sales, daily_budget: 1}, {team: sales, daily_budget: 2}, {team: Sales, expires_at: 2999-01-01}"
    (tmp_path / "a.yaml").write_text(f"agents: [{{slug: sales-assistant, acts_for: [{terms}]}}]")
    assert patchbay("apply", tmp_path / "a.yaml", "--organisation", acme.organisation.slug)[0] == 0
    with acme.scope():
        assert list(Delegation.objects.values_list("daily_budget", "expires_at")) == [(2, None)]


def test_an_upgrade_keeps_the_longest_lasting_of_duplicates(acme):
    with acme.scope(), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("DROP INDEX delegation_once_for_everybody")
        newest = Delegation.objects.create(agent=acme.agent, daily_budget=1)
        Delegation.objects.create(agent=acme.agent, expires_at=timezone.now() + timedelta(days=1))
        other = Delegation.objects.create(agent=acme.agent, team=acme.sales)
        import_module("people.migrations.0011_one_delegation_each").keep_the_longest_lasting(apps, None)
        assert set(Delegation.objects.all()) == {newest, other}
        transaction.set_rollback(True)
