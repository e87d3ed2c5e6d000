"""The password reset form. It does the same work for every address, so that its timing gives none away."""

from typing import Any

from allauth.account.forms import ResetPasswordForm
from django.http import HttpRequest

from people.tasks import mail_reset_link, queue


class QueuedResetForm(ResetPasswordForm):  # type: ignore[misc]
    def clean_email(self) -> str:
        """The job looks the address up."""
        return str(self.cleaned_data["email"]).lower()

    def save(self, request: HttpRequest, **options: Any) -> str:
        email: str = self.cleaned_data["email"]
        queue(mail_reset_link, email)
        return email
