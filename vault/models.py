from django.db import models
from django.utils import timezone

from audit.ids import ID_LENGTH, new_id
from people.models import Person, TenantModel


def data_key_context(organisation_id: str, version: int) -> tuple[str, ...]:
    return "data key", organisation_id, str(version)


class DataKey(TenantModel):
    """One version of an organisation's sealing key, wrapped by the master key."""

    version = models.PositiveIntegerField()
    wrapped = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation", "version"], name="data_key_version")]

    def __str__(self) -> str:
        return f"Data key {self.version}"

    @property
    def context(self) -> tuple[str, ...]:
        return data_key_context(self.organisation_id, self.version)


class Key(TenantModel):
    """A sealed key for one connector: a person's own, or the company's when `person` is empty.

    Replacing a key makes a new row, so a late refusal of the old one finds nothing to mark. A key that came from
    OAuth seals an empty text, and has its tokens in its `grant`.
    """

    revision_column = "person_id"

    connector_id = models.CharField(max_length=ID_LENGTH, db_index=True)
    person = models.ForeignKey(Person, models.CASCADE, null=True, blank=True, related_name="keys")
    sealed = models.BinaryField(blank=True, help_text="Empty once the key is cleared because its endpoint changed.")
    works = models.BooleanField(default=True, help_text="False reads as Needs a new key.")
    added_at = models.DateTimeField(default=timezone.now)

    alias = models.CharField(max_length=40, blank=True, help_text="Set where a person may connect several accounts.")
    account_subject = models.CharField(max_length=255, blank=True)
    account_email = models.CharField(max_length=255, blank=True)
    scopes = models.JSONField(default=list, blank=True, help_text="Those that were granted.")
    lacking = models.JSONField(default=dict, blank=True, help_text="By tool name, the scopes that its server wants.")

    class Meta(TenantModel.Meta):
        constraints = [
            models.UniqueConstraint(fields=["connector_id", "person", "alias"], name="one_personal_key"),
            models.UniqueConstraint(
                fields=["connector_id"], condition=models.Q(person__isnull=True), name="one_company_key"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.person}'s key" if self.person else "The company's key"

    @property
    def scopes_missing(self) -> list[str]:
        return sorted({scope for scopes in self.lacking.values() for scope in scopes} - set(self.scopes))


class OAuthGrant(TenantModel):
    """A key's tokens. They change at every refresh, which must not drop the gate's cached facts."""

    read_by_gate = False

    key = models.OneToOneField(Key, models.CASCADE, related_name="grant")
    endpoint = models.CharField(max_length=64)
    sealed = models.BinaryField()
    version = models.PositiveIntegerField(default=1)
    lease = models.CharField(max_length=ID_LENGTH, blank=True)
    leased_until = models.DateTimeField(null=True, blank=True, help_text="Set while a process is refreshing it.")
    token_family = models.CharField(max_length=64, db_index=True)
    account_family = models.CharField(max_length=64, blank=True, db_index=True)

    class Meta(TenantModel.Meta):
        verbose_name = "OAuth grant"

    def __str__(self) -> str:
        return f"Grant {self.pk}"

    @property
    def context(self) -> tuple[str, ...]:
        return "grant", self.key_id, self.key.connector_id, self.key.person_id or "company", self.endpoint


class OAuthClient(TenantModel):
    """The secret of a connector's OAuth client, or the whole client where Patchbay registered itself."""

    read_by_gate = False

    connector_id = models.CharField(max_length=ID_LENGTH, unique=True)
    endpoint = models.CharField(max_length=64)
    registered = models.BooleanField(default=False)
    issuer = models.TextField(blank=True, help_text="The one service that an entered secret is sent to.")
    sealed = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(TenantModel.Meta):
        verbose_name = "OAuth client"

    def __str__(self) -> str:
        return f"OAuth client {self.pk}"

    @property
    def context(self) -> tuple[str, ...]:
        return "oauth client", self.connector_id, self.endpoint, "registered" if self.registered else "entered"


class PendingSignIn(TenantModel):
    read_by_gate = False

    connector_id = models.CharField(max_length=ID_LENGTH, db_index=True)
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    for_company = models.BooleanField(default=False)
    alias = models.CharField(max_length=40, blank=True)
    replacing = models.CharField(
        max_length=100, blank=True, help_text="The aliases, with spaces between, whose accounts may make way. * is any."
    )
    return_to = models.CharField(max_length=16)
    basis = models.CharField(max_length=64)
    state_hash = models.CharField(max_length=64, unique=True)
    browser_hash = models.CharField(max_length=64)
    sealed = models.BinaryField()
    expires_at = models.DateTimeField(db_index=True)

    class Meta(TenantModel.Meta):
        verbose_name = "pending sign-in"

    def __str__(self) -> str:
        return f"Sign-in {self.pk}"

    @property
    def context(self) -> tuple[str, ...]:
        return "sign-in", self.connector_id, self.person_id, self.state_hash, self.browser_hash


class Revocation(models.Model):
    """Tokens whose service has yet to be told. They outlive their organisation, so the master key seals them."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id, editable=False)
    organisation_id = models.CharField(max_length=ID_LENGTH)
    connector = models.CharField(max_length=100)
    person = models.CharField(max_length=254, blank=True)
    account = models.CharField(max_length=255, blank=True)
    reason = models.CharField(max_length=40)
    sealed = models.BinaryField(blank=True)
    token_family = models.CharField(max_length=64, blank=True)
    account_family = models.CharField(max_length=64, blank=True)
    allowed_networks = models.JSONField(default=list, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    last_error = models.TextField(blank=True)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Revocation {self.pk}"

    @property
    def context(self) -> tuple[str, ...]:
        return "revocation", self.organisation_id, self.pk


class Installation(models.Model):
    """The one row that says whose data this is."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    key_check = models.BinaryField(help_text="A known value, sealed under the master key.")
    generation = models.BinaryField(default=b"", help_text="What the master key inherited from earlier ones, sealed.")
    is_demo = models.BooleanField()

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_installation")]

    def __str__(self) -> str:
        return "The demo" if self.is_demo else "The installation"
