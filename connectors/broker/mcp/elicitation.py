"""Puts questions to the person at an MCP client, in the stateless revision and in those with sessions."""

import asyncio
import secrets
from collections.abc import Awaitable
from dataclasses import astuple, dataclass
from typing import Any

from django.conf import settings
from django.core import signing
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS

from audit.writer import digest
from connectors.broker.calls import elicitation
from connectors.broker.calls.elicitation import UNANSWERED, Asked
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.mcp.request import McpRequest
from connectors.broker.runtime import mailbox
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.source import SAMPLING, Json
from people.packed import unpack


@dataclass(frozen=True, slots=True)
class SavedCall:
    """Where a call stood when the newest revision's client was sent away to ask."""

    waits_for: str
    call_id: str = ""
    number: int = 0
    """Of the server's round of questions."""

    def signed(self, request: McpRequest) -> str:
        return signing.dumps(astuple(self), salt=_salt(request))

    @classmethod
    def sent_with(cls, request: McpRequest) -> "SavedCall | None":
        text = request.params.get("requestState")
        if text is None or not request.client.is_modern:
            return None
        try:
            return cls(*signing.loads(text, salt=_salt(request), max_age=settings.CALL_TOTAL_SECONDS))
        except signing.BadSignature:
            message = "This requestState has expired or is not this call's. Make the call again without it."
            raise MCPError(INVALID_PARAMS, message) from None


def _salt(request: McpRequest) -> str:
    """Binds a state to the credential, the agent, what is asked for and the arguments."""
    run, params = request.run, request.params
    asked = [request.method, params.get("name"), params.get("uri"), unpack(params.get("arguments")) or {}]
    return digest(run.tenant.id, [run.opener.token_id, run.agent.id, *asked])


class InputRequired(Exception):
    """Ends a request of the newest revision with questions. The client comes back with the answers."""

    def __init__(self, request: McpRequest, state: SavedCall, questions: dict[str, Json]) -> None:
        self.result: Json = {
            "resultType": "input_required",
            "requestState": state.signed(request),
            "inputRequests": {name: as_request(question) for name, question in questions.items()},
        }


def answers_sent_with(request: McpRequest) -> dict[str, Json]:
    return {name: _as_answer(answer) for name, answer in (request.params.get("inputResponses") or {}).items()}


async def pass_on_answers(
    request: McpRequest, tool: ToolFacts | None, call_id: str, asked: Asked, answers: dict[str, Json]
) -> None:
    run = await in_db_thread(request.admission.renew)
    # The renewed facts may no longer hold the tool.
    tool = tool and (run.agent.tools_by_name.get(tool.full_name) or run.agent.materials.get(tool.full_name))
    refusal = await in_db_thread(elicitation.refusal_to_go_on, run, tool, asked)
    await elicitation.answer(run, call_id, asked.number, refusal.message if refusal else answers)


async def ask_on_stream(request: McpRequest, question: Json) -> Json:
    """For the older revisions. The answer comes in a POST of its own, to any process."""
    request_id = _signer(request.run).sign(secrets.token_hex(8))
    if question.get("mode") == "url":
        question = {**question, "elicitationId": request_id}
    request.reply.emit({"id": request_id, **as_request(question)})
    return _as_answer(await mailbox.receive(request.run, mailbox.key(request.run, "reply", request_id)))


async def deliver_answer(run: RunFacts, message: Json) -> None:
    """An answer to nothing that this person was asked is dropped."""
    try:
        _signer(run).unsign(str(message["id"]))
    except signing.BadSignature:
        return
    await mailbox.post(run, mailbox.key(run, "reply", message["id"]), _as_answer(message.get("result")))


def _signer(run: RunFacts) -> signing.Signer:
    return signing.Signer(salt=f"question:{run.conversation_id}")


def as_request(question: Json) -> Json:
    if question["mode"] != SAMPLING:
        return {"method": "elicitation/create", "params": question}
    return {"method": "sampling/createMessage", "params": {key: it for key, it in question.items() if key != "mode"}}


def _as_answer(answer: Any) -> Json:
    match answer:
        case {"role": "assistant" | "user", "content": dict() | list(), "model": str()}:
            return {name: answer[name] for name in ("role", "content", "model", "stopReason") if name in answer}
        case {"action": "accept", "content": dict(content)}:
            return {"action": "accept", "content": content}
        case {"action": "accept" | "decline" as action}:
            return {"action": action}
    return UNANSWERED


async def first(*awaitables: Awaitable[Any], seconds: float | None = None) -> Any:
    """The result of whichever ends first, or None after `seconds`. Losing coroutines are cancelled; futures go on."""
    futures = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return next((future.result() for future in futures if future.done()), None)
    finally:
        for future, awaitable in zip(futures, awaitables, strict=True):
            if future is not awaitable:
                future.cancel()
