"""Pins a conversation whose earlier results have since been marked sensitive: each request sends them again."""

from django.db import transaction

from connectors.assistant.chats.transcript import Step
from connectors.assistant.turns.lease import TurnLease
from connectors.broker.access import Access
from connectors.broker.calls import pin
from connectors.broker.gate.snapshot import find_run
from connectors.broker.models import Conversation
from connectors.broker.store.batch import CallBatch
from people.levels import CLEARANCE_RANK, Clearance
from people.scope import tenant_scope


def clearance_of(lease: TurnLease) -> str:
    """What any model needs that is to read this conversation, or a part of it that an agent passes on."""
    return max((step.clearance for step in _steps(lease)), key=CLEARANCE_RANK.__getitem__, default=Clearance.INTERNAL)


def pin_if_sensitive(lease: TurnLease, run_id: str, access: Access) -> None:
    """Before each request to a model."""
    read = {(step.connector, step.tool): step for step in _steps(lease) if step.tool and step.was_sent}
    with tenant_scope(lease.turn.organisation_id):
        if not read or Conversation.objects.filter(pk=lease.turn.chat.conversation_id, pinned=True).exists():
            return
        marked = pin.marked_now(read)
        step = next((step for name, step in read.items() if name in marked), None)
        if step is None:
            return
        run = find_run(run_id)
        about = {"connector": step.connector, "tool": step.tool, "person": run.person.email if run.person else ""}
        with transaction.atomic():
            batch = CallBatch([run])
            pin.pin(batch, run, access.actor_in(run), step.call_id, about)
            batch.flush()


def _steps(lease: TurnLease) -> list[Step]:
    return [step for it in (*lease.earlier, lease.transcript) for step in it.work.every_step()]
