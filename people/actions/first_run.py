"""The link that makes a new installation's operator and first organisation."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from people import page_urls, validators
from people.actions.accounts import create_account
from people.actions.organisations import found_organisation
from people.actions.people import add_person
from people.errors import NotFound
from people.models import AccessLink, Person, Role, User
from people.models.token import hash_token, new_token

LIFETIME = timedelta(hours=24)

_GONE = "This link no longer works. If Patchbay is not set up yet, run `patchbay setup-link` for a new one."


def has_operator() -> bool:
    return User.objects.filter(is_staff=True).exists()


@transaction.atomic
def make_setup_link() -> str | None:
    """A new link in place of any earlier one, or None once there is an operator."""
    AccessLink.objects.filter(user=None).delete()
    if has_operator():
        return None
    token = new_token("pbs")
    AccessLink.objects.create(hash=hash_token(token), expires_at=timezone.now() + LIFETIME)
    return page_urls.one_time("setup", token)


def check_setup_link(token: str) -> None:
    working = AccessLink.objects.filter(user=None, expires_at__gt=timezone.now())
    if has_operator() or not working.filter(hash=hash_token(token)).exists():
        raise NotFound(_GONE)


@transaction.atomic
def set_up(token: str, *, organisation: str, email: str, password: str, name: str = "") -> Person:
    """Makes the operator, who is also the first organisation's admin."""
    check_setup_link(token)
    spent, _ = AccessLink.objects.filter(user=None).delete()
    if not spent:
        raise NotFound(_GONE)
    organisation = validators.line("organisation", organisation)
    user = create_account(validators.email(email), password, proved=True, operator=True)
    by = found_organisation(organisation, operator=user.email, door="web")
    return add_person(user, by=by, name=name, role=Role.ADMIN)
