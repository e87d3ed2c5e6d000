"""Links each organisation's events into a hash chain, after they have committed."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import IntegrityError, transaction
from django.dispatch import Signal

from audit import signatures
from audit.ids import new_id
from audit.models import Chain, Event, Link, Unchained
from audit.rows import among, insert_rows

BATCH = 500
# Stored hashes depend on this list and its order.
HASHED = (
    *("id", "organisation_id", "type", "actor", "at", "actor_kind", "door", "credential"),
    *("person", "agent", "connector", "tool", "run", "outcome", "data"),
)
AT = HASHED.index("at")

_SIGNED = ("organisation_id", "number", "hash", "removed_number", "removed_hash", "retention_days")

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str, check_circular=False).encode

events_linked = Signal()
"""`organisation_id` and `events`, as tuples of `HASHED`. Sent once for each event, in the transaction that links it."""

logger = logging.getLogger(__name__)


class BrokenChain(Exception):
    """The chain is not as Patchbay left it. Nothing more is signed, since that would vouch for the change."""


def link_hash(previous: str, number: int, event: Sequence[Any] | None) -> str:
    return hashlib.sha256(_canonical([previous, number, event]).encode()).hexdigest()


def chain_of(organisation_id: str) -> Chain:
    """As stored, whoever stored it. A chain that has not begun is empty, and unsaved."""
    signatures.keys_wanted.send(None)
    found = Chain.objects.filter(pk=organisation_id).first()
    return found or _signed(Chain(organisation_id=organisation_id))


def is_genuine(chain: Chain) -> bool:
    """A rotation signs every chain again, so that the old master key can no longer vouch for one."""
    return signatures.is_signed(chain.signature, "chain", *_facts(chain).values(), by_retired_keys=False)


def genuine_chain(organisation_id: str) -> Chain:
    chain = chain_of(organisation_id)
    if not is_genuine(chain):
        raise BrokenChain(f"The chain of organisation {organisation_id} does not bear Patchbay's signature.")
    return chain


def advance(chain: Chain, **changes: Any) -> bool:
    """Signs and stores the changes, unless another worker has changed the chain since it was read."""
    if chain._state.adding:
        Chain.objects.bulk_create([chain], ignore_conflicts=True)
    signature = _signed(Chain(**{**_facts(chain), **changes})).signature
    return bool(Chain.objects.filter(pk=chain.pk, signature=chain.signature).update(signature=signature, **changes))


def highest_removed_id(chain: Chain) -> str:
    """A removed event's id still bears Patchbay's mark, so no id up to this one may join the chain."""
    if chain.removed_id or not chain.removed_number:
        return chain.removed_id
    # Retention last ran before it noted ids. What it removed is older than what it left.
    left = Link.objects.filter(organisation_id=chain.pk, pk__lt=new_id()).order_by("number")
    return left.values_list("pk", flat=True).first() or ""


def waiting_organisations() -> list[str]:
    return list(Unchained.objects.values_list("organisation_id", flat=True).distinct())


def catch_up(organisation_id: str) -> None:
    while extend(organisation_id):
        pass


def extend(organisation_id: str) -> bool:
    """Links one batch, and says whether more may be waiting. The hashing is done before the transaction begins."""
    # Read before the queue: if the chain is still the same at the commit, nobody else has linked these events.
    chain = genuine_chain(organisation_id)
    waiting = Unchained.objects.filter(organisation_id=organisation_id).order_by("pk")
    ids = list(waiting.values_list("pk", flat=True)[:BATCH])
    if not ids:
        return False
    events = {event[0]: event for event in Event.everywhere.filter(pk__in=among(ids)).values_list(*HASHED)}
    links = _links_for(chain, ids, events)
    end = {"number": links[-1]["number"], "hash": links[-1]["hash"]} if links else {}
    try:
        with transaction.atomic():
            if not advance(chain, **end):
                return True
            insert_rows(Link, links)
            Unchained.objects.filter(pk__in=among(ids)).delete()
            linked = [events[link["event_id"]] for link in links if link["event_id"] in events]
            events_linked.send_robust(None, organisation_id=organisation_id, events=linked)
    except IntegrityError:
        raise BrokenChain(
            f"The chain of organisation {organisation_id} has links that Patchbay did not expect."
        ) from None
    return len(ids) == BATCH


def _links_for(chain: Chain, ids: list[str], events: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    links, number, hash = [], chain.number, chain.hash
    removed = highest_removed_id(chain)
    for id in ids:
        # An event that was deleted while it waited still gets its link, which is what shows that it is missing.
        event = events.get(id)
        if event and (id <= removed or not signatures.is_our_event(id, chain.pk, type=event[2], actor=event[3])):
            logger.error("Event %r was not written by Patchbay, and is left out of the chain.", id)
            continue
        number += 1
        hash = link_hash(hash, number, event)
        links.append({"event_id": id, "organisation_id": chain.pk, "number": number, "hash": hash})
    return links


def _facts(chain: Chain) -> dict[str, Any]:
    facts = {name: getattr(chain, name) for name in _SIGNED}
    # Left out while empty, as it is in signatures that were stored without it.
    return {**facts, "removed_id": chain.removed_id} if chain.removed_id else facts


def _signed(chain: Chain) -> Chain:
    chain.signature = signatures.sign("chain", *_facts(chain).values())
    return chain
