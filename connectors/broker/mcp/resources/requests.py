"""Requests that go to one connector: a resource, a prompt, a completion."""

import asyncio

from django.conf import settings
from mcp.shared.exceptions import MCPError
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    CompleteResult,
    GetPromptResult,
    ReadResourceResult,
)
from pydantic import BaseModel

from connectors.broker.calls.dispatch import Dispatch, send
from connectors.broker.calls.intent import CallRequest, Recorded
from connectors.broker.calls.pipeline import judge_call
from connectors.broker.calls.reports import Report
from connectors.broker.calls.waiting import wait_for_call
from connectors.broker.gate.approval import needs_approval
from connectors.broker.gate.facts import RunFacts
from connectors.broker.mcp import links
from connectors.broker.mcp.blocks import without_nulls
from connectors.broker.mcp.elicitation import InputRequired
from connectors.broker.mcp.request import McpRequest
from connectors.broker.mcp.resources import entries
from connectors.broker.mcp.resources.entries import OwnedName, door_prompt, door_uri, place_of_prompt, place_of_uri
from connectors.broker.mcp.results import about_call, with_call, words_for
from connectors.broker.mcp.tool_call import ToolCallHandler
from connectors.broker.models import Status
from connectors.broker.names import full_name
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.registry.tools.truncation import STANDARD_CAPS
from connectors.upstream.errors import Cancelled, TimedOut
from connectors.upstream.source import Json
from people.errors import Problem

_OLDER_NOT_FOUND = -32002


def not_found(request: McpRequest, words: str, about: Json | None = None) -> MCPError:
    uri = request.params.get("uri")
    code = INVALID_PARAMS if uri is None or request.client.is_modern else _OLDER_NOT_FOUND
    return MCPError(code, words, {**(about or {}), **({} if uri is None else {"uri": uri})} or None)


def error_for(report: Report, request: McpRequest) -> MCPError:
    words, about = words_for(report), about_call(report)
    if report.code == "tool_not_given":
        material = report.tool.partition("/")[0]
        words = f"This agent is not given that connector's {material}. They are switched on in a toolset."
        return not_found(request, words, about)
    if report.rpc_code in (_OLDER_NOT_FOUND, INVALID_PARAMS, METHOD_NOT_FOUND):
        return not_found(request, words, about)
    return MCPError(INTERNAL_ERROR if report.status == Status.FAILED else INVALID_REQUEST, words, about)


def is_usable_unattended(run: RunFacts, name: str) -> bool:
    """Not where even a read needs approval: each keystroke or connection would call on an approver."""
    tool = run.agent.materials.get(name)
    return tool is None or not needs_approval(run, tool)


async def call_unattended(request: McpRequest, name: str, params: Json) -> Report:
    admission, call = request.admission, CallRequest(name, params, material=True, unattended=True)
    verdict = await judge_call(admission.run, admission.renew, admission.access, call, request.size)
    if isinstance(verdict, Problem):
        raise verdict
    if isinstance(verdict, Recorded):  # The agent's threshold was lowered a moment ago.
        return await wait_for_call(verdict.call_id, admission.access, 0, through_run=admission.run.id)
    if not isinstance(verdict, Dispatch):
        return verdict
    patience = asyncio.create_task(asyncio.sleep(settings.MCP_LIST_SECONDS))
    try:
        report = await send(verdict, cancelled=patience)
    finally:
        patience.cancel()
    if report.code == Cancelled.code:
        report.code, report.message = TimedOut.code, f"No answer came within {settings.MCP_LIST_SECONDS:g} seconds."
    return report


_MOST_COMPLETIONS = 100


async def read_resource(request: McpRequest) -> Json:
    asked = request.params["uri"].strip()
    slug, uri = await resource_place(request, asked)
    result = await _fetch(request, slug, "resources/read", {"uri": uri}, ReadResourceResult)
    for part in result.get("contents", ()):
        part["uri"] = asked if part["uri"] == uri else door_uri(slug, part["uri"])
    return result


