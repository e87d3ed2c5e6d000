from django.db import models
from django.utils import timezone

from audit.ids import ID_LENGTH
from connectors.broker.models import Approval
from people.models import Person, TenantModel

LARGEST_BATCH = 500


class DestinationKind(models.TextChoices):
    SLACK = "slack", "Slack"
    TEAMS = "teams", "Microsoft Teams"
    WEBHOOK = "webhook", "Signed webhook"
    SPLUNK = "splunk", "Splunk"
    OTLP = "otlp", "OpenTelemetry logs"


CHATS = (DestinationKind.SLACK, DestinationKind.TEAMS)


class FeedSubject(models.TextChoices):
    ALERTS = "alerts", "Alerts"
    EVENTS = "events", "Audit log"
    APPROVALS = "approvals", "Approvals"


class Destination(TenantModel):
    """A system that is told what happens. Only admins write this row; the worker writes its feeds."""

    read_by_gate = False

    name = models.CharField(max_length=80)
    kind = models.CharField(max_length=16, choices=DestinationKind)
    sealed_address = models.BinaryField(help_text="Empty after a restore without keys.")
    sealed_key = models.BinaryField(blank=True, help_text="It opens for that address alone.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def page(self) -> str:
        return f"/destinations/{self.pk}"

    @property
    def has_key(self) -> bool:
        return bool(self.sealed_key)

    @property
    def sends(self) -> list[str]:
        """What an admin chose. Approvals follow from a Slack bot token."""
        return sorted(feed.subject for feed in self.feeds.all() if feed.subject != FeedSubject.APPROVALS)


class Feed(TenantModel):
    """One thing that a destination takes, and how far it has got. Each feed fails, waits and catches up alone."""

    read_by_gate = False

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="feeds")
    subject = models.CharField(max_length=16, choices=FeedSubject)
    position = models.BigIntegerField(default=0, help_text="The number of the last event or alert that was taken.")
    batch_size = models.PositiveIntegerField(default=LARGEST_BATCH)
    lease = models.CharField(max_length=ID_LENGTH, blank=True, help_text="Set while a worker is sending.")
    due_at = models.DateTimeField(default=timezone.now, help_text="The end of its lease, or of its wait.")
    checked_at = models.DateTimeField(default=timezone.now, help_text="When a worker last took it up.")
    delivered_at = models.DateTimeField(null=True, blank=True)
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    failing_since = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)
    behind_since = models.DateTimeField(null=True, blank=True)
    behind_by = models.BigIntegerField(default=0, help_text="Events, at that time.")
    told = models.CharField(max_length=16, blank=True, help_text="What the admins have heard: failing or slow.")

    class Meta(TenantModel.Meta):
        ordering = ["subject"]
        constraints = [models.UniqueConstraint(fields=["destination", "subject"], name="feed_once")]

    def __str__(self) -> str:
        return f"{self.get_subject_display()} for {self.destination}"

    @property
    def topic(self) -> str:
        return f"destination:{self.destination_id}:{self.subject}"


class DirectMessage(TenantModel):
    """That a person was sent an approval in Slack. Rows of one message share their `at`."""

    read_by_gate = False

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="messages")
    approval = models.ForeignKey(Approval, models.CASCADE, related_name="+")
    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    at = models.DateTimeField()
    delivered = models.BooleanField(help_text="False if Slack has nobody with their email address.")

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["approval", "feed", "person"], name="direct_message_once")]

    def __str__(self) -> str:
        return f"Message to {self.person} about approval {self.approval_id}"
