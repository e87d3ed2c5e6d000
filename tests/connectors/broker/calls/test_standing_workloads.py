"""Standing approvals under a published workload, and under random ones beside a simple model."""

import json
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import pytest

from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide, open_run
from tests.support.connectors import add_connector
from tests.support.needs import shared_data
from tests.support.standing import give

pytestmark = pytest.mark.slow


@pytest.fixture
def web(acme):
    search = tool("search", annotations={"readOnlyHint": True, "openWorldHint": True})
    with FakeMcp([search], key={"company-key"}) as server:
        add_connector(acme, server.url, name="Web")
        yield server


def test_one_decision_covers_the_retail_jobs(acme, web):
    workload = json.loads(shared_data("workloads/retail-calls.json").read_text())
    calls = [(call["name"], call["arguments"]) for job in workload["jobs"] for call in job]
    writes = [(name, arguments) for name, arguments in calls if name in workload["writes"]]
    assert (len(calls), len(writes)) == (550, 176)
    tools = {}
    for name, arguments in calls:
        kind, schema = "write" if name in workload["writes"] else "read", {"type": "object", "properties": {}}
        definition = tools.setdefault(name, tool(name, kind, inputSchema=schema))
        definition["inputSchema"]["properties"] |= {argument: {} for argument in arguments}
    ada, agent = acme.session(acme.ada), acme.token_client("agent", agent=acme.agent)
    terms = {"connector": "shop", "tools": workload["writes"], "covers": "triggers", "calls_per_day": 1000}

    def held(run, calls):
        statuses = [run.call(*call, connector="shop").status_code for call in calls]
        assert set(statuses) <= {200, 202}
        return [call for call, status in zip(calls, statuses, strict=True) if status == 202]

    with FakeMcp(list(tools.values()), key={"company-key"}) as shop:
        add_connector(acme, shop.url, name="Shop")
        assert held(open_run(agent), writes) == writes

        given = give(ada, **terms)
        for job in workload["jobs"]:
            assert held(open_run(agent), [(call["name"], call["arguments"]) for call in job]) == []
        assert [(call.name, call.arguments) for call in shop.calls] == calls

        steered = open_run(agent)
        steered.call("search", connector="web").raise_for_status()
        assert held(steered, writes) == writes

        ada.delete(f"/api/standing-approvals/{given['id']}").raise_for_status()
        give(ada, **terms, when='!has(arguments.payment_method_id) || !arguments.payment_method_id.startsWith("gift")')
        by_gift_card = [call for call in writes if call[1].get("payment_method_id", "").startswith("gift")]
        assert 0 < len(by_gift_card) < len(writes)
        assert held(open_run(agent), writes) == by_gift_card
        assert len(shop.calls) == 550 + 176 - len(by_gift_card)


@dataclass
class Given:
    id: str
    giver: str
    connector: str
    version: int
    most: int
    left: int
    after: set


@dataclass
class Chat:
    """`giver` is whose word its calls need. Ada's are the triggers."""

    giver: str
    run: object
    read: set = field(default_factory=set)


