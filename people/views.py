"""The pages behind one-time links, with their forms, and the page for a person's own address."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import cast

from allauth.account.internal.flows.email_verification import send_verification_email_to_address
from allauth.account.internal.flows.login import record_authentication
from allauth.account.models import EmailAddress
from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required, login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from people import mail
from people.actions import accounts, first_run, membership
from people.errors import Conflict, Forbidden, Invalid, NotFound
from people.models import Person, User


def _name() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "name"})
    return forms.CharField(label="Your name", max_length=120, required=False, widget=widget)


def _new_password(label: str, help_text: str = "At least 12 characters.", *, required: bool = True) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(
        label=label, help_text=help_text, max_length=1000, required=required, widget=widget, strip=False
    )


class LinkForm(forms.Form):
    @contextmanager
    def showing_problems(self) -> Iterator[None]:
        """Puts an action's complaint beside the field that it is about."""
        try:
            yield
        except (Invalid, Conflict) as problem:
            about = next((name for name in problem.extra.get("fields", ()) if name in self.fields), None)
            self.add_error(about, problem.message)


class JoinForm(LinkForm):
    name = _name()


class NewAccountForm(JoinForm):
    password = _new_password("Choose a password")


class LoginLinkForm(LinkForm):
    password = _new_password("New password", "Leave it empty to keep the one you have.", required=False)


class SetupForm(LinkForm):
    organisation = forms.CharField(label="Your organisation's name", max_length=80)
    name = _name()
    email = forms.EmailField(label="Your email address")
    password = _new_password("Choose a password")


View = Callable[[HttpRequest, str], HttpResponse]


def link_page(view: View) -> View:
    @wraps(view)
    def page(request: HttpRequest, token: str) -> HttpResponse:
        try:
            return view(request, token)
        except (NotFound, Forbidden) as problem:
            return render(request, "people/dead_link.html", {"message": problem.message}, status=problem.status)

    return login_not_required(never_cache(require_http_methods(["GET", "HEAD", "POST"])(page)))


@link_page
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """It looks the same whether or not the address has an account."""
    invited = membership.find_invitation(token)
    user = request.user if isinstance(request.user, User) else None
    form = _bind(JoinForm if user else NewAccountForm, request, name=invited.name)
    if form.is_valid():
        with form.showing_problems():
            person = membership.accept_invitation(token, user=user, **form.cleaned_data)
            return redirect(_home(person)) if user else _sign_in(request, person.user, "password", _home(person))
    other_account = user is not None and user.email != invited.email
    return render(request, "people/invitation.html", {"invitation": invited, "form": form, "other": other_account})


@link_page
def login_link(request: HttpRequest, token: str) -> HttpResponse:
    link, user = accounts.find_login_link(token)
    form = _bind(LinkForm if user.stands_for_id else LoginLinkForm, request)
    if form.is_valid():
        with form.showing_problems():
            return _sign_in(request, accounts.use_login_link(token, **form.cleaned_data), "login_link", "/")
    return render(request, "people/login_link.html", {"email": str(user), "link": link, "form": form})


@link_page
def setup(request: HttpRequest, token: str) -> HttpResponse:
    first_run.check_setup_link(token)
    form = _bind(SetupForm, request)
    if form.is_valid():
        with form.showing_problems():
            return _sign_in(request, first_run.set_up(token, **form.cleaned_data).user, "password", "/")
    return render(request, "people/setup.html", {"form": form})


def _bind(form: type[LinkForm], request: HttpRequest, **initial: str) -> LinkForm:
    return form(request.POST if request.method == "POST" else None, initial=initial)


def _home(person: Person) -> str:
    return "/?" + urlencode({"org": person.organisation.slug})


def _sign_in(request: HttpRequest, user: User | None, method: str, then: str) -> HttpResponse:
    """Through allauth, which asks for the second factor where there is one."""
    logout(request)
    record_authentication(request, user, method)
    response: HttpResponse = perform_login(request, user, redirect_url=then)
    return response


@login_required
def own_email(request: HttpRequest) -> HttpResponse:
    """Takes the place of allauth's page. Connected systems know a person by their address, so it never changes."""
    user = cast(User, request.user)
    if request.method != "POST":
        return render(request, "people/email.html", {"proved": accounts.is_proved(user)})
    if mail.can_send() and not accounts.is_proved(user):
        address, _ = EmailAddress.objects.get_or_create(user=user, email=user.email)
        send_verification_email_to_address(request, address)
    return redirect("account_email")
