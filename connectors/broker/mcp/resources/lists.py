"""One page from each of the agent's connectors, fetched side by side and merged. Nothing is kept."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from django.core import signing
from mcp.shared.exceptions import MCPError
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    Prompt,
    Resource,
    ResourceTemplate,
)
from pydantic import BaseModel

from connectors.broker.gate.checks import decide
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.mcp.request import McpRequest
from connectors.broker.mcp.resources import entries
from connectors.broker.mcp.resources.entries import door_prompt, door_uri
from connectors.broker.mcp.resources.requests import call_unattended, error_for, is_usable_unattended
from connectors.broker.names import full_name
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.batch import CallBatch
from connectors.upstream.source import Json
from people.fair import in_thread

LEFT_OUT_KEY = "patchbay/left-out"
_RULING_SECONDS = 2.0


class _List(NamedTuple):
    field: str
    shape: type[BaseModel]
    identity: str
    spell: Callable[[str, str], str]


LISTS = {
    "resources/list": _List("resources", Resource, "uri", door_uri),
    "resources/templates/list": _List("resourceTemplates", ResourceTemplate, "uriTemplate", door_uri),
    "prompts/list": _List("prompts", Prompt, "name", door_prompt),
}


class _ListPage(NamedTuple):
    entries: list[Json]
    next_cursor: str | None = None


async def merged(method: str, request: McpRequest) -> Json:
    run = request.run
    held = [tool for tool in run.agent.materials.values() if tool.name == method]
    if not held:
        material = method.partition("/")[0]
        raise MCPError(METHOD_NOT_FOUND, f"This agent is given no {material}. They are switched on in a toolset.")
    salt, cursors = f"{method}:{run.conversation_id}", {}
    if cursor := request.params.get("cursor"):
        cursors = _opened(cursor, salt)
        held = [tool for tool in held if tool.connector.id in cursors]
    tools = sorted(await in_db_thread(_offered, run, held), key=lambda tool: tool.connector.slug)
    answers = await asyncio.gather(*(_page(request, tool, cursors.get(tool.connector.id)) for tool in tools))
    pages = {tool.connector.id: it for tool, it in zip(tools, answers, strict=True) if isinstance(it, _ListPage)}
    failures = {tool.connector.slug: it for tool, it in zip(tools, answers, strict=True) if isinstance(it, MCPError)}
    # On a later page an error would cost the client all that the other connectors had listed.
    if failures and not pages and not cursors:
        raise next(iter(failures.values()))
    result: Json = {LISTS[method].field: [entry for page in pages.values() for entry in page.entries]}
    if unfinished := {id: page.next_cursor for id, page in pages.items() if page.next_cursor is not None}:
        result["nextCursor"] = signing.dumps(unfinished, salt=salt)
    if failures:
        result["_meta"] = {LEFT_OUT_KEY: {slug: failure.error.message for slug, failure in failures.items()}}
    return result


def _opened(cursor: str, salt: str) -> dict[str, str]:
    try:
        return dict(signing.loads(cursor, salt=salt))
    except signing.BadSignature:
        raise MCPError(INVALID_PARAMS, "This cursor is not from this list. Start again without one.") from None


def _offered(run: RunFacts, tools: list[ToolFacts]) -> list[ToolFacts]:
    """As with tools, a list does not mention what the person may not use."""
    moment = CallBatch([run], lock=False).moment(run, [tool.connector for tool in tools])
    return [tool for tool in tools if decide(run, tool, moment).offered]


async def _page(request: McpRequest, tool: ToolFacts, cursor: str | None) -> _ListPage | MCPError:
    if not is_usable_unattended(request.run, tool.full_name):
        return MCPError(INVALID_REQUEST, "Each of this agent's calls needs approval, so it lists nothing by itself.")
    report = await call_unattended(request, tool.full_name, {} if cursor is None else {"cursor": cursor})
    if report.rpc_code == METHOD_NOT_FOUND:
        return _ListPage([])
    if report.result is None:
        return error_for(report, request)
    listed, following = report.result.get(LISTS[tool.name].field), report.result.get("nextCursor")
    if not isinstance(listed, list):
        return MCPError(INTERNAL_ERROR, "The server broke the MCP protocol: its answer holds no list.")
    moves_on = isinstance(following, str) and following != cursor
    try:
        return _ListPage(await in_thread(_shown, listed, request.run, tool), following if moves_on else None)
    except MCPError as error:
        return error


def _shown(listed: list[Any], run: RunFacts, tool: ToolFacts) -> list[Json]:
    _, shape, identity, spell = LISTS[tool.name]
    sound: Iterable[Json] = filter(None, (entries.shown(entry, shape, identity) for entry in listed))
    if identity == "uri":
        sound = _not_denied(sound, run, tool)
    return [{**entry, identity: spell(tool.connector.slug, entry[identity])} for entry in sound]


def _not_denied(resources: Iterable[Json], run: RunFacts, listing: ToolFacts) -> Iterator[Json]:
    """A name can tell as much as what it names."""
    read = run.agent.materials[full_name(listing.connector.slug, "resources/read")]
    until = time.thread_time() + _RULING_SECONDS
    for resource in resources:
        if run.rules and time.thread_time() > until:
            raise MCPError(INTERNAL_ERROR, "The list is too long to check against the organisation's rules.")
        if not (run.rules and run.rules.rule_on(run, read, {"uri": resource["uri"]}).denied_by):
            yield resource