class World:
    """Takes each step in Patchbay, and predicts it. The CRM's results are private, and the web's search leaves."""

    def __init__(self, acme, crm, web, random):
        self.acme, self.crm, self.web, self.random = acme, crm, web, random
        self.sessions = {name: acme.session(getattr(acme, name)) for name in ("ada", "alice", "ben")}
        self.openers = {name: acme.api(getattr(acme, name)) for name in ("alice", "ben")}
        self.openers["ada"] = acme.token_client("agent", agent=acme.agent)
        self.here, self.version = list(self.sessions), 0
        self.given, self.chats, self.held, self.sent, self.seen = [], [], [], [], Counter()

    def version_of(self, connector):
        return self.version if connector == "acme-crm" else 0

    def open(self, step):
        giver = self.random.choice(self.here)
        self.chats = [*self.chats[-3:], Chat(giver, open_run(self.openers[giver]))]

    def give(self, step):
        giver, connector = self.random.choice(self.here), self.random.choice(["acme-crm", "web"])
        after = {it for it in ("acme-crm", "web") if self.random.random() < 0.8}
        most, left = self.random.randint(4, 9), self.random.randint(1, 3)
        reply = give(
            self.sessions[giver],
            connector=connector,
            tools=["update" if connector == "acme-crm" else "search"],
            covers="triggers" if giver == "ada" else "me",
            when=f"arguments.size <= {most} && arguments.step > {step}",
            calls_per_day=left,
            after_reading=sorted(after),
        )
        self.given.append(Given(reply["id"], giver, connector, self.version_of(connector), most, left, after))

    def withdraw(self, step):
        if self.given:
            it = self.given.pop(self.random.randrange(len(self.given)))
            self.sessions[it.giver].delete(f"/api/standing-approvals/{it.id}").raise_for_status()
            # Chance alone seldom makes a call that only this one covered.
            self.place(step, Chat(it.giver, open_run(self.openers[it.giver])), "acme-crm", "update", 0)

    def drift(self, step):
        self.version = 1 - self.version
        self.crm.tools[1]["description"] = f"Version {self.version}"
        self.sessions["ada"].post("/api/connectors/acme-crm/refresh").raise_for_status()

    def offboard(self, step):
        self.sessions["ada"].delete(f"/api/people/{self.acme.ben.pk}").raise_for_status()
        self.here.remove("ben")
        self.given = [it for it in self.given if it.giver != "ben"]

    def call(self, step):
        chat, size = self.random.choice(self.chats), self.random.randint(0, 9)
        connector, name = self.random.choice([("acme-crm", "find"), *[("acme-crm", "update"), ("web", "search")] * 2])
        self.place(step, chat, connector, name, size)

    def place(self, step, chat, connector, name, size):
        reply = chat.run.call(name, {"step": step, "size": size}, connector=connector)
        covering = [
            it
            for it in self.given
            if (it.giver, it.connector, it.version) == (chat.giver, connector, self.version_of(connector))
            and it.left
            and size <= it.most
            and chat.read <= it.after
        ]
        if chat.giver not in self.here:
            outcome = "refused"
        elif name == "find" or (name == "search" and "acme-crm" not in chat.read):
            outcome = "free"
        elif covering:
            outcome = "covered"
            covering[0].left -= 1
        else:
            outcome = "waits"
            self.held.append((chat, reply.json(), step, connector, self.version_of(connector)))
        assert reply.status_code in {"refused": (401, 403), "waits": (202,)}.get(outcome, (200,)), (step, reply.text)
        if outcome in ("free", "covered"):
            self.note_sent(chat, step, connector)
        self.seen[name, outcome] += 1

    def decide(self, step):
        if self.held:
            chat, call, placed_at, connector, version = self.held.pop(self.random.randrange(len(self.held)))
            verdict = self.random.choice(["approve", "approve", "reject"])
            decide(self.sessions[chat.giver], call, verdict)
            if verdict == "approve" and chat.giver in self.here and version == self.version_of(connector):
                self.note_sent(chat, placed_at, connector)
                self.seen["approved"] += 1

    def note_sent(self, chat, step, connector):
        self.sent.append(step)
        chat.read.add(connector)


@pytest.mark.parametrize("seed", [1, 2])
def test_nothing_is_sent_without_a_decision_that_covers_it(acme, web, seed):
    with FakeMcp([tool("find"), tool("update", "write", description="Version 0")], key={"company-key"}) as crm:
        add_connector(acme, crm.url, label="confidential", acting_for=True)
        world = World(acme, crm, web, Random(seed))
        odds = {world.call: 24, world.give: 7, world.open: 4, world.decide: 4, world.withdraw: 3, world.drift: 1}
        steps = [world.open, *world.random.choices(list(odds), list(odds.values()), k=160)]
        steps.insert(110, world.offboard)
        for number, step in enumerate(steps):
            step(number)
            assert sorted(call.arguments["step"] for call in (*crm.calls, *web.calls)) == sorted(world.sent), number
    assert {(name, it) for name in ("update", "search") for it in ("covered", "waits")} | {"approved"} <= set(
        world.seen
    )
