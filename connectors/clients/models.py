"""A client itself is the toolkit's `Application`, which belongs to no organisation and can do nothing alone."""

from django.db import models

from audit.ids import ID_LENGTH
from people.models import Agent, TenantModel, Token


class Consent(TenantModel):
    """A person lets one client ask one agent. It holds while its token does, and nobody knows that token's text."""

    read_by_gate = False

    token = models.OneToOneField(Token, models.CASCADE, related_name="client_consent")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    client = models.ForeignKey("oauth2_provider.Application", models.PROTECT, related_name="+")
    destination = models.CharField(max_length=300, help_text="Where the person was last sent back to.")
    renewed_at = models.DateTimeField(help_text="When the client last signed in or refreshed its tokens.")

    def __str__(self) -> str:
        return self.token.name


class CredentialKind(models.TextChoices):
    CODE = "code"
    ACCESS = "access"
    REFRESH = "refresh"


class Credential(TenantModel):
    """A code or a token. The toolkit's own tables know no tenant, and keep codes in the clear."""

    # An hourly refresh must not drop the organisation's cached facts. Ending a sign-in advances the revision itself.
    read_by_gate = False

    consent = models.ForeignKey(Consent, models.CASCADE, related_name="credentials")
    kind = models.CharField(max_length=8, choices=CredentialKind)
    hash = models.CharField(max_length=64, unique=True, editable=False)
    sign_in = models.CharField(max_length=ID_LENGTH, help_text="Shared by a code and every token that came of it.")
    expires_at = models.DateTimeField(db_index=True)
    spent = models.BooleanField(default=False)
    grace_until = models.DateTimeField(null=True, blank=True, help_text="A spent refresh token is taken until then.")
    code_challenge = models.CharField(max_length=43, blank=True)
    redirect_uri = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"
