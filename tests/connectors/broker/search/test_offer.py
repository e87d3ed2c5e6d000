"""The offer judges one tool of each sort, and must give what judging every tool would."""

from dataclasses import replace
from random import Random

from connectors.broker.gate.checks import decide
from connectors.broker.gate.facts import IDENTITY
from connectors.broker.offer import offered_tools
from tests.connectors.broker.calls.test_gate import _case, _tool


def test_tools_that_differ_in_any_one_way_are_judged_as_if_alone():
    random, split_by = Random(5), set()
    for _ in range(500):
        run, tool, moment = _case(random)
        other = replace(_tool(random), id="other", name="other", digest="other", definition="[]", served="[]")
        other = replace(other, connector=replace(other.connector, id="other"))
        if (key := tool.connector.company_key) and random.random() < 0.3:
            tool = replace(tool, connector=replace(tool.connector, company_key=replace(key, lacking={"tool": []})))
        moment = replace(moment, calls_this_hour={"crm": 3, "other": 3})
        for field in tool.__dataclass_fields__:
            pair = (tool, replace(tool, **{field: getattr(other, field)}))
            expected = [it for it in pair if decide(run, it, moment).offered]
            assert offered_tools(replace(run, agent=replace(run.agent, tools=pair)), moment) == expected
            if len(expected) == 1:
                split_by.add(field)
    assert split_by == {"id", "name", "connector", "kind", "risk", "on", "state", "needs_own_key", "gifts"}


class Opaque(str):
    """Text that can be quoted in a message, and not examined."""

    def _refuse(self, *args):
        raise AssertionError("A check turns on which tool this is. Add that to ToolFacts.likeness.")

    __eq__ = __ne__ = __hash__ = __contains__ = __len__ = __getitem__ = __iter__ = _refuse
    startswith = endswith = lower = casefold = split = _refuse


def test_no_check_turns_on_what_the_likeness_leaves_out():
    random = Random(6)
    for _ in range(2000):
        run, tool, moment = _case(random)
        if run.person and run.person.keys:
            # A scope that a person's own key lacks is theirs to mend, so it never takes a tool off the offer.
            run = replace(run, person=replace(run.person, keys={"crm": replace(run.person.keys["crm"], lacking=())}))
        expected, _ = decide(run, tool, moment).offered, tool.likeness
        vars(tool).update({name: Opaque(name) for name in IDENTITY})
        assert decide(run, tool, moment).offered == expected
