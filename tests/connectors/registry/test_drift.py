import random
from dataclasses import replace

import pytest

from connectors.registry.kinds import Kind, ToolState, default_risk
from connectors.registry.tools.definitions import Definition
from connectors.registry.tools.drift import KnownTool, compare, confirm, is_unknown_tool
from people.levels import Risk
from tests.connectors.registry.samples import obj

READ = Definition("t", annotations={"readOnlyHint": True})
WRITE = Definition("t", annotations={"readOnlyHint": False})
DESTRUCTIVE = Definition("t", annotations={"destructiveHint": True})
HINTLESS = Definition("t")
REWORDED = replace(READ, description="New words")


def known(definition, **fields):
    return KnownTool(
        definition, **{"kind": definition.kind, "risk": default_risk(definition.kind), "on": True, **fields}
    )


def relist(tool, *listed, first=False, automatic=False, hold=False):
    comparison = compare([tool] if tool else [], listed, first=first, automatic=automatic, hold_changes=hold)
    return comparison.tools["t"], [(change.code, change.waits) for change in comparison.changes]


def test_tools_arrive_off_and_are_new_after_the_first_listing():
    assert relist(None, READ, first=True) == (known(READ, on=False), [])
    assert relist(None, READ) == (known(READ, on=False, state="new"), [("new", True)])


def test_a_changed_description_applies():
    assert relist(known(READ), REWORDED) == (known(REWORDED), [("changed", False)])


def test_the_diff_covers_every_field():
    after = Definition("t", "T", "D", obj(a={}), obj(b={}), {"readOnlyHint": True, "title": "A"})
    [change] = compare([known(READ)], [after], first=False, automatic=True, hold_changes=False).changes
    lines = {part["field"]: part["lines"] for part in change.diff}
    assert list(lines) == ["title", "description", "input_schema", "output_schema", "annotations"]
    assert lines["description"] == ["+D"]


def test_holding_changes_pauses_chosen_tools_only():
    assert relist(known(READ), REWORDED, hold=True) == (known(READ, state="paused", pending=REWORDED), [("held", True)])
    assert relist(known(READ, on=False), REWORDED, hold=True)[0] == known(REWORDED, on=False)


@pytest.mark.parametrize(
    ("before", "after", "code", "risk"),
    [
        (READ, WRITE, "does_more", "medium"),
        (READ, HINTLESS, "does_more", "medium"),
        (WRITE, DESTRUCTIVE, "does_more", "high"),
        (WRITE, READ, "now_reads", "medium"),
        (DESTRUCTIVE, READ, "now_reads", "high"),
    ],
)
def test_a_chosen_tool_waits_for_confirmation_or_for_the_change_to_be_undone(before, after, code, risk):
    paused, changes = relist(known(before), after)
    assert (paused, changes) == (known(before, state="paused", pending=after), [(code, True)])
    assert relist(paused, after) == (paused, [])
    assert confirm(paused) == known(after, risk=risk)
    assert relist(paused, before) == (known(before), [("changed_back", False)])


def test_other_changes_of_kind_apply():
    assert relist(known(DESTRUCTIVE), WRITE) == (known(WRITE, risk="high"), [("kind_changed", False)])
    assert relist(known(DESTRUCTIVE, on=False), READ) == (known(READ, on=False), [("kind_changed", False)])


@pytest.mark.parametrize(
    "change", [{"description": "D"}, {"input_schema": obj(a={})}, {"annotations": READ.annotations}]
)
def test_a_mark_lapses_when_the_tool_changes(change):
    marked, after = known(HINTLESS, kind=Kind.READ, risk=Risk.LOW, marked_read=True), replace(HINTLESS, **change)
    paused, changes = relist(marked, after)
    assert (paused.state, changes) == ("paused", [("mark_lapsed", True)])
    assert confirm(paused) == known(after)
    assert relist(replace(marked, on=False), after)[0] == known(after, on=False)


