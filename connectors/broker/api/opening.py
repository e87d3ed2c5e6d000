"""Opens runs for tokens without Django's handler, which costs more than the run.

An organisation's lock has them take turns anyway. So a crowd waits in line on the event loop, and not on a thread and a
database connection each, and one token's runs share a transaction.
"""

from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from django.contrib.sessions.backends.base import SessionBase
from rest_framework.exceptions import ValidationError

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
_AT_A_TIME = 8
"""Few, since on SQLite everybody's calls wait for that transaction."""

_Body = dict[str, Any]


class _Asked(NamedTuple):
    token: str
    body: bytes


def open_as_sent(sent: _Body, by: Principal, session: SessionBase | None) -> _Body:
    opened = runs.open_run(by=by, session=session, **_request(sent)._asdict())
    return serializers.OpenedRun(opened).data


def _request(sent: _Body) -> runs.RunRequest:
    return runs.RunRequest(*(sent.get(name) or "" for name in ("agent", "origin", "conversation", "person")))


def _organisations(_: str, hashes: list[str]) -> list[str]:
    with all_tenants():
        found = dict(Token.objects.filter(hash__in=set(hashes)).values_list("hash", "organisation_id"))
    return [found.get(it, "") for it in hashes]


def _open(organisation_id: str, asked: list[_Asked]) -> list[_Body | Exception | None]:
    answers: list[_Body | Exception | None] = [None] * len(asked)
    by_token: dict[str, dict[int, runs.RunRequest]] = defaultdict(dict)
    # One of each for all: making a serializer costs more than using it.
    read, show = serializers.NewRun().run_validation, serializers.OpenedRun().to_representation
    for place, (token, body) in enumerate(asked):
        with suppress(Problem, ValidationError):
            by_token[token][place] = _request(read(load_object(body)))
    for token, requests in by_token.items():
        found: list[_Body | Exception]
        try:
            with tenant_scope(organisation_id):
                opened = runs.open_runs(list(requests.values()), by=token_principal(token))
            found = [it if isinstance(it, Problem) else show(it) for it in opened]
        except Exception as error:
            # Not raised, since the runs of the tokens before this one are open.
            found = [error] * len(requests)
        for place, answer in zip(requests, found, strict=True):
            answers[place] = answer
    return answers


_finding: Lanes[str, str] = Lanes(_organisations, most=200)
_opening: Lanes[_Asked, _Body | None] = Lanes(_open, most=_AT_A_TIME)


async def open_for(token: str, body: bytes) -> _Body | None:
    """None for an unknown token or a faulty body, which the view puts into words."""
    organisation_id = len(body) <= _LARGEST_BODY and await _finding.ask("", hash_token(token))
    return await _opening.ask(organisation_id, _Asked(token, body)) if organisation_id else None
