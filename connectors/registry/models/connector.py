import hashlib
import json

from django.db import models

from people.models import Person, TenantModel
from vault.keys import Slot


class KeyFormat(models.TextChoices):
    BEARER = "bearer", "Bearer"
    RAW = "raw", "As it is"
    PREFIX = "prefix", "After a prefix"
    BASIC = "basic", "Basic"
    QUERY = "query", "In a query parameter"
    OAUTH = "oauth", "OAuth"
    NONE = "none", "No key"


class KeyMode(models.TextChoices):
    COMPANY = "company", "Company"
    EACH_PERSON = "each_person", "Each person"
    BOTH = "both", "Both"


class State(models.TextChoices):
    DRAFT = "draft"
    LIVE = "live"
    PAUSED = "paused"
    NEEDS_ATTENTION = "needs_attention", "Needs attention"


class Connection(TenantModel):
    """An endpoint, and how a key is written to it."""

    kind = models.CharField(max_length=16, default="mcp")
    address = models.CharField(max_length=2000)
    secret_address = models.BooleanField(default=False, help_text="All but its host is kept like a key.")
    sealed_values = models.BinaryField(blank=True, default=b"", help_text="What the marks in its address stand for.")
    header = models.CharField(max_length=100, default="Authorization")
    key_format = models.CharField(max_length=16, choices=KeyFormat, default=KeyFormat.BEARER)
    key_prefix = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.address

    @property
    def fingerprint(self) -> str:
        """Keys are sealed to this, so its recipe can never change. The address has keyed marks for its secrets."""
        parts = [self.kind, self.address, self.header.lower(), self.key_format, self.key_prefix]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Connector(TenantModel):
    revision_column = "id"

    connection = models.ForeignKey(Connection, models.RESTRICT, related_name="connectors")
    name = models.CharField(max_length=80)
    slug = models.SlugField(max_length=100, allow_unicode=True)
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT)

    key_mode = models.CharField(max_length=16, choices=KeyMode, default=KeyMode.COMPANY)
    acting_for = models.BooleanField(default=False)
    acting_for_header = models.CharField(max_length=100, default="X-Acting-For")
    extra_headers = models.JSONField(default=dict, blank=True)
    oauth_client = models.JSONField(default=dict, blank=True, help_text="Its secret is in the vault.")
    source_settings = models.JSONField(default=dict, blank=True, help_text="Settings of its kind of source alone.")
    sealed_values = models.BinaryField(blank=True, default=b"", help_text="What the marks in its settings stand for.")

    note_for_agents = models.TextField(blank=True)
    note_for_people = models.TextField(blank=True)
    hourly_limit = models.PositiveIntegerField(null=True, blank=True)
    allow_destructive = models.BooleanField(default=False)
    sensitive = models.BooleanField(default=False, help_text="What it returns stays on a local model.")
    timeout_seconds = models.FloatField(null=True, blank=True, help_text="How long a call may stay silent.")
    text_cap = models.PositiveIntegerField(null=True, blank=True, help_text="Text results are cut at this length.")
    raised_caps = models.BooleanField(default=False, help_text="Serve longer descriptions and larger schemas.")
    allow_sampling = models.BooleanField(default=False, help_text="Its server may ask an MCP client's model.")
    hold_changes = models.BooleanField(default=False, help_text="Pause a tool in use when its definition changes.")
    redact = models.JSONField(default=dict, blank=True, help_text="What is taken out of its results.")

    paused_by = models.ForeignKey(Person, models.SET_NULL, null=True, blank=True, related_name="+")
    paused_at = models.DateTimeField(null=True, blank=True)
    created_by = models.ForeignKey(Person, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "slug"], name="connector_slug")]

    def __str__(self) -> str:
        return self.name

    @property
    def slot(self) -> Slot:
        return Slot(self.pk, self.slug, self.connection.fingerprint)

    @property
    def uses_oauth(self) -> bool:
        return self.connection.key_format == KeyFormat.OAUTH

    @property
    def is_google(self) -> bool:
        return self.connection.kind == "google"

    @property
    def lists_without_a_key(self) -> bool:
        return self.connection.key_format == KeyFormat.NONE or self.is_google

    @property
    def uses_company_key(self) -> bool:
        return self.key_mode != KeyMode.EACH_PERSON and self.connection.key_format != KeyFormat.NONE

    @property
    def needs_a_persons_key(self) -> bool:
        """Whether even listing its tools takes somebody's own key."""
        return self.key_mode == KeyMode.EACH_PERSON and not self.lists_without_a_key

    def topic(self, subject: str) -> str:
        """Names a notice about this connector, so that it can be replaced or withdrawn."""
        return f"connector:{self.pk}:{subject}"
