"""Signed statements of where a chain had got to. A copy kept elsewhere shows a record that was wound back."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from audit import signatures
from audit.chain import BrokenChain, chain_of, genuine_chain
from audit.models import Chain, Checkpoint

_SHAPE = {"organisation": str, "number": int, "hash": str, "at": str, "signature": str}


def latest_checkpoint(organisation_id: str) -> Checkpoint | None:
    return Checkpoint.objects.filter(organisation_id=organisation_id).order_by("-number").first()


def make_checkpoint(organisation_id: str) -> Checkpoint | None:
    """Stores one for the chain's present end, unless there is one. None while the chain is empty."""
    latest = latest_checkpoint(organisation_id)
    chain = genuine_chain(organisation_id)
    if latest and latest.number > chain.number:
        raise BrokenChain(f"The chain of organisation {organisation_id} ends before its last checkpoint.")
    if not chain.number:
        return None
    checkpoint = sign_end(chain)
    Checkpoint.objects.bulk_create([checkpoint], ignore_conflicts=True)
    return checkpoint


def is_due(organisation_id: str) -> bool:
    latest = latest_checkpoint(organisation_id)
    return chain_of(organisation_id).number != (latest.number if latest else 0)


def sign_end(chain: Chain) -> Checkpoint:
    """Unsaved. The caller has checked that the chain is genuine."""
    now = datetime.now(UTC).replace(microsecond=0)
    checkpoint = Checkpoint(organisation_id=chain.pk, number=chain.number, hash=chain.hash, at=now)
    checkpoint.signature = signatures.sign(*_facts(checkpoint))
    return checkpoint


def is_genuine(checkpoint: Checkpoint) -> bool:
    return signatures.is_signed(checkpoint.signature, *_facts(checkpoint))


def to_json(checkpoint: Checkpoint) -> dict[str, Any]:
    values = (checkpoint.organisation_id, checkpoint.number, checkpoint.hash, checkpoint.at.isoformat())
    return dict(zip(_SHAPE, (*values, checkpoint.signature), strict=True))


def to_line(checkpoint: Checkpoint) -> str:
    return json.dumps(to_json(checkpoint))


def from_lines(lines: Iterable[str]) -> list[Checkpoint]:
    """Raises ValueError, naming the line, unless each is blank or a checkpoint that this installation signed."""
    checkpoints = []
    for place, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            checkpoint = _parse(line)
        except (ValueError, RecursionError):
            raise ValueError(f"Line {place} is not a checkpoint.") from None
        if not is_genuine(checkpoint):
            raise ValueError(f"The checkpoint on line {place} was altered, or was signed under another master key.")
        checkpoints.append(checkpoint)
    return checkpoints


def _parse(line: str) -> Checkpoint:
    given = json.loads(line)
    if not isinstance(given, dict) or any(type(given.get(name)) is not kind for name, kind in _SHAPE.items()):
        raise ValueError
    organisation_id, number, hash, at, signature = (given[name] for name in _SHAPE)
    moment = datetime.fromisoformat(at)
    return Checkpoint(organisation_id=organisation_id, number=number, hash=hash, at=moment, signature=signature)


def _facts(checkpoint: Checkpoint) -> tuple[Any, ...]:
    return "checkpoint", checkpoint.organisation_id, checkpoint.number, checkpoint.hash, str(checkpoint.at)
