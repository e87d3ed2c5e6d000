"""Streams a conversation's last turn as server-sent events. It reads only the database, so any process can serve it."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from django.db.models.functions import Length
from django.template.loader import render_to_string
from django.utils import timezone

from audit.rows import among
from connectors.assistant.chats.access import readable_chats
from connectors.assistant.chats.seals import draft_of, title_of
from connectors.assistant.models import Turn, TurnState
from connectors.assistant.turns.jobs import start
from connectors.assistant.turns.lease import due_turns
from connectors.broker.models import Approval, Origin
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.console.pages.ask import markdown
from connectors.console.pages.ask.thread import last_turn
from people.api.json import dump
from people.errors import NotFound
from people.fair import in_thread, working_for
from people.principal import Principal
from people.scope import tenant_scope
from vault.sealing import Keyring, load_keyring

_TRUSTED_SECONDS = 15
"""News that comes later is not sent. The browser connects again for it, which checks its session."""
_STREAM_SECONDS = 50
"""Proxies close a connection that has been silent for a minute."""
_AFTER_A_STOP_MS = 1000


def _progress(turn_ids: list[str]) -> dict[str, object]:
    turns = Turn.objects.filter(pk__in=among(turn_ids), due_at__isnull=False)
    return {row[0]: row[1:] for row in turns.values_list("pk", "version", Length("sealed_draft"))}


def _decisions(call_ids: list[str]) -> dict[str, object]:
    approvals = Approval.objects.filter(call__in=among(call_ids))
    return {row[0]: row[1:] for row in approvals.values_list("call", "call__status", "approved_by")}


_TURNS = wakeups.Topic(_progress, announced=True)
_APPROVALS = wakeups.Topic(_decisions)


@dataclass
class TurnWatch:
    chat_id: str
    by: Principal
    mark: str
    """Of the turn as the browser has it."""
    turn_id: str
    keyring: Keyring
    seen: tuple[object, ...] = ()
    decision: object = None
    """How the approval stood that the turn waits for."""

    async def events(self) -> AsyncIterator[bytes]:
        """Ends with `rest`, which says when to come back: never, once the turn is settled."""
        working_for.set(self.by.organisation.pk)
        began, drawn = None, ""
        with wakeups.Watch(self.turn_id) as watch:
            while True:
                watch.reset()
                try:
                    turn, news = await in_db_thread(self._look)
                except NotFound:
                    yield _event("gone", {})
                    return
                if (draft := draft_of(turn, self.keyring)) and ("turn" in news or draft != drawn):
                    drawn = draft
                    news["draft"] = {"html": str(await in_thread(markdown.render, draft))}
                now = time.monotonic()
                age = now - (began := began or now)
                if age > (_TRUSTED_SECONDS if news or turn.due_at is None else _STREAM_SECONDS):
                    yield _event("rest", {"again_in": 0})
                    return
                for name, data in news.items():
                    yield _event(name, data)
                if turn.due_at is None or wakeups.stopping:
                    yield _event("rest", {"again_in": turn.due_at and _AFTER_A_STOP_MS})
                    return
                watch.expect(_TURNS, turn.pk, (turn.version, len(turn.sealed_draft)))
                if turn.state == TurnState.WAITING:
                    watch.expect(_APPROVALS, turn.call_id, self.decision)
                await watch.wait(_STREAM_SECONDS - age, turn.due_at)

    def _look(self) -> tuple[Turn, dict[str, dict[str, Any]]]:
        with tenant_scope(self.by.organisation.pk):
            turn = Turn.objects.get_queryset().defer("sealed").order_by("-pk").fetch(chat_id=self.chat_id)
            waits = turn.state == TurnState.WAITING
            self.decision = _decisions([turn.call_id]).get(turn.call_id) if waits else None
            if waits or (turn.due_at and turn.due_at <= timezone.now()):
                _start_if_due(turn)
            seen, self.seen = self.seen, (turn.pk, turn.version, turn.due_at is None, self.decision)
            if seen == self.seen:
                return turn, {}
            chat = readable_chats(self.by).fetch(pk=self.chat_id)
            news = {"heading": {"title": title_of(chat, self.keyring), "pinned": chat.conversation.pinned}}
            shown = last_turn(chat, self.by)
            if shown.mark != self.mark:
                self.mark = shown.mark
                html = render_to_string("console/ask/_turn.html", {"shown": shown, "chat": chat, "by": self.by})
                news["turn"] = {"html": str(html)}
            return turn, news


def watch(chat_id: str, by: Principal, mark: str) -> TurnWatch:
    turn_id = Turn.objects.filter(chat_id=chat_id).values_list("pk", flat=True).latest("pk")
    return TurnWatch(chat_id, by, mark, turn_id, load_keyring())


def _start_if_due(turn: Turn) -> None:
    """Someone is watching, so their own turn does not wait for the sweep."""
    if turn.origin == Origin.ASK and not wakeups.stopping and due_turns().filter(pk=turn.pk).exists():
        start(turn)


def _event(name: str, data: dict[str, Any]) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), dump(data))
