from datetime import datetime, timedelta

from django.db import models

from people.models import TenantModel

EVERY = "*"
"""In place of a slug: the total over all connectors, or all agents."""
GONE = "#"
"""Follows the slug of a deleted connector or agent, and comes before a number that tells it from its namesakes."""


class Grain(models.TextChoices):
    HOUR = "hour"
    DAY = "day"

    @property
    def length(self) -> timedelta:
        return timedelta(hours=1 if self == Grain.HOUR else 24)

    def start_of(self, moment: datetime) -> datetime:
        return moment.replace(hour=moment.hour if self == Grain.HOUR else 0, minute=0, second=0, microsecond=0)


KEPT_FOR = {Grain.HOUR: timedelta(hours=25), Grain.DAY: timedelta(days=31)}


class Tally(TenantModel):
    """What one agent asked of one connector in one hour or day."""

    read_by_gate = False

    grain = models.CharField(max_length=4, choices=Grain)
    start = models.DateTimeField()
    connector = models.TextField(blank=True, help_text="Empty for a tool that the agent was not given.")
    agent = models.TextField()
    counts = models.JSONField()

    class Meta(TenantModel.Meta):
        verbose_name_plural = "tallies"
        constraints = [
            models.UniqueConstraint(fields=["organisation", "grain", "connector", "agent", "start"], name="tally_once")
        ]
        indexes = [models.Index(fields=["organisation", "grain", "agent", "start"], name="tally_by_agent")]

    def __str__(self) -> str:
        return f"{self.agent} at {self.connector}, {self.grain} of {self.start:%Y-%m-%d %H:%M}"


class Bookmark(TenantModel):
    read_by_gate = False

    number = models.BigIntegerField(default=0, help_text="Of the last link of the record's chain that was counted.")

    class Meta(TenantModel.Meta):
        constraints = [models.UniqueConstraint(fields=["organisation"], name="one_bookmark")]

    def __str__(self) -> str:
        return f"Counted to link {self.number}"
