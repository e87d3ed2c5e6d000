"""Stops a reload or a double press from doing the same thing twice, on every page and in the admin site.

Django masks the CSRF token afresh each time it draws a page. So a post whose fields are all the same as an earlier
one's, that token included, is the same press of the same button.
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from django.contrib import messages
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme

Response = TypeVar("Response", bound=HttpResponseBase)

REMEMBERED_SECONDS = 7 * 24 * 3600
_UNDER_WAY_SECONDS = 120
_UNDER_WAY = ""
_ACCOUNTS = "/accounts/"


def repeatable(response: Response) -> Response:
    """Marks the answer to a post that changed nothing, such as a preview, so that it may be sent again."""
    response.repeatable = True  # type: ignore[attr-defined]
    return response


class PressMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if press := getattr(request, "press", None):
            if place := _place_after(request, response):
                caches["presses"].set(press, place, REMEMBERED_SECONDS)
            else:
                caches["presses"].delete(press)
        return response

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        if getattr(view, "csrf_exempt", False) or not _is_from_a_page(request):
            return None
        press = _fingerprint(request)
        is_first = caches["presses"].add(press, _UNDER_WAY, _UNDER_WAY_SECONDS)
        if is_first or (place := caches["presses"].get(press)) is None:
            request.press = press  # type: ignore[attr-defined]
            return None
        if place == _UNDER_WAY:
            messages.info(request, "That is already being done. Reload this page in a moment to see how it went.")
        else:
            messages.info(request, "That was already sent, so it was not done again.")
        return HttpResponseRedirect(place or _page_of(request))


def _is_from_a_page(request: HttpRequest) -> bool:
    """htmx sends one form many times on purpose, and the browser never sends it again by itself."""
    return (
        request.method == "POST"
        and "HX-Request" not in request.headers
        and not request.path.startswith(_ACCOUNTS)
        and len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH
        and request.user.is_authenticated
    )


def _fingerprint(request: HttpRequest) -> str:
    """Keyed, since the fields may hold a secret."""
    files = [(name, file.name, file.size) for name, chosen in request.FILES.lists() for file in chosen]
    sent = json.dumps([request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files])
    return salted_hmac(__name__, sent, algorithm="sha256").hexdigest()


def _place_after(request: HttpRequest, response: HttpResponse) -> str:
    """Where a repeat is sent. Empty if the press did nothing, or led to another site, and so may be made again."""
    if response.status_code >= 400 or getattr(response, "repeatable", False) or "Content-Disposition" in response:
        return ""
    place = response.get("Location") or getattr(response, "done_url", "") or _page_of(request)
    place = place.removeprefix(settings.PUBLIC_URL) or "/"
    return place if _is_ours(place, request) and not place.startswith(_ACCOUNTS) else ""


def _page_of(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    return referrer if _is_ours(referrer, request) else "/"


def _is_ours(address: str, request: HttpRequest) -> bool:
    return url_has_allowed_host_and_scheme(address, {request.get_host()})