async def get_prompt(request: McpRequest) -> Json:
    slug, name = _prompt_place(request, request.params["name"].strip())
    params = {"name": name, "arguments": request.params.get("arguments") or {}}
    return entries.capped(await _fetch(request, slug, "prompts/get", params, GetPromptResult))


async def complete(request: McpRequest) -> Json:
    if not request.run.agent.materials:
        raise MCPError(METHOD_NOT_FOUND, "This agent is given no resources or prompts, so it has nothing to complete.")
    ref = request.params["ref"]
    if ref["type"] == "ref/prompt":
        material, field, place = "prompts", "name", _prompt_place(request, ref["name"].strip())
    else:
        material, field, place = "resources", "uri", await resource_place(request, ref["uri"].strip())
    name = tool_name(request, place.slug, f"{material}/complete")
    nothing: Json = {"completion": {"values": []}}
    if not is_usable_unattended(request.run, name):
        return nothing
    params = {key: request.params[key] for key in ("argument", "context") if request.params.get(key)}
    report = await call_unattended(request, name, {**params, "ref": {"type": ref["type"], field: place.name}})
    if report.rpc_code == METHOD_NOT_FOUND or report.code == "approval_required":
        return nothing
    completion = _result(report, request, CompleteResult)["completion"]
    values = [value for value in completion["values"] if len(value) <= STANDARD_CAPS.string][:_MOST_COMPLETIONS]
    more = {"hasMore": True} if len(values) < len(completion["values"]) else {}
    return with_call({"completion": {**completion, "values": values, **more}}, report)


async def _fetch(request: McpRequest, slug: str, method: str, params: Json, shape: type[BaseModel]) -> Json:
    try:
        report = await ToolCallHandler(request, tool_name(request, slug, method), params, material=True).report()
    except InputRequired as pause:
        return pause.result
    return with_call(_result(report, request, shape), report)


def _result(report: Report, request: McpRequest, shape: type[BaseModel]) -> Json:
    if report.result is None:
        raise error_for(report, request)
    # How long it may be kept, and for whom, is for the door to say.
    result = {key: it for key, it in without_nulls(report.result).items() if key not in ("ttlMs", "cacheScope")}
    if not entries.fits(result, shape):
        raise MCPError(INTERNAL_ERROR, "The server broke the MCP protocol: its answer has the wrong shape.")
    return result


def tool_name(request: McpRequest, slug: str, method: str) -> str:
    """A name that the agent does not hold is recorded as it stands, so it must hold nothing of the client's."""
    name = full_name(slug, method)
    return name if name in request.run.agent.materials else method


def _slugs(request: McpRequest) -> set[str]:
    """Of every connector that the agent can have heard from."""
    agent = request.run.agent
    return {tool.connector.slug for tool in (*agent.tools, *agent.materials.values())}


async def resource_place(request: McpRequest, uri: str) -> OwnedName:
    """A server's own spelling is sent only where it must have come from. Connectors are never tried in turn."""
    if (place := place_of_uri(uri)).slug or not request.run.agent.materials:
        return place
    slugs = _slugs(request)
    origins = list(slugs) if len(slugs) == 1 else await in_db_thread(links.linked_by, request.run, uri, slugs)
    if len(origins) != 1:
        spellings = " or ".join(door_uri(slug, "URI") for slug in origins or ["CONNECTOR"])
        raise not_found(request, f"Patchbay cannot tell which connector this URI is from. Ask for it as {spellings}.")
    return OwnedName(origins[0], uri)


def _prompt_place(request: McpRequest, name: str) -> OwnedName:
    if (place := place_of_prompt(name)).slug or not request.run.agent.materials:
        return place
    if len(slugs := _slugs(request)) != 1:
        raise not_found(request, f"Name the prompt as the list does: {door_prompt('CONNECTOR', 'NAME')}.")
    return OwnedName(slugs.pop(), name)
