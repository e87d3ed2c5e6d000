"""Random conversations put to the pure gate, against a model that follows each result."""

from dataclasses import replace
from random import Random

from connectors.broker.gate.approval import needs_approval
from connectors.broker.gate.facts import GiftFacts
from connectors.broker.gate.flow import possible_leak, source_of
from connectors.broker.gate.reading import NOTHING, UNKNOWN, WEBHOOK, Reading
from tests.connectors.broker.calls.test_gate import _run, _tool

LABELS = ["internal", "internal", "confidential", "personal"]


def _reads(random):
    sample = _tool(random)
    return [
        replace(
            sample,
            id=f"{slug} {name}",
            name=name,
            kind="read",
            connector=replace(sample.connector, id=slug, slug=slug, name=slug),
            outside=random.random() < 0.5,
            sensitive=random.random() < 0.08,
            gifts=tuple(GiftFacts("Set", label, None, None) for label in random.sample(LABELS, random.randint(1, 2))),
        )
        for slug in ("crm", "web")
        for name in ("find", "fetch")
    ]


def _is_private(tool):
    return tool.sensitive or any(gift.label != "internal" for gift in tool.gifts)


def test_a_read_waits_exactly_when_it_could_carry_private_data_away():
    random, seen = Random(15), set()
    for _ in range(1500):
        run, tools = _run(random), _reads(random)
        start = random.choice([None, None, WEBHOOK, UNKNOWN])
        read, results = NOTHING.plus(start) if start else NOTHING, []
        for tool in random.choices(tools, k=6):
            private = start is UNKNOWN or any(_is_private(it) for it in results if it is not tool)
            escapes_the_pin = not tool.sensitive and any(it.sensitive for it in results)
            waits = needs_approval(run, tool, read=read)
            assert waits == ((tool.outside and private) or escapes_the_pin)
            assert not needs_approval(run, tool, read=NOTHING)
            assert possible_leak(replace(tool, method="resources/list"), read) is None
            seen.add(getattr(possible_leak(tool, read), "code", None))
            if not waits or random.random() < 0.5:
                results.append(tool)
                read = Reading.from_json(read.plus(source_of(run, tool)).to_json())
            assert read.connector_ids == {it.connector.id for it in results}
    assert seen == {None, "reaches_outside", "sensitive"}
