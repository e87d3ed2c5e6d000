"""The chain's state, retention, and the arguments that an organisation keeps for its auditors."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from audit import chain, checkpoints, retention
from audit.models import Chain, Checkpoint, Unchained
from audit.text import printable
from audit.types import EventType
from connectors.broker.calls import payloads
from connectors.broker.models import Call, Payload
from people import validators
from people.changes import changing, record, record_change
from people.errors import Conflict, Forbidden, NotFound
from people.principal import Principal
from vault.sealing import load_keyring

# The floor keeps an admin from removing the record of what they have just done.
SHORTEST_RETENTION_DAYS = 30
LONGEST_RETENTION_DAYS = 36_500

_BROKEN = "The chain was altered outside Patchbay. Ask the operator to run: patchbay audit verify"


@dataclass(frozen=True)
class ChainState:
    chain: Chain
    signed: bool
    """About the chain's two ends only. Verifying every event is the command's job."""
    waiting: int
    last_stored: Checkpoint | None

    @property
    def checkpoint(self) -> Checkpoint | None:
        return checkpoints.sign_end(self.chain) if self.signed and self.chain.number else None


def require_reader(by: Principal, what: str) -> None:
    if not by.reads_record:
        raise Forbidden(f"Only an admin or an auditor can {what}.", code="auditor_required")


def chain_state(*, by: Principal) -> ChainState:
    require_reader(by, "see the chain")
    stored = checkpoints.latest_checkpoint(by.organisation.pk)
    ends = chain.chain_of(by.organisation.pk)
    signed = chain.is_genuine(ends) and (stored is None or stored.number <= ends.number)
    return ChainState(ends, signed, Unchained.objects.filter(organisation_id=by.organisation.pk).count(), stored)


def change_retention(days: int | None, *, by: Principal) -> None:
    """None keeps events for ever."""
    with changing(by):
        by.require_admin("change how long the audit log is kept")
        validators.within("retention_days", days, SHORTEST_RETENTION_DAYS, LONGEST_RETENTION_DAYS)
        try:
            before = retention.set_retention(by.organisation.pk, days)
        except chain.BrokenChain:
            raise Conflict(_BROKEN, code="chain_broken") from None
        record_change(EventType.RETENTION_CHANGED, by, {"retention_days": before}, {"retention_days": days})


def kept_for_auditors(call_id: str) -> QuerySet[Payload]:
    return Payload.objects.filter(call_id=call_id, part=Payload.Part.FOR_AUDITORS, expires_at__gt=timezone.now())


def view_arguments(call_id: str, *, by: Principal) -> Any:
    """The viewing is committed to the audit log before anything is shown."""
    by.require_session("read a call's arguments")
    require_reader(by, "read a call's arguments")
    call_id = printable(call_id.strip().lower(), 80)
    with changing(by):
        kept = payloads.fetch(load_keyring(), [call_id], Payload.Part.FOR_AUDITORS)
        if call_id not in kept:
            raise NotFound("No arguments are kept for this call.")
        about = Call.objects.filter(pk=call_id).values_list("about", flat=True).first() or {}
        named = {name: about.get(name, "") for name in ("person", "agent", "connector", "tool", "run")}
        record(EventType.ARGUMENTS_VIEWED, by, call=call_id, **named)
    return kept[call_id]
