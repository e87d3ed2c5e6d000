"""Checks a bearer token at one agent's MCP address, and finds whom it stands for."""

from typing import NamedTuple
from urllib.parse import quote

from django.conf import settings

from connectors.broker.runs import reaches
from connectors.clients.credentials import ACCESS_PREFIX, access_token_principal
from people.credentials import token_principal
from people.errors import Forbidden, Unauthenticated
from people.models import Agent, Scope, TokenKind
from people.principal import Principal
from people.scope import tenant_scope

DOOR = "mcp"


class Address(NamedTuple):
    """The two slugs as a request gave them. Neither need exist."""

    organisation: str
    agent: str

    @property
    def path(self) -> str:
        return f"/mcp/{quote(self.organisation, safe='')}/{quote(self.agent, safe='')}"

    @property
    def challenge(self) -> str:
        metadata = f"{settings.PUBLIC_URL}/.well-known/oauth-protected-resource{self.path}"
        return f'Bearer resource_metadata="{metadata}", scope="{Scope.ASK}"'


def authenticate(text: str, address: Address) -> Principal:
    """The answer is kept until the organisation's revision changes or `token.expires_at` passes.

    A name that does not exist gets the same refusal as one that the token is not for.
    """
    token = (access_token_principal if text.startswith(ACCESS_PREFIX) else token_principal)(text).token
    elsewhere = Unauthenticated("This token is not for this address.")
    if token is None or token.organisation.slug != address.organisation:
        raise elsewhere
    if token.kind == TokenKind.VOUCH:
        raise Forbidden("A front end's token works at the REST API only, where it can say who is asking.")
    if token.kind == TokenKind.PERSON and Scope.ASK not in token.scopes:
        raise Forbidden("This token lacks the ask scope.", code="scope_required")
    with tenant_scope(token.organisation_id):
        agent = Agent.objects.filter(slug=address.agent).first()
        if agent is None or not reaches(token, agent):
            raise elsewhere
    return Principal.of_token(token, DOOR)
