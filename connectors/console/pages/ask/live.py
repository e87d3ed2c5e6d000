"""Streams a conversation's last turn as server-sent events. It reads only the database, so any process can serve it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from connectors.assistant.chats.access import readable_chats
from connectors.assistant.chats.seals import draft_of, title_of
from connectors.assistant.models import Turn, TurnState
from connectors.assistant.turns.jobs import start
from connectors.assistant.turns.lease import due_turns
from connectors.broker.models import Origin
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.console.pages.ask import markdown
from connectors.console.pages.ask.thread import last_turn
from people.api.json import dump
from people.errors import NotFound
from people.principal import Principal
from people.scope import tenant_scope
from vault.sealing import Keyring, load_keyring

_STREAM_SECONDS = 15
"""Then the browser connects again, which checks its session and lets a stopping process go."""
_LOOK_AGAIN_SECONDS = 0.15
_WHILE_IDLE_MS = 1500


@dataclass
class Watch:
    chat_id: str
    by: Principal
    mark: str
    """Of the turn as the browser has it."""
    turn_id: str
    keyring: Keyring
    seen: tuple[object, ...] = ()

    async def events(self) -> AsyncIterator[bytes]:
        """Ends with `rest`, which says when to come back: never, once the turn is settled."""
        give_up_at, drawn = time.monotonic() + _STREAM_SECONDS, ""
        with wakeups.watching(self.turn_id) as changed:
            while True:
                changed.clear()
                try:
                    turn, news = await in_db_thread(self._look)
                except NotFound:
                    yield _event("gone", {})
                    return
                for name, data in news.items():
                    yield _event(name, data)
                if (draft := draft_of(turn, self.keyring)) and ("turn" in news or draft != drawn):
                    drawn = draft
                    yield _event("draft", {"html": str(await asyncio.to_thread(markdown.render, draft))})
                if turn.due_at is None:
                    yield _event("rest", {"again_in": None})
                    return
                # It waits for a person or its holder has died. Either way, the next request may take it up.
                idle = turn.state == TurnState.WAITING or (turn.holder and turn.due_at <= timezone.now())
                if idle or time.monotonic() > give_up_at:
                    yield _event("rest", {"again_in": _WHILE_IDLE_MS if idle else 0})
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _LOOK_AGAIN_SECONDS)

    def _look(self) -> tuple[Turn, dict[str, dict[str, Any]]]:
        with tenant_scope(self.by.organisation.pk):
            turn = Turn.objects.get_queryset().defer("sealed").order_by("-pk").fetch(chat_id=self.chat_id)
            seen, self.seen = self.seen, (turn.pk, turn.version, turn.due_at is None)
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


def watch(chat_id: str, by: Principal, mark: str) -> Watch:
    """Someone is watching, so their own turn does not wait for the sweep if it is due."""
    turn = Turn.objects.filter(chat_id=chat_id).defer("sealed").latest("pk")
    if turn.origin == Origin.ASK and due_turns().filter(pk=turn.pk).exists():
        start(turn)
    return Watch(chat_id, by, mark, turn.pk, load_keyring())


def _event(name: str, data: dict[str, Any]) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), dump(data))
