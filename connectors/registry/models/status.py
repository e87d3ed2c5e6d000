from datetime import datetime

from django.db import models
from django.utils import timezone

from connectors.registry.models.connector import Connector, KeyFormat, KeyMode, State
from people.models import TenantModel


class LastTestVerdict(models.TextChoices):
    """What the last test says of the connector as it is now."""

    NEVER = "never"
    OUTDATED = "outdated", "Out of date"
    NEEDS_KEY = "needs_key", "Asked for a key"
    KEY_UNTESTED = "key_untested", "Key not tested"
    PASSED = "passed"
    FAILED = "failed"


class Health(models.TextChoices):
    WORKING = "working"
    FAILING = "failing"
    UNKNOWN = "unknown"


class ConnectorStatus(TenantModel):
    """How a connector's tests, listings and calls went. Kept apart, so that writing it drops no cached facts."""

    read_by_gate = False

    LISTED_AUTOMATICALLY = models.Q(connector__state=State.LIVE) & (
        ~models.Q(connector__key_mode=KeyMode.EACH_PERSON)
        | models.Q(connector__connection__key_format=KeyFormat.NONE)
        | models.Q(connector__connection__kind="google")
    )

    connector = models.OneToOneField(Connector, models.CASCADE, related_name="status")

    entered = models.JSONField(default=list, blank=True, help_text="Settings that someone chose, not left to default.")
    proved = models.JSONField(default=list, blank=True, help_text="Those of them that a passing test relied on.")
    label_floors = models.JSONField(
        default=dict, blank=True, help_text="By tool name, the lowest label that a manager may give it."
    )
    review_asked_at = models.DateTimeField(null=True, blank=True)
    review_note = models.TextField(blank=True, help_text="Why an admin returned the draft.")

    tested_at = models.DateTimeField(null=True, blank=True)
    tested_endpoint = models.CharField(max_length=64, blank=True)
    test_ok = models.BooleanField(default=False)
    reached = models.BooleanField(default=False, help_text="A server has answered here, if only to ask for a key.")
    key_untested = models.BooleanField(default=False, help_text="The last test shows nothing about a key.")
    test_message = models.TextField(blank=True)
    suggested_header = models.CharField(max_length=100, blank=True)
    offers_oauth = models.BooleanField(default=False, help_text="The server's last refusal said where to sign in.")

    listed_at = models.DateTimeField(null=True, blank=True, help_text="When the last listing that worked began.")
    left_out = models.JSONField(default=list, blank=True)
    attempted_at = models.DateTimeField(null=True, blank=True, help_text="When the last automatic listing began.")
    prompted_at = models.DateTimeField(null=True, blank=True, help_text="When an unknown tool last caused a listing.")
    listing_failures = models.PositiveIntegerField(default=0, help_text="Automatic listings that failed in a row.")
    listing_error = models.TextField(blank=True)
    listing_failed_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField(default=timezone.now, db_index=True, help_text="When to list it automatically.")
    queued_at = models.DateTimeField(null=True, blank=True, help_text="Set while a listing waits for a worker.")
    leased_until = models.DateTimeField(null=True, blank=True, help_text="Set while a worker is listing it.")

    seen_health = models.CharField(max_length=8, choices=Health, default=Health.UNKNOWN)
    health_endpoint = models.CharField(max_length=64, blank=True, help_text="The endpoint that it was seen at.")
    health_since = models.DateTimeField(null=True, blank=True)
    health_why = models.TextField(blank=True, help_text="Why it is failing, in Patchbay's own words.")
    health_due_at = models.DateTimeField(null=True, blank=True, db_index=True, help_text="Set while it is watched.")
    answered_at = models.DateTimeField(null=True, blank=True, help_text="Failures before this no longer count.")
    calls_failing_since = models.DateTimeField(null=True, blank=True)
    checks_failing_since = models.DateTimeField(null=True, blank=True)
    alerted = models.BooleanField(default=False, help_text="The last that admins heard is that it is failing.")
    alerted_at = models.DateTimeField(null=True, blank=True)
    relapsed = models.BooleanField(default=False, help_text="It failed again soon after it was said to be back.")

    class Meta(TenantModel.Meta):
        verbose_name_plural = "connector statuses"

    def __str__(self) -> str:
        return f"Status of {self.connector}"

    @property
    def passed(self) -> bool:
        """Whether the last test passed, and was of the endpoint as it is now."""
        return self.test_ok and self.tested_endpoint == self.connector.connection.fingerprint

    @property
    def verdict(self) -> LastTestVerdict:
        if self.tested_at is None:
            return LastTestVerdict.NEVER
        if self.tested_endpoint != self.connector.connection.fingerprint:
            return LastTestVerdict.OUTDATED
        if self.test_ok:
            return LastTestVerdict.KEY_UNTESTED if self.key_untested else LastTestVerdict.PASSED
        return LastTestVerdict.NEEDS_KEY if self.key_untested else LastTestVerdict.FAILED

    @property
    def health(self) -> Health:
        """Unknown while no call can reach it, and for an endpoint that has not been heard from."""
        connector = self.connector
        is_watched = connector.state == State.LIVE or (connector.state == State.DRAFT and self.passed)
        is_current = self.health_endpoint == connector.connection.fingerprint
        return Health(self.seen_health) if is_watched and is_current else Health.UNKNOWN

    @property
    def why_failing(self) -> str:
        return self.health_why if self.health == Health.FAILING else ""

    @property
    def next_listing_at(self) -> datetime | None:
        """None while the connector is not listed automatically."""
        connector = self.connector
        return self.due_at if connector.state == State.LIVE and not connector.needs_a_persons_key else None

    @property
    def failed(self) -> bool:
        return self.tested_at is not None and not self.test_ok
