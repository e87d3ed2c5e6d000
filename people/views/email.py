"""Takes the place of allauth's page for addresses. Connected systems know a person by theirs, so it never changes."""

from typing import cast

from allauth.account.internal.flows.email_verification import send_verification_email_to_address
from allauth.account.models import EmailAddress
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from people import mail
from people.actions.accounts import is_proved
from people.models import User


@login_required
def email(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if request.method != "POST":
        return render(request, "people/email.html", {"proved": is_proved(user)})
    if mail.can_send() and not is_proved(user):
        address, _ = EmailAddress.objects.get_or_create(user=user, email=user.email)
        send_verification_email_to_address(request, address)
    return redirect("account_email")
