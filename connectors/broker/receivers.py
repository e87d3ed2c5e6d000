"""What the broker does when a person or a session goes, or a name changes."""

from typing import Any

from django.contrib.auth.signals import user_logged_out
from django.db.models import QuerySet
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from audit.pacing import batches
from connectors.broker.approvals import standing
from connectors.broker.calls.expiry import void_calls_for_another_key
from connectors.broker.models import Call, Failure, Payload, Run, StandingApproval
from connectors.broker.policy import names
from connectors.broker.policy.actions import follow_rename
from connectors.broker.runs import end_runs, session_digest
from connectors.broker.webhooks.actions import remove_webhook
from connectors.broker.webhooks.models import Delivery
from people.changes import changing
from people.credentials import memberships
from people.deletion import delete_in_batches
from people.models import Agent, Person, Team, Token, unexpired
from people.principal import Principal
from people.signals import (
    agent_leaving,
    agent_past_wanted,
    authority_changed,
    key_choice_changed,
    person_offboarded,
    reach_changed,
    renamed,
)


@receiver(person_offboarded)
def end_what_they_had_open(person: Person, by: Principal, **_: Any) -> None:
    theirs = Run.objects.filter(person=person)
    for ids in batches(list(theirs.filter(ended_at=None, expires_at__gt=timezone.now()).values_list("pk", flat=True))):
        end_runs(Run.objects.filter(pk__in=ids), by=by)
    with changing(by):
        end_runs(theirs, by=by)
        standing.end_those_that_cannot_stand(standing.in_force().filter(person=person), by=by)
        StandingApproval.objects.filter(person=person).delete()
    delete_in_batches(Payload.objects.filter(person_id=person.pk))
    delete_in_batches(Failure.objects.filter(person_id=person.pk))


@receiver(agent_past_wanted)
def its_deliveries_and_runs(agent: Agent, **_: Any) -> list[QuerySet[Any]]:
    return [Delivery.objects.filter(webhook__agent=agent), Run.objects.filter(agent=agent)]


@receiver(agent_leaving)
def remove_its_webhooks(agent: Agent, by: Principal, **_: Any) -> None:
    for webhook in agent.webhooks.all():
        remove_webhook(webhook, by)


@receiver(renamed)
def keep_rules_binding(row: Person | Team | Token, old: str, new: str | None, by: Principal, **_: Any) -> None:
    if isinstance(row, Token):
        others = Token.objects.filter(unexpired(), kind=row.kind, revoked_at=None).exclude(pk=row.pk)
        taken = {name.casefold() for name in others.values_list("name", flat=True)}
        follow_rename(names.FRONT_END, old, new, by, shared=bool(taken & {old.casefold(), row.name.casefold()}))
    else:
        follow_rename(names.TEAMS if isinstance(row, Team) else names.EMAIL, old, new, by)


@receiver([authority_changed, reach_changed])
def review_standing_approvals(by: Principal, **about: Any) -> None:
    concerned = {name: about[name] for name in ("person_id", "agent_id", "connector_id") if about.get(name)}
    standing.end_those_that_cannot_stand(standing.in_force().filter(**concerned), by=by)


@receiver(key_choice_changed)
def void_what_names_the_old_key(by: Principal, **_: Any) -> None:
    void_calls_for_another_key(Call.objects.all(), by=by)


@receiver(user_logged_out)
def end_the_sessions_runs(request: HttpRequest, **_: Any) -> None:
    for person in memberships(request):
        runs = Run.objects.filter(person=person, opener_session=session_digest(request.session))
        end_runs(runs, by=Principal.of_person(person, "web"))
