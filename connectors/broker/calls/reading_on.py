"""Reads on in a result that was cut, or picks from it, with no second call to the server."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from connectors.broker.access import Access
from connectors.broker.arguments.checker import ArgumentChecker
from connectors.broker.calls.cuts import cap_for
from connectors.broker.calls.reports import Report
from connectors.broker.calls.stored import read_uncut
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.results.uncut import Excerpt, read_part, too_costly
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.source import Json
from people.errors import Invalid
from people.offload import TookTooLong, offload

LONGEST_SELECTION = 1000
_SECONDS = 4
"""Of processor time. It stops what the count of a selection's steps cannot see, such as one comparison without end."""

TITLE = "Read a long result"
DESCRIPTION = "Reads on in a result that was cut, or picks from it. The tool is not called again."
SCHEMA: Json = {
    "type": "object",
    "properties": {
        "call_id": {"type": "string", "maxLength": 64, "description": "As the cut gave it."},
        "select": {
            "type": "string",
            "maxLength": LONGEST_SELECTION,
            "description": "JMESPath, as in rows[?id==`7`].name",
        },
        "offset": {"type": "integer", "minimum": 0, "description": "The character to start at."},
    },
    "required": ["call_id"],
}
_CHECKER = ArgumentChecker(SCHEMA)


class ReadOn(NamedTuple):
    report: Report
    """Of the call that was cut, with this part as its result."""
    tool: ToolFacts
    part: Excerpt


def is_offered(run: RunFacts, tools: Iterable[ToolFacts]) -> bool:
    return any(tool.connector.text_cap for tool in (*tools, *run.agent.materials.values()))


async def read_on(call_id: str, access: Access, offset: int, select: str, *, through_run: str = "") -> ReadOn:
    run, tool, report, kept = await in_db_thread(read_uncut, call_id, access, through_run)
    try:
        part = await offload(read_part, kept, cap_for(run, tool), offset, select.strip(), seconds=_SECONDS)
    except TookTooLong:
        raise too_costly() from None
    texts = part.texts
    if part.next_offset:
        same = " with the same select" if select.strip() else ""
        texts = [*texts, f"[Cut: of {part.characters:,} characters. Read on{same} from offset {part.next_offset}.]"]
    report.result = {"content": [{"type": "text", "text": text} for text in texts]}
    return ReadOn(report, tool, part)


async def call_read_tool(run: RunFacts, access: Access, arguments: dict[str, Any]) -> ReadOn:
    checked = _CHECKER.check(arguments)
    if checked.problem:
        raise Invalid(checked.problem, code="invalid_arguments")
    asked = checked.arguments
    offset, select = int(asked.get("offset", 0)), asked.get("select", "")
    return await read_on(asked["call_id"].strip(), access, offset, select, through_run=run.id)
