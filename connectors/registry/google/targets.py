"""A Google call's arguments name its accounts and, behind the escape hatch, its method."""

from typing import NamedTuple

from connectors.registry.google.accounts import accounts_from
from connectors.registry.kinds import KIND_RANK, Kind
from connectors.registry.targets import Accounts, Objection, Target, TargetConnector
from connectors.registry.waits import Waits
from connectors.upstream.google.accounts import GoogleCaller, choose_accounts
from connectors.upstream.google.classify import judge, tool_named, unavailable
from connectors.upstream.google.discovery import escape_hatch
from connectors.upstream.google.errors import GoogleError, NotOffered, OutboundRefused, SignInAgain
from connectors.upstream.source import Caller, Json, Reply, ToolCall
from connectors.upstream.sources import google_source
from people import page_urls
from vault.keys import SealedKey


class GoogleTargets:
    def foresee(self, connector: TargetConnector, tool: str, accounts: Accounts) -> Target:
        workspace = connector.endpoint.configuration
        try:
            known = tool_named(workspace, tool)
            if known and (reason := unavailable(workspace, known)):
                raise NotOffered(reason)
        except NotOffered as error:
            return Target(objection=_objection(connector, error))
        return Target(accounts, known.scopes if known else None)

    def resolve(self, connector: TargetConnector, tool: str, kind: str, accounts: Accounts, arguments: Json) -> Target:
        try:
            judged = judge(connector.endpoint.configuration, tool, arguments)
            if judged.tool is None:
                return Target(accounts)
            if kind == Kind.READ and judged.kind != "read":
                raise NotOffered(f"{tool} was switched on as a read. An admin must refresh the tools.")
            wanted = {**judged.arguments, "account": arguments.get("account")}
            accounts = _named(accounts, wanted, write=judged.kind != "read")
        except GoogleError as error:
            return Target(objection=_objection(connector, error))
        if self.is_open_ended(tool):
            return Target(accounts, judged.tool.scopes, judged.kind, judged.tool.name, judged.overlaps)
        return Target(accounts, judged.tool.scopes, max(kind, judged.kind, key=KIND_RANK.__getitem__))

    def is_open_ended(self, tool: str) -> bool:
        return tool == escape_hatch.CALL

    async def call(
        self,
        connector: TargetConnector,
        organisation_id: str,
        target: Target,
        caller: Caller,
        call: ToolCall,
        waits: Waits,
    ) -> tuple[Reply, Accounts]:
        egress = connector.endpoint.egress
        accounts = accounts_from(target.accounts, organisation_id, connector.slot, egress, waits)
        profile = page_urls.absolute(page_urls.own_key(connector.slug), egress.organisation)
        asker = GoogleCaller(caller.owner, accounts=accounts, connect_url=profile)
        reply = await google_source.call_tool(connector.endpoint, asker, call)
        ended = (key for key in target.accounts if key.works and isinstance(reply.failures.get(key.alias), SignInAgain))
        return reply, tuple(ended)


class _Name(NamedTuple):
    alias: str
    email: str
    key: SealedKey


def _named(accounts: Accounts, wanted: Json, *, write: bool) -> Accounts:
    """With no account at all, it is the gate's check of the key that refuses, with its link."""
    names = [_Name(key.alias, key.account, key) for key in accounts]
    return tuple(name.key for name in choose_accounts(names, wanted, write=write)) if names else ()


def _objection(connector: TargetConnector, error: GoogleError) -> Objection:
    settings = page_urls.connector(connector.slug, "google")
    if error.code == NotOffered.code:
        return Objection("tool_off", error.message, settings)
    if error.code == OutboundRefused.code:
        message = f"The outbound allowlist of {connector.name} does not let this call out. An admin can widen it."
        return Objection(error.code, message, settings, detail=error.message)
    return Objection("invalid_arguments", error.message)
