from django.db import models
from django.utils import timezone

from people.models.tenant import TenantModel


class Alert(TenantModel):
    """Something that the admins should hear of without looking: by mail, and at the organisation's destinations."""

    read_by_gate = False

    kind = models.CharField(max_length=40)
    topic = models.CharField(max_length=200, help_text="What it is about. Repeats on one topic are folded.")
    title = models.CharField(max_length=300)
    body = models.TextField(blank=True)
    link = models.TextField(blank=True, help_text="A path in the console.")
    count = models.PositiveIntegerField(default=1, help_text="How many times it happened.")
    at = models.DateTimeField(default=timezone.now, help_text="When it last happened.")
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, help_text="Empty once it is released.")
    released_at = models.DateTimeField(null=True, blank=True)
    number = models.BigIntegerField(null=True, blank=True, help_text="Its place among those that were released.")
    mail_due_at = models.DateTimeField(null=True, blank=True)
    over = models.BooleanField(default=False, help_text="It was mended, so the next on its topic is no repeat.")

    class Meta(TenantModel.Meta):
        indexes = [models.Index(fields=["organisation", "topic"], name="alert_by_topic")]
        constraints = [
            models.UniqueConstraint(fields=["organisation", "number"], name="alert_number"),
            models.UniqueConstraint(
                fields=["organisation", "topic", "kind"], condition=models.Q(number=None), name="alert_held_once"
            ),
        ]

    def __str__(self) -> str:
        return self.title
