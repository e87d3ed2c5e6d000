"""Requests to an identity provider, under the organisation's egress policy."""

from typing import Any

from django.db import connection

from connectors.registry.endpoints import egress_policy
from connectors.upstream import loop, payload
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.fetch import fetch
from connectors.upstream.source import Json
from people.models import Organisation
from people.scope import current_tenant

MAX_BYTES = 1024 * 1024
SECONDS = 10

# Only these are repeated to people: the rest of an error's text may quote the secret or the code.
_KNOWN_ERRORS = {
    "invalid_client": "It does not accept the client ID and secret.",
    "unauthorized_client": "It does not let this client use the authorization code flow.",
    "invalid_grant": "It says that this sign-in was already used, or has expired.",
}


def ask_provider(method: str, address: str, *, token: str = "", **options: Any) -> Json:
    """The JSON object that came with status 200. Anything else raises `UpstreamError`. `options` are `fetch`'s."""
    if not token.isprintable():
        raise UpstreamError("Its access token holds a line break or another invisible character.")
    policy = egress_policy(Organisation.objects.get(pk=current_tenant()))
    connection.close()
    headers = [(b"Accept", b"application/json")]
    if token:
        headers.append((b"Authorization", f"Bearer {token}".encode()))

    async def exchange() -> tuple[int, bytes]:
        async with fetch(
            method, address, policy, max_bytes=MAX_BYTES, seconds=SECONDS, headers=headers, **options
        ) as response:
            return response.status_code, await response.aread()

    status, answer = loop.run(exchange())
    document = payload.decode(answer)
    if status != 200:
        error = document.get("error") if isinstance(document, dict) else None
        raise UpstreamError(_KNOWN_ERRORS.get(str(error), f"It answered with status {status}."))
    if not isinstance(document, dict):
        raise UpstreamError("Its answer is not a JSON object.")
    return document
