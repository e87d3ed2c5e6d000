"""Properties of the pure gate, over random facts."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.broker.gate import facts
from connectors.broker.gate.approval import binding, needs_approval
from connectors.broker.gate.checks import Check, decide
from connectors.broker.gate.reading import NOTHING, WEBHOOK
from connectors.broker.gate.standing import cover
from connectors.toolsets.rules import Exposure, Limit
from connectors.upstream.source import Endpoint
from vault.keys import SealedKey, Slot

NOW = datetime(2030, 1, 1, tzinfo=UTC)
LATER = NOW + timedelta(hours=1)
RISKS = ["low", "medium", "high", "critical"]
CLEARED_FOR = {
    "internal": {"internal"},
    "confidential": {"internal", "confidential"},
    "restricted": {"internal", "confidential", "personal"},
}

seeded = settings(derandomize=True, max_examples=400, deadline=None, database=None)


def mostly(random, usual, *others):
    """Leans towards what passes, so that cases reach the later checks."""
    return usual if random.random() < 0.85 else random.choice(others)


def _tool(random):
    connector = facts.ConnectorFacts(
        id="crm",
        slug="crm",
        name="CRM",
        state=mostly(random, "live", "draft", "paused", "needs_attention"),
        endpoint=Endpoint("crm", "mcp", "https://crm.example/", key_format=mostly(random, "bearer", "none")),
        slot=Slot("crm", "crm", "endpoint"),
        key_mode=random.choice(["company", "each_person", "both"]),
        company_key=mostly(random, SealedKey("company", None, True, b""), None, SealedKey("company", None, False, b"")),
        acting_for_header=random.choice(["", "X-Acting-For"]),
        hourly_limit=mostly(random, None, 1, 5),
        allow_destructive=mostly(random, True, False),
        note_for_agents="",
        text_cap=None,
    )
    gifts = []
    for number in range(mostly(random, 1, 0, 2, 3)):
        label = random.choice(["internal", "confidential", "personal"])
        limit = mostly(random, None, Limit(frozenset({"sales"}), frozenset()), Limit(frozenset(), frozenset({"hr"})))
        reach = Exposure(label, frozenset({"tool"}), None, frozenset({"everybody"}))
        gifts.append(facts.GiftFacts(f"Set {number}", label, limit, random.choice([reach, None])))
    return facts.ToolFacts(
        id="tool",
        name="tool",
        connector=connector,
        kind=random.choice(["read", "write", "destructive"]),
        risk=random.choice(RISKS),
        on=mostly(random, True, False),
        state=mostly(random, "ok", "paused", "gone"),
        needs_own_key=random.choice([True, False]),
        digest="digest",
        definition="{}",
        served="{}",
        gifts=tuple(gifts),
    )


def _run(random):
    own_key = SealedKey("own", "alice", mostly(random, True, False), b"")
    person = facts.PersonFacts(
        id="alice",
        email="alice@acme.example",
        name="Alice",
        active=mostly(random, True, False),
        admin=mostly(random, False, True),
        team_ids=frozenset({random.choice(["sales", "support"])}),
        roles=frozenset(),
        password_digest="",
        keys=mostly(random, {"crm": own_key}, {}),
        allowed_front_ends=frozenset(random.choice([(), ("opener",)])),
    )
    delegations = tuple(
        facts.DelegationFacts(
            f"delegation {number}",
            mostly(random, None, "alice", "ben", "sales"),
            False,
            False,
            mostly(random, None, NOW, LATER),
            mostly(random, "critical", *RISKS),
            mostly(random, None, 1, 5),
        )
        for number in range(mostly(random, 1, 0, 2))
    )
    clearance = mostly(random, "restricted", "internal", "confidential")
    is_open = not delegations and random.choice([True, False])
    agent = facts.AgentFacts("agent", "agent", "Agent", True, clearance, is_open, delegations, "", False, 1, 1, (), {})
    kind = random.choice(["person", "person", "front_end", "agent"])
    opener = facts.Opener(kind, "Opener", "opener", revoked=mostly(random, False, True))
    asked = kind != "agent"
    person = person if asked else random.choice([person, None])
    origin = "ask" if asked else "schedule"
    return facts.RunFacts("run", None, agent, person, origin, asked, opener, "", "talk", LATER, rules=None)


def _case(random):
    run, tool = _run(random), _tool(random)
    today = {delegation.id: 3 for delegation in run.agent.delegations}
    ended, read = mostly(random, False, True), random.choice([NOTHING.plus(WEBHOOK), NOTHING])
    return run, tool, facts.Moment(NOW, ended, read, {"crm": 3}, today)


cases = st.randoms(use_true_random=True).map(lambda random: [_case(random) for _ in range(10)])


@seeded
@given(cases)
def test_an_allowed_call_meets_every_condition(batch):
    for run, tool, moment in batch:
        decision, connector, person = decide(run, tool, moment), tool.connector, run.person
        if decision.refusal:
            continue
        assert list(decision.results) == list(Check)
        assert (moment.run_ended, run.opener.revoked) == (False, False)
        assert person is None or person.active
        assert (connector.state, tool.state, tool.on) == ("live", "ok", True)
        assert tool.kind != "destructive" or connector.allow_destructive
        assert connector.hourly_limit in (None, 5)
        unwarned = decision.key_kind == "company" and not connector.acting_for_header and run.asked and not person.admin
        assert any(
            gift.label in CLEARED_FOR[run.agent.clearance]
            and (gift.limit is None or (person and gift.limit.team_ids & person.team_ids))
            and (not unwarned or gift.label == "internal" or gift.acknowledged)
            for gift in tool.gifts
        )
        if not run.agent.open_to_anyone:
            [used] = [delegation for delegation in run.agent.delegations if delegation.id == decision.delegation_id]
            assert used.expires_at != NOW
            assert used.daily_budget != 1
            assert RISKS.index(tool.risk) <= RISKS.index(used.risk_limit)
            assert person is None or used.subject_id in (None, person.id, *person.team_ids)


@seeded
@given(cases)
def test_the_key_follows_the_mode_and_never_falls_back(batch):
    for run, tool, moment in batch:
        decision, connector = decide(run, tool, moment), tool.connector
        if decision.refusal:
            continue
        if connector.endpoint.key_format == "none":
            assert decision.key is None
        elif connector.key_mode == "each_person" or (connector.key_mode == "both" and tool.needs_own_key):
            assert (decision.key.person_id, decision.key.works, run.asked) == ("alice", True, True)
            assert run.opener.kind == "person" or run.person.allowed_front_ends
        else:
            assert (decision.key.person_id, decision.key.works) == (None, True)


@seeded
@given(cases)
def test_the_offer_is_what_could_be_called_but_for_a_key(batch):
    for run, tool, moment in batch:
        decision = decide(run, tool, moment)
        if decision.refusal is None:
            assert decision.offered
        elif decision.offered:
            keyed = {"crm": SealedKey("own", "alice", True, b"")}
            mended = replace(run.person, keys=keyed, allowed_front_ends=frozenset({"opener"}))
            assert decide(replace(run, person=mended), tool, moment).refusal is None


@seeded
@given(cases)
def test_only_an_asked_write_outside_review_mode_goes_by_standing_approval(batch):
    for run, tool, moment in batch:
        decision = decide(run, tool, moment)
        whose = ("alice", "alice@acme.example", "Alice", False, "agent", "crm", "me")
        standing = (facts.StandingFacts("given", *whose, {tool.name: [binding(tool, decision)]}, LATER, None),)
        run = replace(run, person=run.person and replace(run.person, standing=standing))
        assert needs_approval(run, tool) == (tool.kind != "read")
        if decision.refusal is None and needs_approval(run, tool):
            expected = run.may_use_own_keys and tool.kind == "write" and not moment.review_mode
            assert cover(run, tool, decision, moment, {"given": ""}, lambda _: 0).is_whole == expected


def test_the_cases_reach_both_answers_and_every_code():
    random = Random(1)
    refusals = [decide(*_case(random)).refusal for _ in range(4000)]
    assert refusals.count(None) > 300
    assert len({refusal.code for refusal in refusals if refusal}) == 19
