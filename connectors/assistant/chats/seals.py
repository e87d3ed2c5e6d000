"""All that is said on Ask is sealed, each value for its own row."""

import json
from dataclasses import asdict

from connectors.assistant.chats.transcript import Transcript
from connectors.assistant.models import Chat, Schedule, Turn
from vault.sealing import Keyring


def seal_transcript(transcript: Transcript, turn_id: str, keyring: Keyring) -> bytes:
    return keyring.seal(json.dumps(asdict(transcript)).encode(), "transcript", turn_id)


def transcript_of(turn: Turn, keyring: Keyring) -> Transcript:
    return Transcript.of(json.loads(keyring.open(bytes(turn.sealed), "transcript", turn.pk)))


def seal_draft(text: str, turn_id: str, keyring: Keyring) -> bytes:
    return keyring.seal(text.encode(), "draft", turn_id) if text else b""


def draft_of(turn: Turn, keyring: Keyring) -> str:
    return keyring.open(bytes(turn.sealed_draft), "draft", turn.pk).decode() if turn.sealed_draft else ""


def seal_title(title: str, chat_id: str, keyring: Keyring) -> bytes:
    return keyring.seal(title.encode(), "title", chat_id)


def title_of(chat: Chat, keyring: Keyring) -> str:
    return keyring.open(bytes(chat.sealed_title), "title", chat.pk).decode()


def seal_question(question: str, schedule_id: str, keyring: Keyring) -> bytes:
    return keyring.seal(question.encode(), "question", schedule_id)


def question_of(schedule: Schedule, keyring: Keyring) -> str:
    return keyring.open(bytes(schedule.sealed_question), "question", schedule.pk).decode()
