"""The poll behind every page's badge and toast. A tab that is up to date is held until there may be news."""

import asyncio
import threading
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any

from cachetools import TTLCache, cached
from django.db.models import Case, Count, Exists, Max, Min, OuterRef, Q, Sum, TextField, Value, When
from django.db.models.functions import Cast, Length
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from audit.rows import among
from audit.writer import digest
from connectors.broker.approvals import queue
from connectors.broker.calls.waiting import expect_status
from connectors.broker.models import Approval
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.deferred import defer
from connectors.console.pages.base import PageView
from people.api.asgi import Receive
from people.errors import NotFound
from people.models import AgentApprover, Revision
from people.principal import Principal

_HOLD_SECONDS = 25
"""After this long a tab asks again, and so learns of a change in who approves."""

_Tally = tuple[Any, ...]


def _tallies(keys: list[str]) -> dict[str, tuple[_Tally | None, ...]]:
    """Sums up what waits, for "ORGANISATION PERSON": what only they can be asked about, and what anyone may be."""
    organisations = among({key.split()[0] for key in keys})
    for_anyone = Q(run__person=None) | Exists(AgentApprover.objects.filter(agent=OuterRef("run__agent")))
    rows = (
        queue.waiting()
        .filter(call__organisation__in=organisations)
        .order_by()
        .values_list("call__organisation", Case(When(for_anyone, then=Value("")), default="run__person__id"))
        .annotate(
            lapses_at=Min("call__deadline"),
            count=Count("pk"),
            last=Max("pk"),
            words=Sum(Length(Cast("approved_by", TextField())) + Length(Cast("covered", TextField()))),
        )
    )
    found: dict[str, dict[str, _Tally]] = defaultdict(dict)
    for organisation_id, whose, *tally in rows:
        found[organisation_id][whose] = tuple(tally)
    return {key: tuple(map(found[key.split()[0]].get, (key.split()[1], ""))) for key in keys}


_WAITING = wakeups.Topic(_tallies, ticks=2)


@cached(
    TTLCache(20_000, _HOLD_SECONDS * 4, getsizeof=lambda listed: len(listed[0]) + 1),
    key=lambda by, key, tally: (key, tally, Revision.current(by.organisation.pk)),
    lock=threading.Lock(),
)
def _listed(by: Principal, key: str, tally: object) -> tuple[list[dict[str, str]], str]:
    """What waits for the person, and a digest of it. All their tabs and pages share one reading."""
    waiting = [
        {
            "id": it.pk,
            "agent": it.run.agent.name,
            "tool": it.call.about["tool"],
            "connector": it.connector_name,
            "conversation": it.run.conversation_id,
        }
        for it in queue.waiting_for(by)
    ]
    return waiting, digest(by.organisation.pk, [key, waiting])


class Poll(PageView):
    """Given the `mark` of its last answer as `shown`, it answers `{}` when it is time to ask again."""

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        key = f"{self.by.organisation.pk} {self.person.pk}"
        tally = _tallies([key])[key]
        waiting, mark = _listed(self.by, key, tally)
        card = self._card()
        state = card and queue.state_of(card)
        if request.GET.get("shown") != (mark := f"{mark}.{state}"):
            return JsonResponse({"person": self.person.pk, "waiting": waiting, "state": state, "mark": mark})
        lapses: list[datetime] = [it[0] for it in tally if it]

        async def hold(hang_up: Receive) -> tuple[int, dict[str, Any]]:
            gone = asyncio.ensure_future(hang_up())
            with wakeups.Watch(key, gone) as watch:
                watch.expect(_WAITING, key, tally)
                if card:
                    expect_status(watch, card.call_id, card.call.status)
                if not wakeups.stopping:
                    await watch.wait(_HOLD_SECONDS, *lapses)
            gone.cancel()
            return 200, {"stopping": True} if wakeups.stopping else {}

        return defer(request, hold)

    def _card(self) -> Approval | None:
        """The approval whose page is open."""
        if watching := self.request.GET.get("watching"):
            with suppress(NotFound):
                return queue.approval_for(self.person, watching)[0]
        return None
