from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from django.db import transaction

from audit.pacing import paced
from audit.types import EventType
from people import validators
from people.actions.agents import change_agent
from people.actions.invitations import invite
from people.actions.offboarding import offboard_everybody
from people.changes import change_at_length, changing, record_change
from people.deletion import delete_in_batches, many_in_organisation
from people.errors import Forbidden
from people.models import Agent, Organisation, Role
from people.models.organisation import LONGEST_STANDING_DAYS
from people.principal import Principal
from people.scope import tenant_scope
from people.signals import authority_changed, owners_leaving
from people.validators import make_slug

LONGEST_KEEPING_DAYS = 3650


class OrganisationChanges(TypedDict, total=False):
    name: str
    keep_arguments_days: int | None
    standing_days: int


@dataclass(frozen=True)
class NewOrganisation:
    organisation: Organisation
    link: str
    """The first admin's invitation, which is also mailed to them."""


@transaction.atomic
def create_organisation(name: str, admin_email: str, *, operator: str, door: str = "cli") -> NewOrganisation:
    """The admin is invited, never just added: an account under that address may not be its owner's."""
    admin_email = validators.email(admin_email, "admin_email")
    by = found_organisation(name, operator=operator, door=door)
    (sent,) = invite(admin_email, by=by, role=Role.ADMIN).sent
    return NewOrganisation(by.organisation, sent.link)


@transaction.atomic
def found_organisation(name: str, *, operator: str, door: str) -> Principal:
    """Makes an organisation with nobody in it, and returns the operator as its principal."""
    name = validators.line("name", name)
    slug = make_slug(name, fallback="organisation", taken=lambda slug: Organisation.objects.filter(slug=slug).exists())
    by = Principal.of_operator(Organisation.objects.create(name=name, slug=slug), operator, door)
    record_change(EventType.ORGANISATION_CHANGED, by, {}, _describe(by.organisation))
    return by


def change_organisation(*, by: Principal, **changes: Unpack[OrganisationChanges]) -> Organisation:
    """The slug stays, since agents' addresses hold it."""
    with changing(by):
        by.require_admin("change the organisation")
        organisation = Organisation.objects.get(pk=by.organisation.pk)
        before = _describe(organisation)
        organisation.name = validators.line("name", changes.get("name", organisation.name))
        days = changes.get("keep_arguments_days", organisation.keep_arguments_days)
        validators.within("keep_arguments_days", days, 0, LONGEST_KEEPING_DAYS)
        organisation.keep_arguments_days = days or None
        organisation.standing_days = changes.get("standing_days", organisation.standing_days)
        validators.within("standing_days", organisation.standing_days, 0, LONGEST_STANDING_DAYS)
        if _describe(organisation) != before:
            organisation.save()
            record_change(EventType.ORGANISATION_CHANGED, by, before, _describe(organisation))
            authority_changed.send(Organisation, by=by)
    return organisation


def delete_organisation(*, by: Principal) -> None:
    """Its audit log stays."""
    if not by.trusted:
        raise Forbidden("Only an operator can delete an organisation.", code="operator_required")
    offboard_everybody(by=by)
    owners_leaving.send(Organisation, organisations=[by.organisation], by=by)
    _empty(by)

    def delete() -> None:
        record_change(EventType.ORGANISATION_CHANGED, by, _describe(by.organisation), {})
        by.organisation.delete()

    change_at_length(delete, by=by)


def _empty(by: Principal) -> None:
    """Of its large tables. Nobody is left, and the agents go off first: their limits and rules may be among those."""
    with tenant_scope(by.organisation.pk):
        if tables := many_in_organisation():
            for agent in paced(Agent.objects.filter(active=True)):
                change_agent(agent, by=by, active=False)
        for rows in tables:
            delete_in_batches(rows)


def _describe(organisation: Organisation) -> dict[str, Any]:
    return {
        "name": organisation.name,
        "slug": organisation.slug,
        "keep_arguments_days": organisation.keep_arguments_days,
        "standing_days": organisation.standing_days,
    }
