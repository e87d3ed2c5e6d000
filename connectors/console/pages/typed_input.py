"""Keeps what a person typed until it is saved.

A key in a form that comes back travels with it, sealed. A form that was sent when its sender had to sign in, or to
confirm who they are, waits sealed in the session and is shown again afterwards. It is never saved without a new press.
"""

from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.views import csrf

from connectors.console.pages import baseline
from people.middleware import PageRequest
from vault.secret import Secret
from vault.typed import open_typed, seal_typed

_HELD = "held_form"


def take_in(form: BaseForm, request: PageRequest) -> None:
    """Gives a posted form the keys that were kept for it and the changes of others, then validates it."""
    data = form.data = form.data.copy()  # type: ignore[attr-defined]
    lapsed = []
    for field in filter(baseline.is_secret, form):
        if not data.get(field.html_name) and (sealed := data.get(f"{field.html_name}-kept")):
            key = open_typed(sealed, *_place(request), field.auto_id)
            data[field.html_name] = key.reveal() if key else ""
            lapsed += [] if key else [(field.name, "What you typed is no longer kept. Enter it again.")]
    conflicts = baseline.merge(form, data)
    form.is_merged = True  # type: ignore[attr-defined]
    form.full_clean()
    for name, message in [*lapsed, *conflicts]:
        form.add_error(name, message)


def send_out(context: dict[str, Any], request: PageRequest, receipt: str) -> None:
    """Readies each form of a page that is about to be drawn."""
    held = _held_for(request)
    for form in _forms_in(context):
        if held and baseline.posted_baseline(form, held):
            form.data, form.is_bound = held, True
            take_in(form, request)
            request.session.pop(_HELD, None)
            messages.info(request, "What you typed is back below. It is not saved yet.")
        # A form that came back without being saved or merged, as for a preview, still stands on its first baseline.
        first = form.is_bound and not hasattr(form, "is_merged") and baseline.posted_baseline(form, request.POST)
        form.baseline = first or baseline.baseline_of(form, _person(request))  # type: ignore[attr-defined]
        form.receipt = receipt  # type: ignore[attr-defined]
        for field in filter(baseline.is_secret, form):
            if form.is_bound and field.data:
                field.kept = seal_typed(Secret(field.data), *_place(request), field.auto_id)  # type: ignore[attr-defined]


def hold(request: HttpRequest, page: str = "") -> bool:
    """Keeps a posted form for the person for whom it was drawn. False if the request holds none.

    `page` is the path at which it is shown again, where that is not the one that it was sent to.
    """
    owners = [it["person"] for it in baseline.baselines_in(request.POST).values()]
    if not owners or "HX-Request" in request.headers:
        return False
    request.session[_HELD] = seal_typed(Secret(request.POST.urlencode()), owners[0], page or request.path)
    return True


def csrf_failure(request: PageRequest, reason: str = "") -> HttpResponse:
    """Signing in again in another tab outdates the token of a form that is still open in this one."""
    owners = {it["person"] for it in baseline.baselines_in(request.POST).values()}
    if hasattr(request, "principal") and owners == {_person(request)} and hold(request):
        return HttpResponseRedirect(request.get_full_path())
    return csrf.csrf_failure(request, reason)


def _held_for(request: PageRequest) -> QueryDict | None:
    if request.method != "GET" or "HX-Request" in request.headers or _HELD not in request.session:
        return None
    held = open_typed(request.session[_HELD], *_place(request))
    return QueryDict(held.reveal()) if held else None


def _person(request: PageRequest) -> str:
    return str(request.principal.require_session("open this page").pk)


def _place(request: PageRequest) -> tuple[str, str]:
    return _person(request), request.path


def _forms_in(value: object, depth: int = 3) -> Iterator[BaseForm]:
    if isinstance(value, BaseForm):
        yield value
    elif depth and isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _forms_in(inner, depth - 1)
