"""Decides whether a 401 is the key's fault. Many systems answer so for one operation that the key may not use."""

import asyncio
from datetime import datetime

from django.core.cache import cache
from django.utils import timezone

from connectors.broker.models import Call, Status
from connectors.upstream.errors import AccessDenied, UpstreamError
from connectors.upstream.source import Caller, Endpoint
from connectors.upstream.sources import source_for
from people.scope import tenant_scope

_SECOND_REQUEST_SECONDS = 10
_IN_A_ROW = 3
_REMEMBERED_SECONDS = 24 * 3600


async def check_refusal(error: AccessDenied, endpoint: Endpoint, caller: Caller) -> None:
    """Marks the error as `unconfirmed` unless another request is refused too."""
    if error.status != 401 or not caller.key:
        return
    try:
        async with asyncio.timeout(_SECOND_REQUEST_SECONDS):
            taken = await source_for(endpoint.kind).takes_key(endpoint, caller)
    except (UpstreamError, TimeoutError):
        taken = None
    error.unconfirmed, error.key_works = taken is not False, taken is True


def forget_refusals(key_id: str) -> None:
    cache.delete(_counter(key_id))


def is_third_in_a_row(organisation_id: str, connector_id: str, key_id: str, account: str | None) -> bool:
    """Counts one more 401. Some servers shake hands with any key, and check it only when a tool is called."""
    name = _counter(key_id)
    moments: list[datetime] = [*cache.get(name, ()), timezone.now()][-_IN_A_ROW:]
    cache.set(name, moments, _REMEMBERED_SECONDS)
    if len(moments) < _IN_A_ROW:
        return False
    with tenant_scope(organisation_id):
        since = Call.objects.filter(hourly_counter__startswith=connector_id, sent_at__gte=moments[0])
        if since.filter(status__in=(Status.OK, Status.TOOL_ERROR), about__account=account).exists():
            return False
    forget_refusals(key_id)
    return True


def _counter(key_id: str) -> str:
    return f"refused-key:{key_id}"
