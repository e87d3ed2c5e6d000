from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db import models, transaction
from django.db.models.expressions import RawSQL

from audit.ids import ID_LENGTH, new_id
from people import locks, signals
from people.scope import all_tenants

LONGEST_STANDING_DAYS = 90
ANYTHING = "*"
"""What a change wrote, when it does not say."""

_TRAIL_LENGTH = 1900
"""PostgreSQL would store a longer one apart from its row."""


def rows_of(model: type[models.Model], value: str | None) -> str:
    """How the trail names the rows with one value in their `revision_column`. A whole table has just its name."""
    return f"{model._meta.db_table}/{value or ''}"


class OrganisationQuerySet(models.QuerySet["Organisation"]):
    @transaction.atomic
    def update(self, **changes: Any) -> int:
        Revision.advance(self.values_list("pk", flat=True))
        return super().update(**changes)

    def delete(self) -> tuple[int, dict[str, int]]:
        # Outside the transaction of the deletion, so that access stays ended if that fails.
        signals.owners_leaving.send(Organisation, organisations=list(self))
        with all_tenants():
            return super().delete()


class Organisation(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id, editable=False)
    name = models.CharField(max_length=80)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    keep_arguments_days = models.PositiveIntegerField(
        null=True, blank=True, help_text="How long auditors can read the arguments of writes. Empty: not at all."
    )
    standing_days = models.PositiveSmallIntegerField(
        default=LONGEST_STANDING_DAYS, help_text="The longest life of a standing approval. 0 switches them off."
    )
    sso_required = models.BooleanField("SSO required", default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = OrganisationQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @transaction.atomic
    def save(self, **options: Any) -> None:
        adding = self._state.adding
        Revision.advance([self.pk])
        super().save(**options)
        if adding:
            Revision.objects.create(organisation=self)

    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        return Organisation.objects.filter(pk=self.pk).delete()


class Revision(models.Model):
    """Names the present state of everything that the gate reads in one organisation.

    Facts are cached under `value`, and every change replaces it in the change's own transaction. The row is also the
    organisation's lock: changes and call intents take it before any other, so they never deadlock or interleave.
    """

    organisation = models.OneToOneField(Organisation, models.CASCADE, primary_key=True)
    value = models.CharField(max_length=ID_LENGTH, default=new_id)
    trail = models.TextField(blank=True, db_default="", help_text="What the last changes wrote, newest first.")

    def __str__(self) -> str:
        return self.value

    @classmethod
    def advance(cls, organisation_ids: Iterable[str], written: Collection[str] = (ANYTHING,)) -> None:
        for organisation_id in sorted(set(organisation_ids)):
            # Never a counter: a rolled-back change must not give its number to the next one.
            value = new_id()
            step = [f"{value} ", f" {' '.join(written)};", _TRAIL_LENGTH]
            trail = RawSQL("SUBSTR(CAST(%s AS TEXT) || value || CAST(%s AS TEXT) || trail, 1, %s)", step)
            cls.objects.filter(pk=organisation_id).update(value=value, trail=trail)

    def steps_back(self) -> Iterator[tuple[str, list[str]]]:
        """Each earlier value with what was written after it, as far as the trail is unbroken."""
        value = self.value
        for step in self.trail.split(";")[:-1]:
            after, before, *written = step.split()
            if after != value:
                return
            yield (value := before), written

    @classmethod
    def current(cls, organisation_id: str) -> str:
        return cls.objects.filter(pk=organisation_id).values_list("value", flat=True).first() or ""

    @classmethod
    def lock(cls, organisation_id: str) -> None:
        if locks.has_row_locks():
            locks.take("SELECT 1 FROM people_revision WHERE organisation_id = %s FOR UPDATE", [organisation_id])
