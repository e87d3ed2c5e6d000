"""What a signed-in person does on Ask."""

from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase
from django.db.models import F, QuerySet
from django.utils import timezone

from audit.types import EventType
from connectors.assistant.chats.access import readable_chats, require_model
from connectors.assistant.chats.lifecycle import (
    LONGEST_TITLE,
    add_chat,
    add_turn,
    clean_question,
    close_open_steps,
    end_its_runs,
)
from connectors.assistant.chats.seals import draft_of, seal_title, seal_transcript, transcript_of
from connectors.assistant.models import UNDER_WAY, Chat, Turn, TurnState
from connectors.assistant.turns.jobs import start
from connectors.broker.models import Origin, Run
from connectors.broker.runs import end_runs, open_inner_run
from people import page_urls, validators
from people.actions.common import fresh
from people.changes import changing, record
from people.errors import Conflict, Forbidden
from people.models import Agent, Notice
from people.principal import Principal
from vault.sealing import load_keyring

MOST_TURNS = 100
MOST_AT_ONCE = 10


def begin(agent: Agent, question: str, *, by: Principal, session: SessionBase | None) -> Chat:
    question = clean_question(question)
    with changing(by):
        run = _open_asked_run(fresh(agent), None, by, session)
        chat = add_chat(run, question)
        start(add_turn(chat, run, question))
    return chat


def ask(chat: Chat, question: str, *, by: Principal, session: SessionBase) -> Turn:
    question = clean_question(question)
    with changing(by):
        chat = readable_chats(by).fetch(pk=chat.pk)
        if chat.person_id is None:
            raise Forbidden("A trigger began this conversation, so nobody can write in it. Start one of your own.")
        _require_rest(chat)
        if chat.turns.count() >= MOST_TURNS:
            raise Conflict(f"A conversation holds at most {MOST_TURNS} questions. Start a new one.", code="too_long")
        turn = add_turn(chat, _open_asked_run(chat.agent, chat, by, session), question)
        Chat.objects.filter(pk=chat.pk).update(active_at=timezone.now(), expires_at=None)
        start(turn)
    return turn


def try_again(chat: Chat, *, by: Principal, session: SessionBase) -> None:
    """Works the last turn again, in a new run of the same conversation: its review mode and its pin hold."""
    with changing(by):
        chat = readable_chats(by).fetch(pk=chat.pk)
        _require_rest(chat)
        turn, keyring = chat.turns.latest("pk"), load_keyring()
        transcript = transcript_of(turn, keyring)
        end_its_runs(transcript, by=by)
        if chat.person_id:
            run = _open_asked_run(chat.agent, chat, by, session)
        else:
            run = open_inner_run(chat.agent, chat.origin, by=by, conversation=chat.conversation)
        transcript.rewind(run.pk, settings.ASK_STEPS)
        turn.sealed, turn.origin = seal_transcript(transcript, turn.pk, keyring), run.origin
        _move(turn, TurnState.WORKING)
        start(turn)


def stop(chat: Chat, *, by: Principal) -> None:
    """Whichever process works the turn finds its lease gone. A call that was already sent finishes."""
    with changing(by):
        chat = readable_chats(by).fetch(pk=chat.pk)
        for turn in chat.turns.select_for_update().filter(state__in=UNDER_WAY):
            keyring = load_keyring()
            transcript = transcript_of(turn, keyring)
            close_open_steps(transcript, by=by)
            transcript.ending, transcript.unfinished = f"{by.person} stopped this.", draft_of(turn, keyring)
            turn.sealed = seal_transcript(transcript, turn.pk, keyring)
            _move(turn, TurnState.STOPPED)


def rename(chat: Chat, title: str, *, by: Principal) -> None:
    title = validators.line("title", title, LONGEST_TITLE)
    with changing(by):
        chat = readable_chats(by).fetch(pk=chat.pk)
        Chat.objects.filter(pk=chat.pk).update(sealed_title=seal_title(title, chat.pk, load_keyring()), titled=True)
        _record(chat, "renamed", by)


def delete(chat: Chat, *, by: Principal) -> None:
    with changing(by):
        chat = readable_chats(by).fetch(pk=chat.pk)
        _record(chat, "deleted", by)
        destroy(Chat.objects.filter(pk=chat.pk), by=by)


def destroy(chats: QuerySet[Chat], *, by: Principal) -> None:
    """A step of another action, which has checked permission. Its calls stay in the audit log."""
    end_runs(Run.objects.filter(conversation__in=chats.values("conversation")), by=by)
    Notice.objects.filter(link__in=[page_urls.chat(pk) for pk in chats.values_list("pk", flat=True)]).delete()
    chats.delete()


def _open_asked_run(agent: Agent, chat: Chat | None, by: Principal, session: SessionBase | None) -> Run:
    person = by.require_session("use Ask")
    require_model(agent)
    at_work = Turn.objects.filter(due_at__isnull=False, state=TurnState.WORKING, origin=Origin.ASK, chat__person=person)
    if at_work.count() >= MOST_AT_ONCE:
        raise Conflict(f"{MOST_AT_ONCE} of your questions are being answered. Wait for one, or stop it.", code="busy")
    return open_inner_run(agent, Origin.ASK, by=by, conversation=chat.conversation if chat else None, session=session)


def _require_rest(chat: Chat) -> None:
    if chat.turns.filter(state__in=UNDER_WAY).exists():
        raise Conflict(f"{chat.agent} is still on the last question. Wait for it, or press Stop.", code="busy")


def _move(turn: Turn, state: TurnState) -> None:
    turn.state, turn.code, turn.holder, turn.call_id, turn.sealed_draft, turn.takeovers = state, "", "", "", b"", 0
    turn.due_at, turn.version = timezone.now() if state in UNDER_WAY else None, F("version") + 1
    turn.save()


def _record(chat: Chat, change: str, by: Principal) -> None:
    whose = chat.person.email if chat.person else ""
    record(EventType.CONVERSATION_CHANGED, by, change=change, conversation=chat.pk, agent=chat.agent.slug, person=whose)
