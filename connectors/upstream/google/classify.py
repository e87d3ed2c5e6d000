"""Classifies a Google call from its arguments alone. The gate asks, and the source asks again before it sends."""

from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import jsonschema_rs

from connectors.upstream.google.addresses import require_allowed
from connectors.upstream.google.curated import CURATED
from connectors.upstream.google.discovery import escape_hatch
from connectors.upstream.google.discovery.overlaps import overlapping_tools
from connectors.upstream.google.discovery.table import Kind
from connectors.upstream.google.discovery.tools import kind_with, method_tool
from connectors.upstream.google.errors import NotOffered
from connectors.upstream.google.tool import GoogleTool, check, listed, record
from connectors.upstream.google.workspace import Workspace
from connectors.upstream.source import Json

LIST_ACCOUNTS = "list_accounts"
_LOCAL_SCHEMAS = {LIST_ACCOUNTS: record({}), **escape_hatch.SCHEMAS}


class Availability(StrEnum):
    CALLABLE = "callable"
    NEEDS_CONSENT = "needs_consent"
    UNAVAILABLE = "unavailable"


class Preset(StrEnum):
    READ_ONLY = "read_only"
    SAFE_WRITES = "safe_writes"
    EVERYTHING = "everything"


@dataclass(frozen=True, slots=True)
class Judgement:
    kind: Kind
    tool: GoogleTool | None
    """What would run: behind the escape hatch, the method. None when the answer needs no account."""
    arguments: Json
    """As that tool takes them."""
    overlaps: tuple[str, ...] = ()
    """Behind the escape hatch: the connector's other tools whose job this call does."""


def definitions(workspace: Workspace) -> list[Json]:
    """A tool that cannot be had is left out, so nobody switches it on in vain."""
    tools = [tool for tool in tools_of(workspace) if not unavailable(workspace, tool)]
    about = "The person's Google accounts. Other tools take an alias as account; it is optional if there is only one."
    return [
        listed(LIST_ACCOUNTS, about, _LOCAL_SCHEMAS[LIST_ACCOUNTS], "read"),
        *(tool.definition for tool in tools if tool.service in workspace.services),
        *(escape_hatch.definitions(workspace) if workspace.escape_hatch else []),
        *(tool.definition for tool in tools if tool.service in workspace.added),
    ]


def tool_named(workspace: Workspace, name: str) -> GoogleTool | None:
    """None for a tool that has no scopes of its own: the list of accounts, and the escape hatch."""
    if name == LIST_ACCOUNTS or (workspace.escape_hatch and name in escape_hatch.SCHEMAS):
        return None
    if name in CURATED and CURATED[name].service in workspace.services:
        return CURATED[name]
    if name in workspace.methods and workspace.methods[name].api in workspace.added:
        return method_tool(workspace.methods[name])
    raise NotOffered(f"This connector has no tool called {name[:128]!r}.")


def judge(workspace: Workspace, name: str, arguments: Json) -> Judgement:
    """Raises a `GoogleError` for bad arguments, for what the settings rule out, and for the outbound allowlist."""
    tool = tool_named(workspace, name)
    arguments = {key: value for key, value in arguments.items() if key != "account" and value is not None}
    if tool is None:
        check(_local_validator(name), arguments)
        if name != escape_hatch.CALL:
            return Judgement("read", None, arguments)
        tool, arguments = (
            method_tool(escape_hatch.method_named(workspace, arguments["method"])),
            arguments.get("arguments", {}),
        )
    check(tool.validator, arguments)
    if reason := unavailable(workspace, tool):
        raise NotOffered(reason)
    if workspace.allowlist is not None:
        require_allowed(workspace.allowlist, tool.recipients(arguments))
    method = workspace.methods.get(tool.name)
    if method is None:
        return Judgement(tool.kind, tool, arguments)
    kind = kind_with(method, arguments)
    overlaps = (method.id,) if method.api in workspace.added else overlapping_tools(method, arguments, kind)
    return Judgement(kind, tool, arguments, overlaps if name == escape_hatch.CALL else ())


def unavailable(workspace: Workspace, tool: GoogleTool) -> str:
    if tool.kind != "read" and tool.service not in workspace.writable:
        return f"This connector may only read {tool.service}. An admin can allow writing."
    if workspace.scopes.isdisjoint(tool.scopes):
        return f"{tool.name} needs a scope that this connector does not ask for."
    return ""


def standing(workspace: Workspace, tool: GoogleTool | None, granted: Set[str]) -> Availability:
    if tool and unavailable(workspace, tool):
        return Availability.UNAVAILABLE
    return Availability.NEEDS_CONSENT if tool and tool.scopes.isdisjoint(granted) else Availability.CALLABLE


def standings(workspace: Workspace, granted: Set[str]) -> dict[Availability, list[str]]:
    """The names of the tools, by how they stand for an account with those scopes."""
    named = [(standing(workspace, tool, granted), tool.name) for tool in tools_of(workspace)]
    return {wanted: [name for found, name in named if found == wanted] for wanted in Availability}


def preset_tools(workspace: Workspace, preset: Preset) -> set[str]:
    """The names of the tools that a preset switches on."""
    return {
        tool["name"]
        for tool in definitions(workspace)
        if preset == Preset.EVERYTHING
        or tool["annotations"].get("readOnlyHint")
        or (preset == Preset.SAFE_WRITES and tool["name"] in CURATED and CURATED[tool["name"]].safe)
    }


def tools_of(workspace: Workspace) -> list[GoogleTool]:
    curated = [tool for tool in CURATED.values() if tool.service in workspace.services]
    return [*curated, *(method_tool(it) for it in workspace.methods.values() if it.api in workspace.added)]


@cache
def _local_validator(name: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator(_LOCAL_SCHEMAS[name])
