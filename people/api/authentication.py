"""The two credentials of the API. One that fails never falls through to the other."""

from typing import Any

from rest_framework import authentication
from rest_framework.request import Request

from people.credentials import bearer_token, session_principal, sort_memberships, token_principal
from people.errors import Forbidden


class TokenAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        header = request.headers.get("Authorization")
        return None if header is None else (None, token_principal(bearer_token(header)))


class SessionAuthentication(authentication.SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        found = super().authenticate(request)
        if found is None:
            return None
        request.user = found[0]  # Read below, where DRF would otherwise start authenticating again.
        people, needing_sso = sort_memberships(request)
        principal = session_principal(request, "web", people)
        if principal is None and needing_sso:
            raise Forbidden("Your organisation requires single sign-on. Sign in that way.", code="sso_required")
        if principal is None:
            raise Forbidden("You are not a member of any organisation.", code="no_organisation")
        return found[0], principal
