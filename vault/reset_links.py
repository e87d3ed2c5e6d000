"""Signs password reset links under the master key in force: Django's own secret outlives a rotation."""

from allauth.account.forms import EmailAwarePasswordResetTokenGenerator

from vault.installation import follow_master_key, in_force


class ResetTokens(EmailAwarePasswordResetTokenGenerator):  # type: ignore[misc]
    @property
    def secret(self) -> str:
        follow_master_key()
        return in_force().reset_links
