"""A stand-in for a model's server, which answers from a script."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from connectors.assistant.llm.trial import TRIAL_TOOL
from connectors.assistant.turns.prompts import TITLE_REQUEST
from connectors.demo.fakes.asgi import App, Receive, Send, read_body
from connectors.demo.fakes.crm_tools import STATUSES, Json

Move = str | tuple[str, Json]
"""Words to say, or a tool to call."""

SIGNATURE = "> A script wrote this, not a language model. Set `PATCHBAY_DEMO_MODEL` to use a real one."

_HELP = "I am a scripted stand-in, and know only these:\n\n"
_OFFICE_HELP = """\
- What is in my **mail**?
- What is on my **calendar**?
- List my **files**."""
_OFFICE_TOOLS = {
    "search_messages": re.compile(r"mail|inbox|message"),
    "list_events": re.compile(r"calendar|meeting|event|agenda"),
    "search_files": re.compile(r"file|drive|doc|sheet"),
}
_OFFICE_COLUMNS = {"messages": ("subject", "from"), "events": ("summary", "start"), "files": ("name", "owner")}
_SALES_HELP = """\
- Which of my leads are **overdue**? Or list all my **leads**.
- Show my pipeline **report**.
- **Mark** Northwind Bakery as won. That is a write, so it waits for your approval."""
_CHANGE = re.compile(rf"\b(?:mark|set|move|update) (?:lead )?(.{{1,80}}?) (?:as |to )?({'|'.join(STATUSES)})\b")


def reply_to(messages: list[Json], tools: list[str]) -> Json:
    asked_at = max(index for index, message in enumerate(messages) if message["role"] == "user")
    question = " ".join(str(messages[asked_at]["content"]).split())
    if messages[0]["content"] == TITLE_REQUEST:
        return {"role": "assistant", "content": question.removeprefix("Question: ").partition(" Answer: ")[0][:60]}
    results = [_text_of(message["content"]) for message in messages[asked_at:] if message["role"] == "tool"]
    in_the_office = any(name.endswith(tuple(_OFFICE_TOOLS)) for name in tools)
    move = _in_turn(_office_move if in_the_office else _sales_move, question.lower(), results)
    if tools == [TRIAL_TOOL]:
        move = results[0] if results else (TRIAL_TOOL, {"system": "crm"})
    if isinstance(move, str):
        return {"role": "assistant", "content": f"{move}\n\n{SIGNATURE}"}
    name = next((name for name in tools if name.endswith(move[0])), None)
    if name is None:
        return {"role": "assistant", "content": f"For that I need `{move[0]}`, which is not on offer.\n\n{SIGNATURE}"}
    function = {"name": name, "arguments": json.dumps(move[1])}
    call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _text_of(content: Any) -> str:
    """Agent frameworks send a tool's result as a list of parts."""
    return str(content[0]["text"] if isinstance(content, list) else content)


def _in_turn(move_for: Callable[[str, list[str]], Move], question: str, results: list[str]) -> Move:
    """Requests joined by "then" are done one after another, and answered together."""
    answers = []
    for request in re.split(r",? then ", question):
        used = 0
        while not isinstance(move := move_for(request, results[:used]), str):
            if used == len(results):
                return move
            used += 1
        answers.append(move)
        results = results[used:]
    return "\n\n".join(answers)


def _office_move(question: str, results: list[str]) -> Move:
    if not results:
        asked_for = (name for name, words in _OFFICE_TOOLS.items() if words.search(question))
        return next(((name, {"account": "*"}) for name in asked_for), _HELP + _OFFICE_HELP)
    match _data_in(results[-1].removeprefix("The tool reported an error:\n").partition("\n")[0]):
        case {"results": list(accounts)} as found:
            faults = [f"**{it['account']}** could not be read. {it['message']}" for it in found.get("errors", ())]
            return "\n\n".join([*map(_found_in, accounts), *faults])
    return _apology(results[-1])


