"""The offer judges one tool of each sort, and must give what judging every tool would."""

from dataclasses import replace
from random import Random

from connectors.broker.gate.checks import decide
from connectors.broker.offer import offered_tools
from tests.connectors.broker.calls.test_gate import _case, _tool


def test_tools_that_differ_in_any_one_way_are_judged_as_if_alone():
    random, split_by = Random(5), set()
    for _ in range(500):
        run, tool, moment = _case(random)
        other = replace(_tool(random), id="other", name="other", digest="other", definition="[]", served="[]")
        other = replace(other, connector=replace(other.connector, id="other"))
        moment = replace(moment, calls_this_hour={"crm": 3, "other": 3})
        for field in tool.__dataclass_fields__:
            pair = (tool, replace(tool, **{field: getattr(other, field)}))
            expected = [it for it in pair if decide(run, it, moment).offered]
            assert offered_tools(replace(run, agent=replace(run.agent, tools=pair)), moment) == expected
            if len(expected) == 1:
                split_by.add(field)
    assert split_by == {"id", "connector", "kind", "risk", "on", "state", "needs_own_key", "gifts"}
