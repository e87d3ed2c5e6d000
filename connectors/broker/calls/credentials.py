"""Calls whose key came from OAuth."""

from dataclasses import replace

from connectors.broker.calls.refused_keys import check_refusal
from connectors.broker.gate.checks import scope_missing
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.runtime import background
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.registry.actions.keys import note_missing_scopes
from connectors.registry.oauth.access_tokens import GrantRef, with_access_token
from connectors.upstream.errors import AccessDenied
from connectors.upstream.oauth.errors import GrantEnded
from connectors.upstream.source import Caller, Reply, ToolCall
from connectors.upstream.sources import source_for
from people.models import Organisation
from people.principal import Principal
from vault.keys import SealedKey
from vault.secret import Secret


class GrantTooNarrow(AccessDenied):
    code = "scope_missing"


async def call_with_grant(run: RunFacts, tool: ToolFacts, key: SealedKey, caller: Caller, call: ToolCall) -> Reply:
    endpoint = tool.connector.endpoint
    grant, source = GrantRef(run.tenant.id, key.id, tool.connector.slot, endpoint.egress), source_for(endpoint.kind)

    async def call_with(token: Secret) -> Reply:
        nonlocal caller
        caller = replace(caller, key=token)
        return await source.call_tool(endpoint, caller, call)

    try:
        return await with_access_token(grant, call_with)
    except GrantEnded:
        raise
    except AccessDenied as error:
        await check_refusal(error, endpoint, caller)
        if error.status != 403 or not set(error.scopes) - set(key.scopes):
            raise
        await background.quietly(in_db_thread(_note, run.tenant.id, key.id, tool.name, error.scopes))
        missing = GrantTooNarrow(scope_missing(tool, key).message, status=403)
        missing.scopes, missing.upstream_status = error.scopes, error.upstream_status
        raise missing.for_request(may_have_run=error.may_have_run) from None


def _note(organisation_id: str, key_id: str, tool: str, scopes: tuple[str, ...]) -> None:
    note_missing_scopes(key_id, tool, scopes, by=Principal.of_system(Organisation.objects.get(pk=organisation_id)))
