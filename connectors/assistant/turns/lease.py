"""One process's hold on a turn. Every write names the holder, so one that was replaced or stopped changes nothing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from audit.ids import new_id
from connectors.assistant.chats.lifecycle import close_open_steps, end_its_runs
from connectors.assistant.chats.seals import seal_draft, seal_title, seal_transcript, transcript_of
from connectors.assistant.chats.transcript import Transcript
from connectors.assistant.models import Chat, Turn, TurnState
from connectors.assistant.triggers.notices import tell_of_ending
from connectors.broker.models import UNFINISHED, Call, Origin
from people.changes import changing
from people.principal import Principal
from people.scope import tenant_scope
from vault.sealing import Keyring, load_keyring

_LEAST_WAIT = timedelta(seconds=5)


class Lost(Exception):
    """The turn was stopped, deleted or taken over."""


def due_turns() -> QuerySet[Turn]:
    """Those that are new, whose holder has died, or whose call no longer waits."""
    still_waits = Exists(Call.objects.filter(pk=OuterRef("call_id"), status__in=UNFINISHED))
    due = Q(due_at__lte=timezone.now()) | (Q(state=TurnState.WAITING) & ~still_waits)
    return Turn.objects.filter(due, due_at__isnull=False)


@dataclass
class TurnLease:
    """Its methods use the database."""

    turn: Turn
    transcript: Transcript
    earlier: list[Transcript]
    """The conversation's other turns, oldest first."""
    keyring: Keyring

    @classmethod
    def take(cls, organisation_id: str, turn_id: str) -> "TurnLease | None":
        holder = new_id()
        with tenant_scope(organisation_id):
            found = due_turns().filter(pk=turn_id).only("state", "holder", "version").first()
            if found is None:
                return None
            # The version decides a race: the database checks it again once it has the row's lock.
            Turn.objects.filter(pk=turn_id, version=found.version).update(
                holder=holder,
                state=TurnState.WORKING if found.is_under_way else found.state,
                takeovers=F("takeovers") + int(bool(found.holder)),
                version=F("version") + 1,
                sealed_draft=b"",
                due_at=_lapse(),
            )
            related = ("organisation", "chat__agent", "chat__person__organisation", "chat__schedule")
            turn = Turn.objects.including(*related).filter(pk=turn_id, holder=holder).first()
            if turn is None:
                return None
            keyring, earlier = load_keyring(), turn.chat.turns.exclude(pk=turn_id).order_by("pk")
            return cls(turn, transcript_of(turn, keyring), [transcript_of(it, keyring) for it in earlier], keyring)

    @property
    def by(self) -> Principal:
        person = self.turn.chat.person
        return Principal.of_person(person, self.door) if person else Principal.of_system(self.turn.organisation)

    @property
    def door(self) -> str:
        return "web" if self.turn.origin == Origin.ASK else "task"

    def renew(self, draft: str) -> None:
        self._write(sealed_draft=seal_draft(draft, self.turn.pk, self.keyring), due_at=_lapse())

    def save(self, **more: Any) -> None:
        sealed = seal_transcript(self.transcript, self.turn.pk, self.keyring)
        self._write(**{"sealed": sealed, "sealed_draft": b"", "version": F("version") + 1, "due_at": _lapse(), **more})

    def wait_for(self, call_id: str, lapses_at: datetime) -> None:
        """Lets go. A turn that waits for a person costs no process anything."""
        due_at = max(lapses_at, timezone.now() + _LEAST_WAIT)
        self.save(state=TurnState.WAITING, call_id=call_id, holder="", due_at=due_at)

    def end(self, state: TurnState, code: str = "") -> None:
        with changing(self.by):
            if state != TurnState.ANSWERED:
                close_open_steps(self.transcript, by=self.by)
            self.save(state=state, code=code, call_id="")
            self.turn.state = state
            tell_of_ending(self.turn, self.transcript.work.shortfall)

    def settle(self, title: str) -> None:
        """The last step, after the answer is shown: the title needed the run. It changes nothing in the thread."""
        with changing(self.by):
            self._write(holder="", due_at=None)
            end_its_runs(self.transcript, by=self.by)
            if title:
                sealed = seal_title(title, self.turn.chat_id, self.keyring)
                Chat.objects.filter(pk=self.turn.chat_id, titled=False).update(sealed_title=sealed, titled=True)

    def _write(self, **changes: Any) -> None:
        with tenant_scope(self.turn.organisation_id):
            if not Turn.objects.filter(pk=self.turn.pk, holder=self.turn.holder).update(**changes):
                raise Lost


def _lapse() -> datetime:
    return timezone.now() + timedelta(seconds=settings.ASK_LEASE_SECONDS)
