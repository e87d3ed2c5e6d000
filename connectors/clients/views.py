"""What a client's program calls. None of it reads a cookie, so pages on any origin may call it too."""

from collections.abc import Callable
from functools import wraps

import orjson
from allauth.core import ratelimit
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from connectors.clients import registration
from connectors.clients.addresses import resource_of
from connectors.clients.protocol import SCOPE, core
from people.errors import Invalid

View = Callable[..., HttpResponse]

OPEN_TO_ANY_ORIGIN = ("/.well-known/oauth-", "/oauth/register", "/oauth/token", "/oauth/revoke")
"""How their paths start."""

_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, *",
    "Cache-Control": "no-store",
}


def _error(status: int, code: str, description: str, **headers: str) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status, headers=headers)


def _endpoint(method: str, throttle: str = "") -> Callable[[View], View]:
    def decorate(view: View) -> View:
        def answer(request: HttpRequest, **names: str) -> HttpResponse:
            if request.method == "OPTIONS":
                return HttpResponse(status=204)
            if request.method != method:
                return _error(405, "invalid_request", f"Use {method}.", Allow=f"{method}, OPTIONS")
            if throttle and not ratelimit.consume(request, action=throttle):
                message = "Too many requests came from this address. Try again in a minute."
                return _error(429, "temporarily_unavailable", message, **{"Retry-After": "60"})
            if len(request.body) > registration.METADATA_BYTES:
                return _error(413, "invalid_request", f"The limit is {registration.METADATA_BYTES:,} bytes.")
            try:
                return view(request, **names)
            except Invalid as problem:
                return _error(400, problem.code, problem.message)

        @csrf_exempt
        @wraps(view)
        def endpoint(request: HttpRequest, **names: str) -> HttpResponse:
            response = answer(request, **names)
            for name, value in _HEADERS.items():
                response[name] = value
            return response

        return endpoint

    return decorate


@_endpoint("GET")
def server_metadata(request: HttpRequest) -> HttpResponse:
    url = settings.PUBLIC_URL
    return JsonResponse(
        {
            "issuer": url,
            "authorization_endpoint": f"{url}/oauth/authorize",
            "token_endpoint": f"{url}/oauth/token",
            "registration_endpoint": f"{url}/oauth/register",
            "revocation_endpoint": f"{url}/oauth/revoke",
            "scopes_supported": [SCOPE],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": registration.GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": registration.AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": registration.AUTH_METHODS,
            "authorization_response_iss_parameter_supported": True,
            "client_id_metadata_document_supported": True,
        }
    )


@_endpoint("GET")
def resource_metadata(request: HttpRequest, organisation: str, agent: str) -> HttpResponse:
    """Looks nothing up, so it confirms no name."""
    return JsonResponse(
        {
            "resource": resource_of(organisation, agent),
            "authorization_servers": [settings.PUBLIC_URL],
            "scopes_supported": [SCOPE],
            "bearer_methods_supported": ["header"],
        }
    )


@_endpoint("POST", "oauth_register")
def register(request: HttpRequest) -> HttpResponse:
    try:
        metadata = orjson.loads(request.body)
    except orjson.JSONDecodeError:
        metadata = None
    return JsonResponse(registration.register(metadata), status=201)


@_endpoint("POST", "oauth_token")
def token(request: HttpRequest) -> HttpResponse:
    return _relay(request, core.create_token_response)


@_endpoint("POST", "oauth_token")
def revoke(request: HttpRequest) -> HttpResponse:
    return _relay(request, core.create_revocation_response)


def _relay(
    request: HttpRequest, respond: Callable[[HttpRequest], tuple[str, dict[str, str], str, int]]
) -> HttpResponse:
    if request.content_type != "application/x-www-form-urlencoded" or request.GET:
        raise Invalid("Send the parameters in the body, as a URL-encoded form.", code="invalid_request")
    if not request.headers.get("Authorization", "").isascii():
        raise Invalid("The Authorization header is not ASCII.", code="invalid_request")
    _, headers, body, status = respond(request)
    return HttpResponse(body, status=status, headers={**headers, "Content-Type": "application/json"})
