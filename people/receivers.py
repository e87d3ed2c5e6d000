"""This app's signal receivers."""

from collections.abc import Sequence
from typing import Any

from allauth.account import signals as account
from allauth.account.authentication import get_authentication_records
from allauth.mfa import signals as mfa
from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_out
from django.core.management import call_command
from django.db.models.signals import post_migrate
from django.dispatch import Signal, receiver
from django.http import HttpRequest

from audit.types import EventType
from people.actions import offboarding
from people.actions.accounts import mark_proved, record_for_user
from people.models import Organisation, User
from people.principal import Principal
from people.signals import owners_leaving

_ACCOUNT_CHANGES = {
    account.password_set: "password_changed",
    account.password_changed: "password_changed",
    account.password_reset: "password_reset",
    mfa.authenticator_added: "mfa_added",
    mfa.authenticator_removed: "mfa_removed",
    mfa.authenticator_reset: "recovery_codes_replaced",
}


@receiver(owners_leaving)
def offboard_before_deletion(users: Sequence[User] = (), organisations: Sequence[Organisation] = (), **_: Any) -> None:
    for user in users:
        offboarding.offboard_everywhere(user, Principal.of_system)
    for organisation in organisations:
        offboarding.offboard_everybody(by=Principal.of_system(organisation))


@receiver(account.user_logged_in)
def record_sign_in(request: HttpRequest, user: User, **_: Any) -> None:
    methods = sorted({proof["method"] for proof in get_authentication_records(request, user)})
    record_for_user(EventType.SIGNED_IN, user, methods=methods)


@receiver(user_logged_out)
def record_sign_out(user: User | None, **_: Any) -> None:
    if user is not None:
        record_for_user(EventType.SIGNED_OUT, user)


@receiver(list(_ACCOUNT_CHANGES))
def record_account_change(signal: Signal, user: User, **_: Any) -> None:
    record_for_user(EventType.ACCOUNT_CHANGED, user, change=_ACCOUNT_CHANGES[signal])


@receiver(account.password_reset)
def take_reset_as_proof(user: User, **_: Any) -> None:
    mark_proved(user)


@receiver(post_migrate)
def make_cache_table(sender: AppConfig, using: str, **_: Any) -> None:
    if sender.name == "people":
        call_command("createcachetable", database=using, verbosity=0)
