"""Adds new events to the tallies. It follows the audit log's chain, whose numbers miss no event that committed late."""

from collections import defaultdict
from datetime import datetime
from itertools import product

from django.db import transaction
from django.db.models import F, Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from audit.chain import chain_of
from audit.models import Chain, Link
from audit.types import EventType
from connectors.console.usage.counts import UsageCounts
from connectors.console.usage.models import EVERY, GONE, KEPT_FOR, Bookmark, Grain, Tally
from people.deletion import delete_in_batches
from people.models import Organisation, Token
from people.scope import all_tenants, tenant_scope

BATCH = 1000

_KEY = ("grain", "start", "connector", "agent")
_Key = tuple[str, datetime, str, str]
_COUNTED = (EventType.CALLED, EventType.CALL_REFUSED, EventType.MODEL_CALLED)
_NAMED_BY: dict[str, str] = {EventType.AGENT_CHANGED: "agent", EventType.CONNECTOR_CHANGED: "connector"}


def organisations_behind() -> list[str]:
    with all_tenants():
        counted = Coalesce(Subquery(Bookmark.objects.filter(organisation_id=OuterRef("pk")).values("number")), 0)
        chains = Chain.objects.filter(pk__in=Organisation.objects.values("pk")).alias(counted=counted)
        return list(chains.filter(number__gt=F("counted")).values_list("pk", flat=True))


def count_more(organisation_id: str) -> bool:
    """Counts one batch, and says whether more may be waiting. The adding is done before the transaction begins."""
    with tenant_scope(organisation_id):
        bookmark, chain = Bookmark.objects.get_or_create()[0], chain_of(organisation_id)
        after = max(bookmark.number, chain.removed_number)
        last, freed = _until_a_slug_is_freed(organisation_id, after, min(after + BATCH, chain.number))
        _note_used_tokens(organisation_id, after, last)
        tallies = _with_earlier_counts(_count(organisation_id, after, last))
        with transaction.atomic():
            # If the bookmark has not moved, no other worker has touched the tallies since they were read.
            if Bookmark.objects.filter(number=bookmark.number).update(number=last):
                Tally.objects.bulk_create(
                    tallies, update_conflicts=True, unique_fields=["organisation", *_KEY], update_fields=["counts"]
                )
                for column, slug in freed.items():
                    Tally.objects.filter(**{column: slug}).update(**{column: f"{slug}{GONE}{last}"})
    return last < chain.number


def forget_old_tallies() -> None:
    with all_tenants():
        for grain, kept in KEPT_FOR.items():
            delete_in_batches(Tally.objects.filter(grain=grain, start__lt=timezone.now() - kept))


def _links(organisation_id: str, after: int, last: int) -> QuerySet[Link]:
    return Link.objects.filter(organisation_id=organisation_id, number__gt=after, number__lte=last)


def _until_a_slug_is_freed(organisation_id: str, after: int, last: int) -> tuple[int, dict[str, str]]:
    """Ends the batch where a connector or agent goes or comes, so that none is given a namesake's counts."""
    changes = _links(organisation_id, after, last).filter(event__type__in=_NAMED_BY).select_related("event")
    for link in changes.order_by("number"):
        if link.event.data.get("change") in ("created", "deleted"):
            column = _NAMED_BY[link.event.type]
            return link.number, {column: getattr(link.event, column)}
    return last, {}


def _note_used_tokens(organisation_id: str, after: int, last: int) -> None:
    """Calls in an open run never load their token, so its use is learnt here, off their path."""
    used = dict(_links(organisation_id, after, last).values_list("event__credential").annotate(Max("event__at")))
    for token in Token.objects.filter(pk__in=used):
        token.note_use(used[token.pk])


def _count(organisation_id: str, after: int, last: int) -> dict[_Key, UsageCounts]:
    calls = _links(organisation_id, after, last).filter(event__type__in=_COUNTED)
    columns = (f"event__{name}" for name in ("type", "at", "connector", "agent", "outcome", "data"))
    found: dict[_Key, UsageCounts] = defaultdict(UsageCounts)
    now = timezone.now()
    for type, at, connector, agent, outcome, data in calls.values_list(*columns):
        periods = [(grain, grain.start_of(at)) for grain in Grain if now - at < KEPT_FOR[grain]]
        of_model, tokens = type == EventType.MODEL_CALLED, (data.get("input_tokens"), data.get("output_tokens"))
        if of_model and not any(tokens):
            continue
        for period, names in product(periods, product((EVERY,) if of_model else (connector, EVERY), (agent, EVERY))):
            counts = found[*period, *names]
            if of_model:
                counts.note_tokens(tokens[0] or 0, tokens[1] or 0, estimated="tokens_estimated" in data)
            elif type == EventType.CALLED:
                counts.note_sent(outcome, data.get("duration_ms"))
            else:
                counts.refusals[data.get("code") or outcome] += 1
    return found


def _with_earlier_counts(found: dict[_Key, UsageCounts]) -> list[Tally]:
    near = {f"{name}__in": {key[place] for key in found} for place, name in enumerate(_KEY)}
    for grain, start, connector, agent, earlier in Tally.objects.filter(**near).values_list(*_KEY, "counts"):
        if counts := found.get((grain, start, connector, agent)):
            counts.add(earlier)
    return [Tally(**dict(zip(_KEY, key, strict=True)), counts=counts.stored()) for key, counts in found.items()]
