"""Calls that are only on the record, at any time in the past."""

from datetime import timedelta

from django.db import transaction

from audit import chain, writer
from audit.types import SYSTEM, EventType
from connectors.console.usage import tallies


def put_on_record(tenant, calls, *, connector="crm", agent="helper", outcome="ok", ms=20, ago=timedelta()):
    type, data = EventType.CALLED, {"duration_ms": ms}
    if outcome == "refused":
        type, data = EventType.CALL_REFUSED, {"code": "rate_limited"}
    if outcome == "answered":
        type, data = EventType.MODEL_CALLED, {"input_tokens": 9000, "output_tokens": 400, "tokens_estimated": True}
    about = {"connector": connector, "agent": agent, "outcome": outcome, **data}
    events = [writer.event(type, tenant.organisation.pk, SYSTEM, **about) for _ in range(calls)]
    with transaction.atomic():
        writer.write([{**event, "at": event["at"] - ago} for event in events])


def count(tenant):
    chain.catch_up(tenant.organisation.pk)
    while tallies.count_more(tenant.organisation.pk):
        pass
