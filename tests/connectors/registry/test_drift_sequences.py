"""Random sequences of changes at the server, listings and admin actions.

The model knows only what an admin could: what the server last said, and what they agreed to.
"""

from contextlib import suppress
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from connectors.registry.actions.connectors import create_connector
from connectors.registry.actions.tools import change_tool, confirm_change, switch_tools
from connectors.registry.listing.actions import refresh_tools, run_test
from connectors.registry.models import Connector
from people.errors import Conflict, Invalid
from tests.fakes.mcp import FakeMcp, Status, tool
from tests.support.agents import open_run
from tests.support.connectors import add_connector
from tests.support.listings import list_automatically
from tests.support.managing import ok, tools_of

NAMES = ["one", "two"]
names = st.sampled_from(NAMES)
kinds = st.sampled_from(["read", "write", "destructive", None])
versions = st.tuples(kinds, st.sampled_from(["Old words.", "New words."]))
offers = st.fixed_dictionaries(dict.fromkeys(NAMES, versions))


class Drift(RuleBasedStateMachine):
    """The model. A subclass says how the admin acts, and how to tell that a tool runs with no approval."""

    numbers = count()

    def __init__(self, acme, admin, server, outcomes):
        super().__init__()
        self.acme, self.admin, self.server, self.outcomes = acme, admin, server, outcomes

    @initialize(offer=offers, hold=st.booleans())
    def start(self, offer, hold):
        self.serve(offer)
        self.connect(name=f"C{next(self.numbers)}", allow_destructive=True, hold_changes=hold)
        self.listed, self.chosen = offer, set(NAMES)
        self.agreed_reads = {name for name in NAMES if offer[name][0] == "read"}
        self.marked = {}

    def serve(self, offer):
        self.server.tools = [tool(name, kind, description=words) for name, (kind, words) in offer.items()]

    def agree(self, name):
        self.agreed_reads.discard(name)
        if self.listed[name][0] == "read":
            self.agreed_reads.add(name)

    @rule(offer=offers, dropped=st.sets(names), how=st.sampled_from(["daily", "refresh", "test", "broken"]))
    def list_again(self, offer, dropped, how):
        offer = {name: version for name, version in offer.items() if name not in dropped}
        self.serve(offer)
        if how == "broken":
            self.server.fail("tools/list", Status(500))
        if how in ("daily", "broken"):
            assert list_automatically(self.connector).ok == (how == "daily")
        else:
            assert self.list_by_hand(how)
        if how != "broken" and (offer or how == "refresh" or not self.chosen):
            self.listed = offer
            self.chosen &= offer.keys()

    @rule(name=names, on=st.booleans())
    def switch(self, name, on):
        state = self.change(name, on=on)
        assert state or (on and name not in self.listed)
        if not on:
            self.chosen.discard(name)
        elif name in self.listed and name not in self.chosen:
            self.chosen.add(name)
            if state != "paused":
                self.agree(name)

    @rule(name=names)
    def confirm(self, name):
        if self.accept(name):
            self.agree(name)

    @rule(name=names)
    def mark_as_a_read(self, name):
        if self.change(name, kind="read") not in (None, "paused"):
            self.marked[name] = self.listed.get(name)

    @invariant()
    def only_agreed_reads_reach_the_server(self):
        tools = self.tools()
        assert {name for name, found in tools.items() if found["on"] and found["state"] != "gone"} == self.chosen
        for name in NAMES:
            self.outcomes.add(outcome := self.outcome(tools[name]))
            if outcome == "ran":
                assert name in self.chosen
                is_read = self.listed[name][0] == "read" and name in self.agreed_reads
                assert is_read or self.marked.get(name) == self.listed[name]


class ThroughTheApi(Drift):
    def connect(self, **settings):
        self.connector = add_connector(self.acme, self.server.url, **settings)
        self.path, self.run = f"/api/connectors/{self.connector.slug}", open_run(self.acme.api(self.acme.alice))

    def list_by_hand(self, how):
        return ok(self.admin.post(f"{self.path}/{how}"))["ok"]

    def change(self, name, **fields):
        reply = self.admin.patch(f"{self.path}/tools/{name}", json=fields)
        return reply.json()["state"] if reply.is_success else None

    def accept(self, name):
        return self.admin.post(f"{self.path}/tools/{name}/confirm").is_success

    def tools(self):
        return tools_of(self.admin, self.path)

    def outcome(self, found):
        self.server.calls.clear()
        reply = self.run.call(found["name"], connector=self.connector.slug)
        assert reply.status_code < 500, reply.text
        return "ran" if self.server.calls else reply.json().get("code") or reply.json()["status"]


class ThroughTheActions(Drift):
    """Several times as quick. It judges by the stored tool, and leaves the rest to the gate's own properties."""

    def connect(self, **settings):
        self.by = self.acme.principal(self.acme.ada)
        self.connector = create_connector(by=self.by, address=self.server.url, key_format="none", **settings)
        assert self.list_by_hand("test")
        switch_tools(self.connector, dict.fromkeys(NAMES, True), by=self.by)
        Connector.objects.filter(pk=self.connector.pk).update(state="live")

    def list_by_hand(self, how):
        return {"test": run_test, "refresh": refresh_tools}[how](self.connector, by=self.by).ok

    def change(self, name, **fields):
        with suppress(Conflict, Invalid):
            return change_tool(self.connector.tools.get(name=name), by=self.by, **fields).state

    def accept(self, name):
        with suppress(Conflict):
            return confirm_change(self.connector.tools.get(name=name), by=self.by)

    def tools(self):
        return {found["name"]: found for found in self.connector.tools.values("name", "on", "state", "kind")}

    def outcome(self, found):
        if found["on"] and found["state"] == "ok":
            return "ran" if found["kind"] == "read" else "waiting_approval"
        return "tool_changed" if found["state"] == "paused" else "off"


@pytest.mark.parametrize(
    ("machine", "cases", "steps"),
    [
        (ThroughTheApi, 6, 12),
        pytest.param(ThroughTheActions, 200, 8, marks=[pytest.mark.slow, pytest.mark.timeout(600)]),
    ],
)
def test_no_write_runs_unapproved_and_no_tool_comes_on_by_itself(acme, admin, machine, cases, steps):
    outcomes = set()
    chosen = settings(
        max_examples=cases,
        stateful_step_count=steps,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with FakeMcp(handlers={name: lambda _: {"content": []} for name in NAMES}) as server, acme.scope():
        run_state_machine_as_test(lambda: machine(acme, admin, server, outcomes), settings=chosen)
    assert {"ran", "waiting_approval", "tool_changed"} <= outcomes, outcomes
