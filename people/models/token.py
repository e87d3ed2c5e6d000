import hashlib
import secrets
from datetime import datetime, timedelta

from django.db import models

from people.models.agent import Agent
from people.models.person import Person
from people.models.tenant import TenantModel

_USE_NOTED_EVERY = timedelta(minutes=5)


def new_token(prefix: str) -> str:
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def hash_token(text: str) -> str:
    """Tokens are 256 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class TokenKind(models.TextChoices):
    PERSON = "person"
    AGENT = "agent"
    VOUCH = "vouch", "Front end"


class Scope(models.TextChoices):
    ASK = "ask"
    MANAGE = "manage"


TOKEN_PREFIXES: dict[str, str] = {TokenKind.PERSON: "pbp", TokenKind.AGENT: "pba", TokenKind.VOUCH: "pbv"}


class Token(TenantModel):
    """A person's token has `person`, an agent's has `agent`, and a front end's has neither."""

    kind = models.CharField(max_length=16, choices=TokenKind)
    name = models.CharField(max_length=80)
    hash = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=12, editable=False, help_text="Its first characters, to tell it from others.")
    person = models.ForeignKey(Person, models.CASCADE, null=True, blank=True, related_name="tokens")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, blank=True, related_name="tokens")
    scopes = models.JSONField(default=list, blank=True)
    # A flag of its own, so that deleting the last named agent does not open the token to all.
    named_agents_only = models.BooleanField(default=False)
    agents = models.ManyToManyField(Agent, through="TokenAgent", related_name="+")
    local = models.BooleanField(default=False, help_text="An admin says that its MCP client uses only a local model.")
    created_by = models.ForeignKey(Person, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True, help_text="To within five minutes.")

    def __str__(self) -> str:
        return self.name

    @property
    def stands_for_client(self) -> bool:
        """Made when a person signed an MCP client in. Nobody was given its text."""
        return not self.hint

    def works_at(self, now: datetime) -> bool:
        return self.revoked_at is None and (self.expires_at is None or self.expires_at > now)

    def note_use(self, at: datetime) -> None:
        if self.last_used_at is None or at - self.last_used_at > _USE_NOTED_EVERY:
            # A plain query, which leaves the organisation's revision alone: the gate does not read this.
            models.QuerySet(Token).filter(pk=self.pk).update(last_used_at=at)


class TokenAgent(TenantModel):
    token = models.ForeignKey(Token, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["token", "agent"], name="token_agent_once")]

    def __str__(self) -> str:
        return f"{self.token} for {self.agent}"


class FrontEndConsent(TenantModel):
    """A person lets one front end use their own keys."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="consents")
    token = models.ForeignKey(Token, models.CASCADE, related_name="consents")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta(TenantModel.Meta):
        verbose_name = "front-end consent"
        constraints = [models.UniqueConstraint(fields=["person", "token"], name="consent_once")]

    def __str__(self) -> str:
        return f"{self.person} allows {self.token}"
