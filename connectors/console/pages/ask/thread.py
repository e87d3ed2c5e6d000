"""Turns, as the page draws them."""

import json
from dataclasses import dataclass, field

from django.utils.safestring import SafeString

from connectors.assistant.chats.seals import draft_of, transcript_of
from connectors.assistant.chats.transcript import DROPPED, PENDING, STARTED, Step, Transcript
from connectors.assistant.models import Chat, Turn
from connectors.assistant.turns.outcomes import capped
from connectors.broker.models import Status
from connectors.console.pages.ask import markdown
from connectors.console.pages.ask.cards import ApprovalCard, KeyCard, approval_card, key_cards
from connectors.console.pages.connectors.keys import OwnKeyForm
from people.principal import Principal
from vault.sealing import Keyring, load_keyring

_SHOWN_CHARACTERS = 2000
_LOOKS: dict[str, tuple[str, str, str]] = {
    PENDING: ("Next", "neutral", "clock"),
    STARTED: ("Running", "info", "clock"),
    Status.RUNNING: ("Running", "info", "clock"),
    DROPPED: ("Outcome not read", "warning", "alert-triangle"),
    Status.WAITING: ("Waiting for approval", "warning", "clock"),
    Status.OK: ("Done", "success", "check"),
    Status.TOOL_ERROR: ("Tool error", "danger", "alert-circle"),
    Status.FAILED: ("Failed", "danger", "alert-circle"),
    Status.REFUSED: ("Refused", "danger", "ban"),
    Status.REJECTED: ("Rejected", "neutral", "x"),
    Status.EXPIRED: ("Not sent", "neutral", "minus"),
}


@dataclass(frozen=True)
class ShownStep:
    step: Step
    label: str
    tone: str
    icon: str
    inner: list["ShownStep"]

    @property
    def arguments(self) -> str:
        arguments = self.step.arguments
        return capped(json.dumps(arguments, indent=2, ensure_ascii=False), _SHOWN_CHARACTERS) if arguments else ""

    @property
    def result(self) -> str:
        return "" if self.step.message or self.step.is_open else capped(self.step.told, _SHOWN_CHARACTERS)


@dataclass(frozen=True)
class ShownRound:
    text: SafeString
    steps: list[ShownStep]
    moved_to: str
    """The local model, in the conversation's first round under the pin."""


@dataclass
class ShownTurn:
    turn: Turn
    transcript: Transcript
    rounds: list[ShownRound]
    draft: SafeString
    approval: ApprovalCard | None
    keys: list[KeyCard] = field(default_factory=list)

    @property
    def delivery(self) -> str:
        return capped(self.transcript.work.delivery or "", _SHOWN_CHARACTERS)

    @property
    def keys_are_ready(self) -> bool:
        return bool(self.keys) and not any(card.lacks for card in self.keys)

    @property
    def mark(self) -> str:
        """Differs whenever the turn must be drawn again, which loses whatever is being typed into its cards."""
        approved = len(self.approval.approval.approved_by) if self.approval else ""
        return f"{self.turn.pk}.{self.turn.version}.{approved}.{'-'.join(card.lacks for card in self.keys)}"


def whole_thread(chat: Chat, by: Principal, sent: OwnKeyForm | None = None) -> list[ShownTurn]:
    keyring = load_keyring()
    shown = [_show(turn, keyring, by) for turn in chat.turns.order_by("pk")]
    shown[-1].keys = key_cards(shown[-1].turn, shown[-1].transcript, by, sent)
    return shown


def last_turn(chat: Chat, by: Principal) -> ShownTurn:
    shown = _show(chat.turns.latest("pk"), load_keyring(), by)
    shown.keys = key_cards(shown.turn, shown.transcript, by)
    return shown


def _show(turn: Turn, keyring: Keyring, by: Principal) -> ShownTurn:
    transcript, approval = transcript_of(turn, keyring), approval_card(turn, by)
    for step in transcript.work.every_step():
        if step.status == Status.WAITING and approval is None:  # Decided, but the turn has yet to read the outcome.
            step.status = STARTED
    rounds, pinned = [], transcript.began_pinned
    for round in transcript.work.rounds:
        moved_to = round.model if round.pinned and not pinned else ""
        rounds.append(ShownRound(markdown.render(round.text), list(map(_show_step, round.steps)), moved_to))
        pinned |= round.pinned
    draft = markdown.render(transcript.unfinished or draft_of(turn, keyring))
    return ShownTurn(turn, transcript, rounds, draft, approval)


def _show_step(step: Step) -> ShownStep:
    label, tone, icon = _LOOKS[step.status]
    if step.code == "outcome_unknown":
        label, tone = "Outcome unknown", "warning"
    elif step.needs_key:
        label, tone, icon = "Needs your key", "warning", "key"
    return ShownStep(step, label, tone, icon, list(map(_show_step, step.handed.steps)) if step.handed else [])
