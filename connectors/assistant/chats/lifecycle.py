"""The steps by which a conversation or turn begins and ends. Call them inside `changing`."""

import unicodedata
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from audit.writer import digest
from connectors.assistant.chats.seals import seal_title, seal_transcript
from connectors.assistant.chats.transcript import DROPPED, PENDING, Transcript, Work
from connectors.assistant.models import Chat, Schedule, Turn
from connectors.broker.models import Call, Conversation, Origin, Run, Status
from connectors.broker.runs import end_runs
from connectors.registry.schemas.tree import shorten
from people.errors import Invalid
from people.principal import Principal
from vault.sealing import load_keyring

LONGEST_QUESTION = 20_000
LONGEST_TITLE = 80
UNASKED_KEPT_FOR = timedelta(days=30)


def clean_question(typed: str) -> str:
    text = typed.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    text = "".join(char for char in text if char in "\n\t" or unicodedata.category(char) not in ("Cc", "Cs")).strip()
    if not text:
        raise Invalid.field("question", "Type a question first.")
    if len(text) > LONGEST_QUESTION:
        message = f"A question can have at most {LONGEST_QUESTION:,} characters, and this has {len(text):,}."
        raise Invalid.field("question", message)
    return unicodedata.normalize("NFC", text)


def as_title(text: str) -> str:
    return shorten(" ".join(text.split()), LONGEST_TITLE)


def add_chat(run: Run, title: str, schedule: Schedule | None = None) -> Chat:
    """For the run's asker. One that a person began is titled by the model later, and kept until they delete it."""
    by_hand = run.origin == Origin.ASK
    chat = Chat(
        agent=run.agent,
        person_id=run.person_id if run.asked else None,
        conversation_id=run.conversation_id,
        origin=run.origin,
        schedule=schedule,
        titled=not by_hand,
        expires_at=None if by_hand else timezone.now() + UNASKED_KEPT_FOR,
    )
    chat.sealed_title = seal_title(as_title(title), chat.pk, load_keyring())
    chat.save(force_insert=True)
    # A key keeps the conversation, and so its pin, once its runs are swept. No opener can send a key that is a list.
    Conversation.objects.filter(pk=run.conversation_id).update(key=digest(chat.organisation_id, ["ask", chat.pk]))
    return chat


def add_turn(chat: Chat, run: Run, question: str, delivery: str | None = None) -> Turn:
    turn = Turn(chat=chat, origin=run.origin, due_at=timezone.now())
    transcript = Transcript(
        Work(run.pk, run.agent.name, question, delivery), settings.ASK_STEPS, run.conversation.pinned
    )
    turn.sealed = seal_transcript(transcript, turn.pk, load_keyring())
    turn.save(force_insert=True)
    return turn


_NOT_MADE = "The turn ended first, so this was not done."
_UNREAD = "The turn ended before the outcome was read. It may have been carried out, so check before repeating it."


def end_its_runs(transcript: Transcript, *, by: Principal) -> None:
    """An approval that still waits in one lapses."""
    end_runs(Run.objects.filter(pk__in=transcript.work.run_ids), by=by)


def close_open_steps(transcript: Transcript, *, by: Principal) -> None:
    """Every request of the model gets an outcome, so that a later turn can follow this one."""
    end_its_runs(transcript, by=by)
    for step in transcript.work.every_step():
        if step.is_open:
            unsent = step.status == PENDING or Call.objects.filter(pk=step.call_id, sent_at=None).exists()
            if unsent:
                step.end(Status.EXPIRED, _NOT_MADE)
            else:
                step.end(DROPPED, _UNREAD if step.may_have_written else "The turn ended before the outcome was read.")
