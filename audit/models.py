from typing import Any, NoReturn

from django.db import models

from audit.ids import ID_LENGTH, new_id


class EventQuerySet(models.QuerySet["Event"]):
    def update(self, **changes: Any) -> NoReturn:
        raise TypeError("Events never change.")

    def delete(self) -> NoReturn:
        raise TypeError("Events are never deleted.")


class EventManager(models.Manager["Event"]):
    def get_queryset(self) -> NoReturn:
        raise TypeError("Read events with Event.objects.of(organisation_id).")

    def of(self, organisation_id: str) -> EventQuerySet:
        return EventQuerySet(self.model, using=self._db).filter(organisation_id=organisation_id)


class Event(models.Model):
    """One line of the audit log. It names things by value and holds no key, arguments or result."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id, editable=False)
    organisation_id = models.CharField(max_length=ID_LENGTH)
    at = models.DateTimeField()
    type = models.CharField(max_length=40)
    actor_kind = models.CharField(max_length=16)
    actor = models.TextField()
    door = models.CharField(max_length=16)
    credential = models.TextField(blank=True)
    person = models.TextField(blank=True)
    agent = models.TextField(blank=True)
    connector = models.TextField(blank=True)
    tool = models.TextField(blank=True)
    run = models.TextField(blank=True)
    outcome = models.TextField(blank=True)
    data = models.JSONField(default=dict)

    # Declared first, so that Django admin and checks, which cross organisations, use it.
    everywhere = EventQuerySet.as_manager()
    objects = EventManager()

    class Meta:
        indexes = [
            models.Index(fields=["organisation_id", "id"], name="event_newest"),
            *(
                models.Index(fields=["organisation_id", column, "id"], name=f"event_by_{column}")
                for column in ("type", "actor", "person", "agent", "connector", "tool", "run", "outcome")
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} by {self.actor}"

    def save(self, **options: Any) -> NoReturn:
        raise TypeError("Write events with audit.record.")

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("Events are never deleted.")


class Unchained(models.Model):
    """An event that waits for its link. A trigger adds it with the event, so the two commit together, however late."""

    event_id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    organisation_id = models.CharField(max_length=ID_LENGTH)

    class Meta:
        verbose_name = "unchained event"

    def __str__(self) -> str:
        return self.event_id


class Link(models.Model):
    """An event's place in its organisation's chain."""

    event = models.OneToOneField(Event, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+")
    organisation_id = models.CharField(max_length=ID_LENGTH)
    number = models.BigIntegerField()
    hash = models.CharField(max_length=64, help_text="Covers the hash before it, the number and the whole event.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation_id", "number"], name="link_number")]

    def __str__(self) -> str:
        return f"Link {self.number}"


class Chain(models.Model):
    """The two ends of an organisation's chain, and its retention. The signature covers every other field."""

    organisation_id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    number = models.BigIntegerField(default=0, help_text="Of the last link.")
    hash = models.CharField(max_length=64, blank=True)
    removed_number = models.BigIntegerField(default=0, help_text="Of the last link that retention removed.")
    removed_hash = models.CharField(max_length=64, blank=True)
    removed_id = models.CharField(max_length=ID_LENGTH, blank=True, help_text="The highest that retention removed.")
    retention_days = models.PositiveIntegerField(null=True, blank=True, help_text="Empty: for ever.")
    signature = models.CharField(max_length=80)

    def __str__(self) -> str:
        return f"Chain of {self.organisation_id}"


class Checkpoint(models.Model):
    """Patchbay's signed word that a chain once ended in this hash."""

    organisation_id = models.CharField(max_length=ID_LENGTH)
    number = models.BigIntegerField()
    hash = models.CharField(max_length=64)
    at = models.DateTimeField()
    signature = models.CharField(max_length=80)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation_id", "number"], name="checkpoint_number")]

    def __str__(self) -> str:
        return f"Checkpoint {self.number}"
