"""An agent has one delegation for each whom, and the closest decides."""

from django.utils import timezone

from people.models import Delegation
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
