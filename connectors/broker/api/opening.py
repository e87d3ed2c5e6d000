"""Opens runs for tokens without Django's handler, which costs more than the run.

An organisation's runs are opened one by one, as its lock would have it anyway. So a crowd waits in line on the event
loop, and not on a thread and a database connection each.
"""

from typing import Any, NamedTuple

from django.contrib.sessions.backends.base import SessionBase

from connectors.broker import runs
from connectors.broker.api import serializers
from connectors.broker.runtime.lanes import Lanes
from people.api.json import load_object
from people.credentials import token_principal
from people.errors import Problem
from people.models import Token
from people.models.token import hash_token
from people.principal import Principal
from people.scope import all_tenants, tenant_scope

_LARGEST_BODY = 4096


class _Asked(NamedTuple):
    token: str
    body: bytes


def open_as_sent(sent: dict[str, Any], by: Principal, session: SessionBase | None = None) -> dict[str, Any]:
    opened = runs.open_run(
        sent["agent"],
        by=by,
        origin=sent.get("origin") or "",
        conversation=sent.get("conversation") or "",
        person_email=sent.get("person") or "",
        session=session,
    )
    return serializers.OpenedRun(opened).data


def _organisations(_: str, hashes: list[str]) -> list[str]:
    with all_tenants():
        found = dict(Token.objects.filter(hash__in=set(hashes)).values_list("hash", "organisation_id"))
    return [found.get(it, "") for it in hashes]


def _open(organisation_id: str, asked: list[_Asked]) -> list[dict[str, Any] | None]:
    [(token, body)] = asked
    try:
        by, sent = token_principal(token), serializers.NewRun(data=load_object(body))
    except Problem:
        return [None]
    with tenant_scope(organisation_id):
        return [open_as_sent(sent.validated_data, by) if sent.is_valid() else None]


_finding: Lanes[str, str] = Lanes(_organisations, most=200)
_opening: Lanes[_Asked, dict[str, Any] | None] = Lanes(_open, most=1)


async def open_for(token: str, body: bytes) -> dict[str, Any] | None:
    """None when the token or the body is at fault, which the view puts into words."""
    organisation_id = len(body) <= _LARGEST_BODY and await _finding.ask("", hash_token(token))
    return await _opening.ask(organisation_id, _Asked(token, body)) if organisation_id else None