def _found_in(account: Json) -> str:
    kind = next(kind for kind in _OFFICE_COLUMNS if kind in account)
    first, second = _OFFICE_COLUMNS[kind]
    lines = [f"- {it.get(first, 'Untitled')}" + (f" · {it[second]}" if second in it else "") for it in account[kind]]
    return "\n".join([f"Google has {'these' if lines else 'no'} {kind} in **{account['account']}**.", "", *lines[:10]])


def _sales_move(question: str, results: list[str]) -> Move:
    change = _CHANGE.search(question)
    if results:
        return _after(results[-1], change)
    if change and change[1].isdecimal():
        return "update_lead", {"id": int(change[1]), "status": change[2]}
    if change:
        return "search_leads", {"query": change[1]}
    if "report" in question or "pipeline" in question:
        return "get_report", {}
    if "overdue" in question or "lead" in question:
        return "search_leads", {"query": "overdue"} if "overdue" in question else {}
    return _HELP + _SALES_HELP


def _after(result: str, change: re.Match[str] | None) -> Move:
    match _data_in(result):
        case {"lead": lead}:
            return f"Done. The CRM now has **{lead['company']}** as {lead['status']}."
        case {"leads": []}:
            return "The CRM found no such lead of yours."
        case {"leads": [lead]} if change:
            return "update_lead", {"id": lead["id"], "status": change[2]}
        case {"leads": list(leads)}:
            rows = [f"| {it['company']} | {it['status']} | {it['due']} | {it['value']:,} |" for it in leads]
            heading = f"The CRM found {len(leads)} of your leads." + (" Which one do you mean?" if change else "")
            return "\n".join([heading, "", "| Company | Status | Due | Value |", "|---|---|---|--:|", *rows])
        case {"leads": count, "value": value, "overdue": overdue}:
            return f"By the CRM's report you have **{count}** leads, worth **{value:,}**. Overdue: **{overdue}**."
    return _apology(result)


def _apology(result: str) -> str:
    return "That did not go through. " + re.sub(r" \(\w+\)$", "", result.partition("\nThe person")[0][:400])


def _data_in(result: str) -> Any:
    try:
        return json.loads(result)
    except ValueError:
        return None


PATH = "/stand-in/v1"
NAME = "scripted-stand-in"


_PIECE = 12


class StandIn:
    """An ASGI app. It serves what is under its path, and passes the rest to `beside`."""

    def __init__(self, beside: App, *, pause: float = 0.02) -> None:
        self.beside, self.pause = beside, pause

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        if scope.get("path") != f"{PATH}/chat/completions":
            await self.beside(scope, receive, send)
            return
        body = await read_body(receive)
        try:
            request = json.loads(body)
            message = reply_to(request["messages"], [it["function"]["name"] for it in request.get("tools", ())])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            refusal = {"error": {"message": "The scripted stand-in takes only plain chat requests."}}
            await _send_whole(send, 400, refusal)
            return
        reason = "tool_calls" if "tool_calls" in message else "stop"
        if not request.get("stream"):
            await _send_whole(send, 200, _envelope("chat.completion", message=message, finish_reason=reason))
            return
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
        for delta in _deltas(message):
            chunk = _envelope("chat.completion.chunk", delta=delta, finish_reason=None if delta else reason)
            event = f"data: {json.dumps(chunk)}\n\n".encode()
            await send({"type": "http.response.body", "body": event, "more_body": True})
            await asyncio.sleep(self.pause)
        await send({"type": "http.response.body", "body": b"data: [DONE]\n\n"})


def _deltas(message: Json) -> Iterator[Json]:
    yield {"role": "assistant"}
    text = message["content"] or ""
    for start in range(0, len(text), _PIECE):
        yield {"content": text[start : start + _PIECE]}
    for index, call in enumerate(message.get("tool_calls", ())):
        yield {"tool_calls": [{**call, "index": index}]}
    yield {}


def _envelope(kind: str, **choice: Any) -> Json:
    return {"id": "chatcmpl-script", "object": kind, "created": 0, "model": NAME, "choices": [{"index": 0, **choice}]}


async def _send_whole(send: Send, status: int, content: Json) -> None:
    await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": json.dumps(content).encode()})
