"""Offboards a person. Access ends first, in its own commit; `finish_offboarding` retries whatever fails later."""

import logging
from collections.abc import Callable
from functools import partial

from django.utils import timezone

from audit.pacing import paced
from audit.types import EventType
from people import notices, page_urls
from people.actions.common import fresh
from people.actions.consents import remove_consent
from people.actions.delegations import remove_delegation
from people.actions.grants import remove_grant
from people.actions.invitation_removal import revoke_invitations_from
from people.actions.people import describe_person, require_another_admin
from people.actions.tokens import end_token
from people.changes import changing, record
from people.deletion import delete_in_batches
from people.errors import Unavailable
from people.models import Organisation, Person, Token, User, unexpired
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from people.signals import person_offboarded

logger = logging.getLogger(__name__)


def offboard(person: Person, *, by: Principal) -> Person:
    """Call it outside any transaction. The person's `cleared_at` stays empty while a later step is still owed."""
    with changing(by):
        person = fresh(person)
        by.require_admin("offboard someone")
        require_another_admin(person)
        _end_access(person, by, reason="offboarded")
    _clear(person, by)
    return person


def delete_user(user: User, *, operator: str, door: str = "admin") -> None:
    offboard_everywhere(user, partial(Principal.of_operator, name=operator, door=door))
    user.delete()


def offboard_everywhere(user: User, principal_in: Callable[[Organisation], Principal]) -> None:
    """Before a user is deleted. Being the last admin does not hold that up."""
    with all_tenants():
        people = list(Person.objects.including("organisation").filter(user=user, cleared_at=None))
    _offboard_all([(person, principal_in(person.organisation)) for person in people], reason="user_deleted")


def offboard_everybody(*, by: Principal) -> None:
    """Before an organisation is deleted. That takes the rows which a retry needs, so all must be cleared first."""
    with tenant_scope(by.organisation.pk):
        people = list(Person.objects.filter(cleared_at=None))
    if not _offboard_all([(person, by) for person in people], reason="organisation_deleted"):
        raise Unavailable("Everybody's access has ended, but not all their keys could be destroyed. Try again.")


def finish_offboarding() -> int:
    """For a sweep across all organisations. Returns how many people it finished."""
    with all_tenants():
        owed = list(Person.objects.including("organisation").filter(offboarded_at__isnull=False, cleared_at=None))
    return sum(_clear(person, Principal.of_system(person.organisation)) for person in paced(owed))


def _offboard_all(people: list[tuple[Person, Principal]], *, reason: str) -> bool:
    for person, by in paced(people):
        with changing(by):
            _end_access(fresh(person), by, reason=reason)
    return sum(_clear(person, by) for person, by in paced(people)) == len(people)


def _end_access(person: Person, by: Principal, *, reason: str) -> None:
    if person.offboarded_at is None:
        person.offboarded_at = timezone.now()
        person.save(update_fields=["offboarded_at"])
        before = {**describe_person(person), "offboarded": False}
        record(
            EventType.PERSON_OFFBOARDED,
            by,
            person=person.email,
            reason=reason,
            before=before,
            after={"offboarded": True},
        )


def _clear(person: Person, by: Principal) -> bool:
    """Runs every step, whichever of them fail."""
    with tenant_scope(by.organisation.pk):
        person.refresh_from_db()
        if person.cleared_at is not None:
            return True
        try:
            with changing(by):
                _remove_holdings(person, by)
            delete_in_batches(person.notices.all())
            removed = True
        except Exception:
            logger.exception("Offboarding person %s is unfinished, and will be tried again.", person.pk)
            removed = False
        answers = person_offboarded.send_robust(Person, person=person, by=by)  # Django logs each failure.
        if not removed or any(isinstance(answer, Exception) for _, answer in answers):
            return False
        person.cleared_at = timezone.now()
        person.save(update_fields=["cleared_at"])
    return True


def end_tokens_and_consents(person: Person, by: Principal, *, reason: str) -> None:
    """A step of another action: the ways of acting as them without signing in."""
    for token in person.tokens.filter(revoked_at=None):
        end_token(token, by, reason=reason)
    for consent in person.consents.all():
        remove_consent(consent, by)


def _remove_holdings(person: Person, by: Principal) -> None:
    end_tokens_and_consents(person, by, reason="offboarded")
    for grant in person.grants.all():
        remove_grant(grant, by)
    for delegation in person.delegations.all():
        remove_delegation(delegation, by)
    revoke_invitations_from(person, by)
    person.memberships.all().delete()
    _mention_shared_tokens(person)


def _mention_shared_tokens(person: Person) -> None:
    """Agents' and front ends' tokens are the organisation's and keep working, but whoever made one has seen it."""
    made = Token.objects.filter(unexpired(), created_by=person, person=None, revoked_at=None)
    if names := sorted(made.values_list("name", flat=True)):
        notices.notify(
            notices.admins(),
            "tokens_of_leaver",
            f"{person} has left, and made tokens that still work",
            body=f"Replace any that they may have kept: {', '.join(names)}.",
            link=page_urls.tokens(),
            topic=f"tokens-of:{person.pk}",
        )
