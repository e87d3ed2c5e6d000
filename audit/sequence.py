"""Reads events oldest first, in the order of the chain, each with what it takes to check its link."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson
from django.db import connection

from audit.models import Chain, Link
from audit.queries import COLUMNS, flatten

_TAKEN = frozenset((*COLUMNS, "chain"))
# Plain SQL, and the data passed on as the text that is stored, cost a third of the ORM and `flatten`.
_SELECTED = ", ".join(f"e.{name}" if name == "at" else f"NULLIF(e.{name}, '')" for name in COLUMNS)
_READ = (
    f"SELECT {_SELECTED}, CAST(e.data AS text), l.number, l.hash FROM audit_link l "  # noqa: S608
    "JOIN audit_event e ON e.id = l.event_id WHERE l.organisation_id = %s AND l.number > %s AND l.number <= %s "
    "ORDER BY l.number"
)
_IN_UTC = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z


class JsonRecord(NamedTuple):
    json: bytes
    at: datetime
    """In UTC, with or without saying so."""
    number: int = 0


@dataclass(frozen=True)
class Stretch:
    events: list[JsonRecord]
    after: int
    """Later than was asked for, if retention has removed events."""
    last: int
    """The number of its last link. A link whose event was deleted leaves a gap, which is the evidence."""
    end: int
    """The number of the chain's last link."""


def ends_of(organisation_id: str) -> Chain:
    return Chain.objects.filter(pk=organisation_id).first() or Chain(organisation_id=organisation_id)


def hash_at(chain: Chain, number: int) -> str | None:
    if number == chain.removed_number:
        return chain.removed_hash
    return Link.objects.filter(organisation_id=chain.pk, number=number).values_list("hash", flat=True).first()


def read(organisation_id: str, after: int, limit: int) -> Stretch:
    chain = ends_of(organisation_id)
    after = max(after, chain.removed_number)
    last = max(after, min(after + limit, chain.number))
    if last == after:
        return Stretch([], after, last, chain.number)
    previous, events = hash_at(chain, after), []
    with connection.cursor() as cursor:
        cursor.execute(_READ, [organisation_id, after, last])
        rows = cursor.fetchall()
    for row in rows:
        columns, (data, number, hash) = dict(zip(COLUMNS, row, strict=False)), row[-3:]
        link = {"organisation_id": organisation_id, "number": number, "previous": previous, "hash": hash}
        events.append(JsonRecord(_as_json(columns, data, link), columns["at"], number))
        previous = hash
    if len(events) < last - after and ends_of(organisation_id).removed_number > after:
        return read(organisation_id, after, limit)  # Retention passed by meanwhile.
    return Stretch(events, after, last, chain.number)


def _as_json(columns: dict[str, Any], data: str, link: dict[str, Any]) -> bytes:
    """What `flatten` gives, with the link as `chain`."""
    try:
        usual = orjson.loads(data)
    except orjson.JSONDecodeError:  # Half a surrogate pair.
        usual = None
    if usual and _TAKEN.isdisjoint(usual) and columns["at"].microsecond:
        columns["chain"] = link
        return b"%s,%s" % (orjson.dumps(columns, option=_IN_UTC)[:-1], data[1:].encode())
    row = {**columns, "at": columns["at"].replace(tzinfo=UTC), "data": json.loads(data)}
    if covered := {name: value for name, value in row["data"].items() if name in _TAKEN}:
        link["covered"] = covered
    return json.dumps(flatten(row) | {"chain": link}, separators=(",", ":")).encode()
