"""Calls whose key came from OAuth, at one account or at several."""

from dataclasses import replace

from connectors.broker.gate.checks import scope_missing
from connectors.broker.gate.facts import GoogleTarget, RunFacts, ToolFacts
from connectors.broker.runtime import background
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.registry.actions.keys import key_was_refused
from connectors.registry.google.accounts import accounts_from
from connectors.registry.oauth.access_tokens import GrantRef, with_access_token
from connectors.registry.oauth.step_up import note_missing_scopes
from connectors.upstream.errors import AccessDenied
from connectors.upstream.google.accounts import GoogleCaller
from connectors.upstream.google.errors import SignInAgain
from connectors.upstream.source import Caller, Reply, ToolCall
from connectors.upstream.sources import google_source, source_for
from people import page_urls
from people.models import Organisation
from people.principal import Principal
from vault.keys import SealedKey


class GrantTooNarrow(AccessDenied):
    code = "scope_missing"


async def call_with_grant(run: RunFacts, tool: ToolFacts, key: SealedKey, caller: Caller, call: ToolCall) -> Reply:
    endpoint = tool.connector.endpoint
    grant, source = GrantRef(run.tenant.id, key.id, tool.connector.slot, endpoint.egress), source_for(endpoint.kind)
    try:
        return await with_access_token(
            grant, lambda token: source.call_tool(endpoint, replace(caller, key=token), call)
        )
    except AccessDenied as error:
        if error.status != 403 or not set(error.scopes) - set(key.scopes):
            raise
        await background.quietly(in_db_thread(_note, run.tenant.id, key.id, tool.name, error.scopes))
        missing = GrantTooNarrow(scope_missing(tool, key).message, status=403)
        raise missing.for_request(may_have_run=error.may_have_run) from None


def _note(organisation_id: str, key_id: str, tool: str, scopes: tuple[str, ...]) -> None:
    note_missing_scopes(key_id, tool, scopes, by=Principal.of_system(Organisation.objects.get(pk=organisation_id)))


async def call_as_accounts(run: RunFacts, tool: ToolFacts, aim: GoogleTarget, caller: Caller, call: ToolCall) -> Reply:
    connector = tool.connector
    accounts = accounts_from(aim.accounts, run.tenant.id, connector.slot, connector.endpoint.egress)
    profile = page_urls.absolute(page_urls.own_key(connector.slug), run.tenant.slug)
    asker = GoogleCaller(caller.owner, accounts=accounts, connect_url=profile)
    reply = await google_source.call_tool(connector.endpoint, asker, call)
    for key in aim.accounts:
        if key.works and isinstance(reply.failures.get(key.alias), SignInAgain):
            await background.quietly(in_db_thread(_mark_refused, run.tenant.id, connector.id, key.id))
    if connector.text_cap and len(reply.result["content"][0]["text"]) > connector.text_cap:
        # It repeats the text, which is about to be cut.
        return replace(reply, result={name: part for name, part in reply.result.items() if name != "structuredContent"})
    return reply


def _mark_refused(organisation_id: str, connector_id: str, key_id: str) -> None:
    key_was_refused(connector_id, key_id, by=Principal.of_system(Organisation.objects.get(pk=organisation_id)))
