"""Removes all that is held about an organisation, even its events. Stopped part-way, it can be run again by id."""

from dataclasses import dataclass

from django.apps import apps
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audit import retention
from audit.chain import BrokenChain, genuine_chain
from audit.pacing import batches
from audit.types import EventType
from connectors.registry.oauth.revocation import revoke
from people.actions.offboarding import offboard_everybody
from people.actions.organisations import delete_organisation
from people.changes import record
from people.errors import Conflict, Forbidden
from people.models import Organisation, Person, User
from people.principal import Principal
from people.scope import all_tenants
from vault.models import Revocation

_ACCOUNTS_AT_A_TIME = 20


@dataclass(frozen=True)
class Purged:
    accounts: int
    events: int


def accounts_only_in(organisation_id: str) -> list[str]:
    """Operators keep theirs."""
    elsewhere = Person.objects.filter(user=OuterRef("pk")).exclude(organisation_id=organisation_id)
    users = User.objects.filter(~Exists(elsewhere), people__organisation_id=organisation_id, is_staff=False)
    with all_tenants():
        return list(users.values_list("pk", flat=True).distinct())


def purge(*, by: Principal, abandon_revocations: bool = False) -> Purged:
    """The organisation may have been deleted already. One event stays, which says who purged that id."""
    if not by.trusted:
        raise Forbidden("Only an operator can purge an organisation.", code="operator_required")
    id = by.organisation.pk
    try:
        genuine_chain(id)
        accounts = accounts_only_in(id)
        if Organisation.objects.filter(pk=id).exists():
            # Before the organisation, whose rows are all that say whose accounts these are.
            offboard_everybody(by=by)
            for ids in batches(accounts, _ACCOUNTS_AT_A_TIME):
                User.objects.filter(pk__in=ids).delete()
            delete_organisation(by=by)
        if not abandon_revocations:
            _revoke_now(Revocation.objects.filter(organisation_id=id), id)
        _remove_rows_that_name(id)
        events = retention.remove_all(id)
    except BrokenChain as error:
        raise Conflict(f"{error} The database keeps such a record. Run: patchbay audit verify") from None
    with transaction.atomic():
        record(EventType.ORGANISATION_PURGED, by, events=events)
    return Purged(len(accounts), events)


def _revoke_now(owed: QuerySet[Revocation], id: str) -> None:
    owed.filter(last_error__gt="").update(due_at=timezone.now())
    for revocation_id in list(owed.values_list("pk", flat=True)):
        revoke(revocation_id)
    if left := sorted(set(owed.values_list("connector", flat=True))):
        raise Conflict(
            f"The organisation is deleted, but grants of {', '.join(left)} are not yet revoked at their service. "
            f"Later, run: patchbay purge {id} --yes. With --abandon-revocations it does not wait for them."
        )


def _remove_rows_that_name(id: str) -> None:
    """Those that no foreign key took along."""
    with all_tenants():
        for model in apps.get_models():
            if model._meta.app_label != "audit" and any(
                field.name == "organisation_id" for field in model._meta.fields
            ):
                model._base_manager.filter(organisation_id=id).delete()
