"""Why calls failed: the reason in a call's event, and the server's sentence, sealed for a week beside the audit log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from audit.ids import first_id_at, new_id
from audit.rows import Row
from connectors.broker.calls.pin import marked_now
from connectors.broker.gate.checks import Decision
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.gate.flow import source_of
from connectors.broker.models import Failure
from connectors.registry.health.checks import request_check
from connectors.registry.key_choice import KeyKind
from connectors.registry.models import Connector
from connectors.toolsets.rules import Label
from connectors.upstream.errors import UpstreamError
from connectors.upstream.mask import SENTENCE_LENGTH, Mask
from connectors.upstream.reasons import ILL_HEALTH, WORDS, Reason
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from vault.cipher import CannotUnseal
from vault.sealing import Keyring, load_keyring

KEPT_FOR = timedelta(days=7)
MOST_GROUPED = 1000

_SHOWN_IN_A_GROUP = 3
_WEIGHED_AT_ONCE = 5000
# A server's sentence has been masked already, and is only tidied and cut.
_sentence = Mask([]).sentence


class Cause(NamedTuple):
    reason: Reason
    upstream_status: int | None
    sentence: str

    @classmethod
    def of(cls, error: UpstreamError) -> "Cause":
        """Where the server said nothing, Patchbay's own message stands in."""
        return cls(error.reason, error.upstream_status, _sentence(error.said or error.message))

    @classmethod
    def of_result(cls, result: dict[str, Any]) -> "Cause":
        texts = (block.get("text") for block in result["content"] if isinstance(block, dict))
        first = next((it for it in texts if isinstance(it, str) and it), "")
        return cls(Reason.TOOL_ERROR, None, _sentence(first[: 10 * SENTENCE_LENGTH]))

    def for_event(self) -> dict[str, Any]:
        return {"reason": self.reason.value, "upstream_status": self.upstream_status}


def sealed_row(run: RunFacts, tool: ToolFacts, decision: Decision, event: Row, cause: Cause) -> Row:
    call_id = event["data"]["call"]
    private = (
        decision.key_kind in (KeyKind.PERSONAL, KeyKind.COMPANY_ACTING_FOR)
        or bool(run.asker and tool.connector.acting_for_header)
        or source_of(run, tool).label == Label.PERSONAL
        or "pinned" in event["data"]
    )
    return {
        "id": new_id(),
        "organisation_id": run.tenant.id,
        "call_id": call_id,
        "connector_id": tool.connector.id,
        "person_id": run.person.id if run.person else "",
        "event_id": event["id"],
        "tool": tool.name,
        **cause.for_event(),
        "sealed": run.tenant.keyring.seal(cause.sentence.encode(), "failure", call_id),
        "private": private,
        "to_weigh": cause.reason in ILL_HEALTH,
        "at": event["at"],
    }


def request_health_checks() -> None:
    """Across organisations: asks for a check of each connector with new failures that could be its server's."""
    with all_tenants():
        fresh = Failure.objects.filter(to_weigh=True).order_by("-pk")
        found = list(fresh.values_list("pk", "organisation_id", "connector_id")[:_WEIGHED_AT_ONCE])
    for organisation_id, connector_id in {row[1:] for row in found}:
        with tenant_scope(organisation_id):
            request_check(connector_id)
            fresh.filter(connector_id=connector_id, pk__lte=found[0][0]).update(to_weigh=False)


def expired() -> QuerySet[Failure]:
    return Failure.objects.filter(pk__lt=_oldest_id())


def _oldest_id() -> str:
    return first_id_at(timezone.now() - KEPT_FOR)


@dataclass(frozen=True)
class ShownFailure:
    failure: Failure
    sentence: str | None
    """None if it is not for this reader."""
    is_own: bool


@dataclass(frozen=True)
class FailureGroup:
    reason: str
    count: int
    statuses: list[int]
    tools: list[str]
    last_at: datetime
    latest: list[ShownFailure]

    @property
    def words(self) -> str:
        return WORDS[self.reason]


def grouped(connector: Connector, *, by: Principal, everyones: bool) -> list[FailureGroup]:
    """The latest failures, commonest reason first. It walks one index for a fixed number of rows."""
    recent = Failure.objects.filter(connector_id=connector.pk, pk__gte=_oldest_id()).order_by("-pk")
    if not everyones:
        recent = recent.filter(person_id=by.person.pk) if by.person else recent.none()
    by_reason = defaultdict(list)
    for row in recent.values_list("pk", "reason", "upstream_status", "tool", "at", named=True)[:MOST_GROUPED]:
        by_reason[row.reason].append(row)
    if not by_reason:
        return []
    latest = [row.pk for rows in by_reason.values() for row in rows[:_SHOWN_IN_A_GROUP]]
    shown = _shown(list(Failure.objects.filter(pk__in=latest).order_by("-pk")), connector.slug, by)
    groups = [
        FailureGroup(
            reason,
            len(rows),
            sorted({row.upstream_status for row in rows if row.upstream_status}),
            list(dict.fromkeys(row.tool for row in rows)),
            rows[0].at,
            [it for it in shown if it.failure.reason == reason],
        )
        for reason, rows in by_reason.items()
    ]
    return sorted(groups, key=lambda group: -group.count)


def sentence_of(event: Row, *, by: Principal) -> str | None:
    found = Failure.objects.filter(call_id=event["data"].get("call", ""), event_id=event["id"], pk__gte=_oldest_id())
    return next((it.sentence for it in _shown(list(found), event["connector"], by)), None)


def _shown(failures: Sequence[Failure], slug: str, by: Principal) -> list[ShownFailure]:
    """A sentence may quote the call, so only a person's own browser gets one: no token, command or operator."""
    if not failures:
        return []
    person, keyring = by.person if by.signed_in else None, load_keyring()
    sensitive = marked_now({(slug, failure.tool) for failure in failures})
    shown = []
    for failure in failures:
        is_own = person is not None and failure.person_id == person.pk
        for_admins = not failure.private and (slug, failure.tool) not in sensitive
        may_read = is_own or (person is not None and person.is_admin and for_admins)
        shown.append(ShownFailure(failure, _opened(failure, keyring) if may_read else None, is_own))
    return shown


def _opened(failure: Failure, keyring: Keyring) -> str:
    try:
        return keyring.open(bytes(failure.sealed), "failure", failure.call_id).decode()
    except CannotUnseal:
        return ""
