"""Random sequences of changes at the server, listings and admin actions, through the front door.

The model knows only what an admin could: what the server last said, and what they agreed to.
"""

from itertools import count

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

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
    numbers = count()

    def __init__(self, acme, admin, server, outcomes):
        super().__init__()
        self.acme, self.admin, self.server, self.outcomes = acme, admin, server, outcomes

    @initialize(offer=offers, hold=st.booleans())
    def connect(self, offer, hold):
        self.serve(offer)
        self.connector = add_connector(
            self.acme, self.server.url, name=f"C{next(self.numbers)}", allow_destructive=True, hold_changes=hold
        )
        self.path, self.run = f"/api/connectors/{self.connector.slug}", open_run(self.acme.api(self.acme.alice))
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
            assert ok(self.admin.post(f"{self.path}/{how}"))["ok"]
        if how != "broken" and (offer or how == "refresh" or not self.chosen):
            self.listed = offer
            self.chosen &= offer.keys()

    @rule(name=names, on=st.booleans())
    def switch(self, name, on):
        reply = self.admin.patch(f"{self.path}/tools/{name}", json={"on": on})
        assert reply.is_success or (on and name not in self.listed), reply.text
        if not on:
            self.chosen.discard(name)
        elif name in self.listed and name not in self.chosen:
            self.chosen.add(name)
            if reply.json()["state"] != "paused":
                self.agree(name)

    @rule(name=names)
    def confirm(self, name):
        if self.admin.post(f"{self.path}/tools/{name}/confirm").is_success:
            self.agree(name)

    @rule(name=names)
    def mark_as_a_read(self, name):
        reply = self.admin.patch(f"{self.path}/tools/{name}", json={"kind": "read"})
        if reply.is_success and reply.json()["state"] != "paused":
            self.marked[name] = self.listed.get(name)

    @invariant()
    def only_agreed_reads_reach_the_server(self):
        usable = {
            name for name, found in tools_of(self.admin, self.path).items() if found["on"] and found["state"] != "gone"
        }
        assert usable == self.chosen
        for name in NAMES:
            self.server.calls.clear()
            reply = self.run.call(name, connector=self.connector.slug)
            assert reply.status_code < 500, reply.text
            self.outcomes.add("ran" if self.server.calls else reply.json().get("code") or reply.json()["status"])
            if self.server.calls:
                assert name in self.chosen
                is_read = self.listed[name][0] == "read" and name in self.agreed_reads
                assert is_read or self.marked.get(name) == self.listed[name]


def test_no_write_runs_unapproved_and_no_tool_comes_on_by_itself(acme, admin):
    outcomes = set()
    chosen = settings(
        max_examples=6,
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with FakeMcp(handlers={name: lambda _: {"content": []} for name in NAMES}) as server:
        run_state_machine_as_test(lambda: Drift(acme, admin, server, outcomes), settings=chosen)
    assert {"ran", "waiting_approval", "tool_changed"} <= outcomes, outcomes