def test_a_mark_outlives_a_new_title():
    tool, _ = relist(known(HINTLESS, kind=Kind.READ, marked_read=True), replace(HINTLESS, title="T"))
    assert (tool.state, tool.kind, tool.marked_read) == ("ok", "read", True)


@pytest.mark.parametrize(("after", "risk"), [(READ, "medium"), (DESTRUCTIVE, "high")])
def test_a_dropped_tool_is_gone_and_returns_new_and_off(after, risk):
    gone, changes = relist(known(WRITE, needs_own_key=True))
    assert (gone.state, changes) == ("gone", [("gone", True)])
    assert relist(gone) == (gone, [])
    assert relist(gone, after) == (
        known(after, on=False, state="new", risk=risk, needs_own_key=True),
        [("returned", True)],
    )


def test_an_empty_automatic_listing_changes_nothing_while_tools_are_in_use():
    assert relist(known(READ), automatic=True) == (known(READ), [])
    assert relist(known(READ, on=False), automatic=True)[0].state == "gone"


def test_reordered_keys_are_no_change():
    tool = known(replace(READ, input_schema=obj(a={}, b={})))
    assert relist(tool, replace(READ, input_schema=obj(b={}, a={})), hold=True) == (tool, [])


@pytest.mark.parametrize("seed", range(200))
def test_no_listing_switches_a_tool_on_or_lets_it_skip_approval(seed):
    chance = random.Random(seed)
    versions = [replace(base, description=text) for base in (READ, WRITE, DESTRUCTIVE, HINTLESS) for text in "ab"]
    tool, listed = known(WRITE, on=False), WRITE
    accepted_as_read = False
    vouched_for = None
    for _ in range(50):
        action = chance.choice(["list", "list", "drop", "switch", "confirm", "mark"])
        if action in ("list", "drop"):
            was_on, listed = tool.on, chance.choice(versions) if action == "list" else listed
            tool, _ = relist(
                tool, *[listed] * (action == "list"), automatic=chance.random() < 0.5, hold=chance.random() < 0.3
            )
            assert was_on or not tool.on
        elif action == "switch" and (tool.on or tool.state in ("ok", "new")):
            tool = replace(tool, on=not tool.on, state=ToolState.OK if tool.state == "new" else tool.state)
            accepted_as_read = tool.on and tool.kind == "read"
        elif action == "confirm" and tool.state == "paused":
            tool = confirm(tool)
            accepted_as_read = tool.kind == "read"
        elif action == "mark" and tool.state == "ok" and tool.definition.hintless:
            tool, vouched_for, accepted_as_read = replace(tool, kind=Kind.READ, marked_read=True), listed, True
        if tool.on and tool.state == "ok":
            assert tool.definition == listed
            assert tool.kind == listed.kind or (tool.kind == "read" and listed == vouched_for)
            assert tool.kind != "read" or accepted_as_read


def error_result(text, is_error=True):
    return {"result": {"isError": is_error, "content": [{"type": "text", "text": text}]}}


@pytest.mark.parametrize(
    ("answer", "unknown"),
    [
        ({"rpc_code": -32602, "rpc_message": "Tool find not found"}, True),
        ({"rpc_code": -32602, "rpc_message": "Unknown tool: find"}, True),
        ({"rpc_code": -32602, "rpc_message": "tool 'find' not found: tool not found"}, True),
        ({"rpc_code": -32602, "rpc_message": "Invalid arguments for tool find: lead not found"}, False),
        ({"rpc_code": -32603, "rpc_message": "Unknown tool: find"}, False),
        (error_result("Unknown tool: find"), True),
        (error_result("MCP error -32602: Tool find not found"), True),
        (error_result("Unknown tool: find_more"), False),
        (error_result("The log says Unknown tool: find"), False),
        (error_result("Unknown tool: find", is_error=False), False),
        ({"result": {"isError": True, "content": None}}, False),
    ],
)
def test_an_unknown_tool_is_told_from_other_errors(answer, unknown):
    assert is_unknown_tool("find", **answer) is unknown
