"""What allauth is given: no sign-up, mailed links that always lead to the public address, and the reset form."""

import logging
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import ResetPasswordForm
from django.conf import settings
from django.contrib import messages
from django.core.mail import get_connection
from django.http import HttpRequest
from django.urls import reverse

from people.mail import TIMEOUT_SECONDS
from people.tasks import mail_reset_link, queue

logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_reset_password_from_key_url(self, key: str) -> str:
        return _public(reverse("account_reset_password_from_key", args=key.split("-", 1)))

    def get_email_confirmation_url(self, request: HttpRequest, emailconfirmation: Any) -> str:
        return _public(super().get_email_confirmation_url(request, emailconfirmation))

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Needs no request, so that a job can call it."""
        site = {"name": "Patchbay", "domain": urlsplit(settings.PUBLIC_URL).netloc}
        message = self.render_mail(template_prefix, email, {**context, "email": email, "current_site": site})
        try:
            get_connection(timeout=TIMEOUT_SECONDS).send_messages([message])
        except OSError:
            logger.exception("Mail could not be sent.")

    def confirm_email(self, request: HttpRequest, email_address: Any) -> bool:
        """A stray click by the mailbox's owner must not vouch for an account that someone else holds."""
        if request.user.pk != email_address.user_id:
            messages.error(request, f"Sign in as {email_address.email}, then open the link again.")
            return False
        return bool(super().confirm_email(request, email_address))


def _public(url: str) -> str:
    """The request's Host header never decides where a mailed link leads."""
    return f"{settings.PUBLIC_URL}{urlsplit(url).path}"


class QueuedResetForm(ResetPasswordForm):  # type: ignore[misc]
    """It does the same work for every address, so that its timing gives none away."""

    def clean_email(self) -> str:
        """The job looks the address up."""
        return str(self.cleaned_data["email"]).lower()

    def save(self, request: HttpRequest, **options: Any) -> str:
        email: str = self.cleaned_data["email"]
        queue(mail_reset_link, email)
        return email
