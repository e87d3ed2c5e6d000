"""allauth's HTTP client, with the egress guard in place of its transport."""

from io import BytesIO
from typing import Any

import requests
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.db import connection
from requests.adapters import BaseAdapter

from connectors.registry.endpoints import egress_policy
from connectors.upstream import loop, payload
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.fetch import exchange
from people.models import Organisation
from people.scope import current_tenant

MAX_BYTES = 1024 * 1024
SECONDS = 10

_PASSED_ON = ("Authorization", "Content-Type")
# Only these are repeated to people: the rest of an error's text may quote the secret or the code.
_KNOWN_ERRORS = {
    "invalid_client": "It does not accept the client ID and secret.",
    "unauthorized_client": "It does not let this client use the authorization code flow.",
    "invalid_grant": "It says that this sign-in was already used, or has expired.",
}


class GuardedTransport(BaseAdapter):
    """Answers only with a JSON object that came with status 200. Anything else raises `UpstreamError`."""

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        policy = egress_policy(Organisation.objects.get(pk=current_tenant()))
        connection.close()
        headers = {name: str(request.headers[name]) for name in _PASSED_ON if name in request.headers}
        headers["Accept"] = "application/json"
        body = str(request.body or "").encode()
        status, answer = loop.run(
            exchange(str(request.method), str(request.url), headers, body, policy, max_bytes=MAX_BYTES, seconds=SECONDS)
        )
        document = payload.decode(answer)
        if status != 200:
            error = document.get("error") if isinstance(document, dict) else None
            raise UpstreamError(_KNOWN_ERRORS.get(str(error), f"It answered with status {status}."))
        if not isinstance(document, dict):
            raise UpstreamError("Its answer is not a JSON object.")
        response = requests.Response()
        response.status_code, response.raw = status, BytesIO(payload.encode(document))
        response.headers["Content-Type"] = "application/json"
        return response

    def close(self) -> None:
        """No connection outlives its request."""


def guarded_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    session.adapters.clear()
    session.mount("", GuardedTransport())
    return session


class GuardedAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> requests.Session:
        return guarded_session()
