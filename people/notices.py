"""Puts notices in people's Inboxes."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from people.models import Grant, Notice, Person, Role, unexpired


def admins() -> QuerySet[Person]:
    return Person.objects.filter(Person.ACTIVE, role=Role.ADMIN)


def managers(team_id: str | None) -> QuerySet[Person]:
    """The admins, and the team's managers."""
    granted = Grant.objects.filter(unexpired(), team_id=team_id).values("person_id")
    return Person.objects.filter(Person.ACTIVE, Q(role=Role.ADMIN) | Q(pk__in=granted))


def notify(people: Iterable[Person], kind: str, title: str, *, body: str = "", link: str = "", topic: str = "") -> None:
    """Call it inside the change that it reports. It replaces these people's notices on the same topic."""
    recipients = set(people)
    if topic:
        Notice.objects.filter(person__in=recipients, topic=topic).delete()
    Notice.objects.bulk_create(
        Notice(person=person, kind=kind, title=title[:300], body=body, link=link, topic=topic) for person in recipients
    )


def withdraw(topic: str) -> None:
    Notice.objects.filter(topic=topic).delete()
