"""A Google call's arguments name its accounts and, behind the escape hatch, its method. This reads them for the gate.

Pure, like the gate.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from connectors.broker.gate.facts import GoogleTarget, RunFacts, ToolFacts
from connectors.broker.names import full_name
from connectors.registry.kinds import KIND_RANK, Kind, default_risk
from connectors.upstream.google.accounts import choose_accounts
from connectors.upstream.google.classify import Judgement, judge, tool_named, unavailable
from connectors.upstream.google.discovery.escape_hatch import CALL
from connectors.upstream.google.errors import GoogleError, NotOffered
from people.levels import RISK_RANK, Risk
from vault.keys import SealedKey


class _Name(NamedTuple):
    alias: str
    email: str
    key: SealedKey


def resolve_target(run: RunFacts, tool: ToolFacts, arguments: dict[str, Any]) -> ToolFacts:
    """The tool as this one call uses it. A tool of any other source comes back as it is."""
    if not tool.connector.is_google:
        return tool
    try:
        judged = judge(tool.connector.endpoint.configuration, tool.name, arguments)
        if judged.tool is None:
            return replace(tool, aim=GoogleTarget(accounts=accounts_of(run, tool)))
        if tool.kind == Kind.READ and judged.kind != "read":
            raise NotOffered(f"{tool.name} was switched on as a read. An admin must refresh the tools.")
        accounts = _named(accounts_of(run, tool), {**judged.arguments, "account": arguments.get("account")}, judged)
    except GoogleError as error:
        return replace(tool, aim=GoogleTarget(fault=error.code, message=error.message))
    aim = GoogleTarget(accounts, judged.tool.scopes)
    if is_escape_hatch(tool):
        return _through_hatch(run, tool, judged, replace(aim, method=judged.tool.name))
    kind = max(tool.kind, judged.kind, key=KIND_RANK.__getitem__)
    return replace(tool, kind=kind, risk=_risk(tool, kind), aim=aim)


def _through_hatch(run: RunFacts, hatch: ToolFacts, judged: Judgement, aim: GoogleTarget) -> ToolFacts:
    """It is as guarded as the most guarded of the tools whose job it does."""
    named = {name: run.agent.tools_by_name.get(full_name(hatch.connector.slug, name)) for name in judged.overlaps}
    held = tuple(filter(None, named.values()))
    return replace(
        hatch,
        kind=judged.kind,
        risk=max([_risk(hatch, judged.kind), *(tool.risk for tool in held)], key=RISK_RANK.__getitem__),
        sensitive=any(tool.sensitive for tool in (hatch, *held)),
        aim=replace(aim, overlaps=held, not_held=tuple(name for name, tool in named.items() if tool is None)),
    )


def foreseen(run: RunFacts, tool: ToolFacts) -> GoogleTarget:
    """What holds whatever the arguments: any of the asker's accounts may be named."""
    workspace = tool.connector.endpoint.configuration
    try:
        known = tool_named(workspace, tool.name)
    except NotOffered as error:
        return GoogleTarget(fault=error.code, message=error.message)
    if known and (reason := unavailable(workspace, known)):
        return GoogleTarget(fault=NotOffered.code, message=reason)
    return GoogleTarget(accounts_of(run, tool), known.scopes if known else None)


def at_each_account(run: RunFacts, tool: ToolFacts) -> list[ToolFacts]:
    """The ways in which a write of this tool could go."""
    if not tool.connector.is_google:
        return [tool]
    aim = foreseen(run, tool)
    return [replace(tool, aim=replace(aim, accounts=(account,))) for account in aim.accounts]


def is_escape_hatch(tool: ToolFacts) -> bool:
    return tool.connector.is_google and tool.name == CALL


def accounts_of(run: RunFacts, tool: ToolFacts) -> tuple[SealedKey, ...]:
    """None are known to a run that may not use them, so that no refusal can name them."""
    return run.asker.accounts.get(tool.connector.id, ()) if run.asker and run.may_use_own_keys else ()


def _named(accounts: tuple[SealedKey, ...], wanted: dict[str, Any], judged: Judgement) -> tuple[SealedKey, ...]:
    """With no account at all, it is the gate's check of the key that refuses, with its link."""
    names = [_Name(key.alias, key.account, key) for key in accounts]
    chosen = choose_accounts(names, wanted, write=judged.kind != "read") if names else []
    return tuple(name.key for name in chosen)


def _risk(tool: ToolFacts, kind: str) -> str:
    """A risk that an admin raised stays raised by that step. One that they lowered was for another kind."""
    if kind == tool.kind:
        return tool.risk
    raised = Risk(tool.risk).rank > default_risk(tool.kind).rank
    return list(Risk)[default_risk(kind).rank + raised].value
