"""MCP's tasks extension. A task is a stored call that needed approval, so any process can serve it."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from mcp.shared.exceptions import MCPError
from mcp_types import HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND, MISSING_REQUIRED_CLIENT_CAPABILITY

from connectors.broker.calls import elicitation, payloads
from connectors.broker.calls.expiry import lapse_waiting_calls
from connectors.broker.calls.reports import Report
from connectors.broker.calls.stored import mark_collected, read_call
from connectors.broker.gate.stored_results import tool_of
from connectors.broker.mcp import links
from connectors.broker.mcp.elicitation import answers_sent_with, as_request, pass_on_answers
from connectors.broker.mcp.request import TASKS, McpRequest
from connectors.broker.mcp.results import result_of, with_call
from connectors.broker.models import UNFINISHED, Approval, Call, Status
from connectors.broker.runtime import mailbox
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.source import Json
from people.scope import tenant_scope

_POLL_MILLISECONDS = 1000
_APPROVAL, _CANCELLED = "approval", "cancelled"


async def create(request: McpRequest, report: Report) -> Json:
    """The answer to a call that waits. It always starts as working: `tasks/get` tells the rest."""
    approval = await in_db_thread(_find, request, report.id)
    return with_call({"resultType": "task", **_task(approval, report)}, report)


async def get(request: McpRequest) -> Json:
    approval = await _named_by(request)
    run, call = request.run, approval.call
    status, report = await in_db_thread(read_call, call.pk, request.admission.access, run.id)
    task = _task(approval, report)
    if status in UNFINISHED:
        questions = await in_db_thread(_questions, request, approval, status, report)
        requests = {key: as_request(question) for key, question in questions.items()}
        return {**task, "status": "input_required", "inputRequests": requests} if requests else task
    if report.code == _CANCELLED:
        return {**task, "status": "cancelled"}
    if not (report.held_back or request.reply.hung_up.done()):
        await in_db_thread(mark_collected, run, call.pk)
    await links.remember(run, report)
    result = await result_of(report, tool_of(run, call.about), request.client)
    return {**task, "status": "completed", "result": {**result, "resultType": "complete"}}


async def update(request: McpRequest) -> Json:
    """Answers to nothing that is open are ignored. No answer approves anything."""
    approval, sent = await _named_by(request), request.params.get("inputResponses")
    if not isinstance(sent, dict):
        raise MCPError(INVALID_PARAMS, "Give the answers as an object in inputResponses.")
    run, call, answers = request.run, approval.call, answers_sent_with(request)
    if _APPROVAL in answers:
        await in_db_thread(mailbox.write, run, _link_shown_key(request, call), True, _life(approval))
    if asked := await in_db_thread(elicitation.open_now, run, call.pk):
        keys = {name: _key(asked, name) for name in asked.questions}
        if gathered := await in_db_thread(_gathered, request, call, keys, answers):
            await pass_on_answers(request, tool_of(run, call.about), call.pk, asked, gathered)
    return {}


async def cancel(request: McpRequest) -> Json:
    """Withdraws a call that still waits. One that was approved goes on, since a stopped write has no known outcome."""
    call = (await _named_by(request)).call

    def withdraw() -> None:
        with tenant_scope(call.organisation_id):
            lapse_waiting_calls(Call.objects.filter(pk=call.pk), _CANCELLED, by=request.admission.by)
            Call.objects.filter(pk=call.pk, status=Status.EXPIRED).update(idempotency="")

    await in_db_thread(withdraw)
    return {}


METHODS = {"tasks/get": get, "tasks/update": update, "tasks/cancel": cancel}


async def _named_by(request: McpRequest) -> Approval:
    if not request.client.is_modern:
        raise MCPError(METHOD_NOT_FOUND, "Method not found", request.method)
    task_id = request.params.get("taskId")
    if isinstance(task_id, str) and request.headers.get("mcp-name", task_id) != task_id:
        raise MCPError(HEADER_MISMATCH, "The Mcp-Name header must be the task's id.")
    if not request.client.takes_tasks:
        needed: Json = {"requiredCapabilities": {"extensions": {TASKS: {}}}}
        raise MCPError(MISSING_REQUIRED_CLIENT_CAPABILITY, "Declare the tasks extension in this request.", needed)
    return await in_db_thread(_find, request, task_id)


def _find(request: McpRequest, task_id: Any) -> Approval:
    """For whoever could join the call: any MCP client of that person and agent, which share one conversation."""
    run = request.run
    if isinstance(task_id, str) and task_id.isascii() and task_id.isalnum():
        with tenant_scope(run.tenant.id):
            theirs = Approval.objects.including("call").filter(
                run__conversation_id=run.conversation_id,
                run__agent_id=run.agent.id,
                run__person_id=run.person.id if run.person else None,
            )
            approval = theirs.filter(call_id=task_id).first()
        if approval and approval.call.created_at + _life(approval) > timezone.now():
            return approval
    raise MCPError(INVALID_PARAMS, "There is no such task, or it has expired.")


def _life(approval: Approval) -> timedelta:
    return approval.expires_at - approval.call.created_at + payloads.KEPT_FOR


def _task(approval: Approval, report: Report) -> Json:
    call = approval.call
    words = f"{report.message} {report.approval['url']}" if report.approval else report.message
    return {
        "taskId": call.pk,
        "status": "working",
        **({"statusMessage": words} if words else {}),
        "createdAt": call.created_at.isoformat(),
        "lastUpdatedAt": (call.sent_at or call.created_at).isoformat(),
        "ttlMs": _life(approval) // timedelta(milliseconds=1),
        "pollIntervalMs": _POLL_MILLISECONDS,
    }


def _questions(request: McpRequest, approval: Approval, status: str, report: Report) -> dict[str, Json]:
    """The approval's link until the client has shown it, and once the call is sent, what its server asks."""
    run, call = request.run, approval.call
    if status == Status.WAITING:
        if report.approval and "url" in request.modes and run.asked:
            link = {"mode": "url", "message": f"{report.details}. {report.message}", "url": report.approval["url"]}
            return {} if mailbox.read(run, _link_shown_key(request, call)) else {_APPROVAL: link}
        return {}
    asked = elicitation.open_now(run, call.pk)
    if asked is None or elicitation.refusal_to_go_on(run, tool_of(run, call.about), asked):
        return {}
    questions = {_key(asked, name): it for name, it in asked.questions.items() if it["mode"] in request.modes}
    return {key: it for key, it in questions.items() if mailbox.read(run, _answer_key(request, call, key)) is None}


def _gathered(
    request: McpRequest, call: Call, keys: dict[str, str], answers: dict[str, Json]
) -> dict[str, Json] | None:
    """A round's answers may come one at a time, and go on together. None until all are in."""
    for key in answers.keys() & keys.values():
        mailbox.write(request.run, _answer_key(request, call, key), answers[key])
    gathered = {name: mailbox.read(request.run, _answer_key(request, call, key)) for name, key in keys.items()}
    return gathered if all(gathered.values()) else None


def _key(asked: elicitation.Asked, name: str) -> str:
    """A server may use a name again in a later round, and a task may not."""
    return f"{asked.number}:{name}"


def _answer_key(request: McpRequest, call: Call, key: str) -> str:
    return mailbox.key(request.run, "task answer", call.pk, key)


def _link_shown_key(request: McpRequest, call: Call) -> str:
    return _answer_key(request, call, _APPROVAL)
