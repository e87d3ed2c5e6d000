"""Tells one browser session from another, for sign-ins that leave for another site and come back."""

import secrets

from django.http import HttpRequest

from connectors.registry.oauth.authorize import Browser
from vault.secret import Secret


def browser_of(request: HttpRequest) -> Browser:
    return Browser(Secret(request.session.setdefault("browser", secrets.token_urlsafe())), request.get_host())
