"""Raises alerts. A sweep folds repeats, and sends the rest to the admins' mail and the organisation's destinations."""

from typing import Literal

from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from people.models import Alert

Kind = Literal[
    "connector_failing",
    "connector_back",
    "key_refused",
    "tools_changed",
    "outcome_unknown",
    "approvals_waiting",
    "budget_spent",
    "destination_failing",
    "destination_back",
]


def raise_alert(
    kind: Kind, topic: str, title: str, *, body: str = "", link: str = "", once: bool = False, times: int = 1
) -> bool:
    """Call it in the organisation's scope, in the transaction of what it reports if there is one. It takes no lock.

    The words leave Patchbay, so they hold names and Patchbay's own sentences: no argument, result or server's message.
    With `once`, a topic that has had an alert gets no other. Returns whether this one counted.
    """
    if once and Alert.objects.filter(topic=topic).exists():
        return False
    words = {"title": title[:300], "body": body, "link": link, "at": timezone.now()}
    held = Alert.objects.filter(topic=topic, kind=kind, number=None)
    while once or not held.update(count=F("count") + times, **words):
        try:
            with transaction.atomic():
                Alert.objects.create(kind=kind, topic=topic, count=times, **words)
            break
        except IntegrityError:
            if once:
                return False
    return True


def withdraw_alert(topic: str) -> None:
    """It has been mended: what is still held is not sent, and the next alert on the topic is news."""
    Alert.objects.filter(topic=topic, number=None).delete()
    Alert.objects.filter(topic=topic, over=False).update(over=True)
