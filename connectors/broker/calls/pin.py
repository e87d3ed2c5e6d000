"""Pins a conversation before a sensitive result can reach it, whether the call is new or read again."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db import transaction

from audit import writer
from audit.types import Actor, EventType
from connectors.broker.calls.events import About
from connectors.broker.gate.facts import RunFacts
from connectors.broker.gate.flow import source_of
from connectors.broker.gate.reading import UNKNOWN, Provenance, Reading
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.gate.stored_results import tool_of
from connectors.broker.models import Call, Repeat
from connectors.broker.store.batch import CallBatch
from connectors.registry.models import Connector, Tool
from people.scope import tenant_scope


def pin(batch: CallBatch, run: RunFacts, actor: Actor, call_id: str, about: About) -> None:
    if not batch.is_pinned(run):
        batch.pin(run)
        batch.note_read(run, earlier_source(run, about, batch.read_by(run))._replace(sensitive=True))
        cause: dict[str, Any] = {"connector": about["connector"], "tool": about["tool"], "call": call_id}
        whose: dict[str, Any] = {"run": run.id, "agent": run.agent.slug, "person": about["person"]}
        batch.add_event(writer.event(EventType.CONVERSATION_PINNED, run.tenant.id, actor, **whose, **cause))


def earlier_source(run: RunFacts, about: About, read: Reading) -> Provenance:
    """Of a call made earlier. If the agent has lost its tool since, what the conversation noted then stands."""
    if tool := tool_of(run, about):
        source = source_of(run, tool)
        if not tool.is_open_ended:
            return source
    else:
        source = min((it for it in read.sources if it.slug == about["connector"]), default=UNKNOWN)
    return source._replace(sensitive=True) if about.get("local_only") else source


def marked_now(names: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """The sensitive ones among (connector, tool) pairs. It asks the rows, since the agent may have lost the tool."""
    if not names:
        return set()
    connectors = set(Connector.objects.filter(sensitive=True).values_list("slug", flat=True))
    marked = Tool.objects.filter(sensitive=True, name__in={tool for _, tool in names})
    tools = set(marked.values_list("connector__slug", "name"))
    return {name for name in names if name in tools or name[0] in connectors}


def local_only(run: RunFacts, abouts: Mapping[str, About]) -> set[str]:
    """The ids of those earlier calls whose results were local-only then, or whose tools are sensitive now."""
    names = {call_id: (about["connector"], about["tool"]) for call_id, about in abouts.items()}
    with tenant_scope(run.tenant.id):
        marked = marked_now(set(names.values()))
    return {call_id for call_id, about in abouts.items() if about.get("local_only") or names[call_id] in marked}


def note_results(run: RunFacts, calls: Sequence[Call], read: Reading) -> Reading:
    """Before stored outcomes are given out. They are new to a conversation that has started afresh."""
    sources = {earlier_source(run, call.about, read) for call in calls}
    if sources <= read.sources:
        return read
    with transaction.atomic():
        batch = CallBatch([run])
        for source in sources:
            batch.note_read(run, source)
        batch.flush()
    return batch.read_by(run)


def pin_readers(run: RunFacts, calls: Sequence[Call], actor: Actor) -> None:
    """Before stored results are given out. An opener's token names no run, so every run that may read is pinned."""
    repeats = Repeat.objects.filter(call_id__in=[call.pk for call in calls], run__conversation__pinned=False)
    readers = [(snapshot().run(run_id), call_id) for run_id, call_id in repeats.values_list("run_id", "call_id")]
    if not CallBatch([run], lock=False).is_pinned(run):
        readers.append((run, calls[0].pk))
    if readers:
        abouts = {call.pk: call.about for call in calls}
        with transaction.atomic():
            batch = CallBatch([reader for reader, _ in readers])
            for reader, call_id in readers:
                pin(batch, reader, actor, call_id, abouts[call_id])
            batch.flush()
