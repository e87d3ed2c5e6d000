"""Tells sign-in services about grants that Patchbay has let go of, and records how that went."""

from dataclasses import replace
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from audit import writer
from audit.types import SYSTEM, EventType
from connectors.registry.endpoints import egress_policy
from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.source import EgressPolicy
from people.models import Organisation
from people.scope import tenant_scope
from vault.cipher import CannotUnseal
from vault.models import Revocation
from vault.revocations import open_revocation, would_end_another

# Seconds until the next try. The first is longer than a try may take, so it also serves as the lease.
RETRY_AFTER = (60, 300, 1800, 2 * 3600, 6 * 3600, 16 * 3600, 48 * 3600)


def due_revocations() -> list[str]:
    due = Revocation.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    return list(due.values_list("pk", flat=True)[:500])


def revoke(revocation_id: str) -> None:
    revocation = Revocation.objects.filter(pk=revocation_id, due_at__lte=timezone.now()).first()
    if revocation is None or not _claim(revocation):
        return
    try:
        outcome, message = _ask(revocation), ""
    except CannotUnseal:
        outcome, message = "failed", "The stored tokens could not be opened."
    except UpstreamError as error:
        outcome, message = "retrying" if revocation.attempts <= len(RETRY_AFTER) else "failed", error.message
    with transaction.atomic():
        owed = Revocation.objects.filter(pk=revocation.pk)
        still_owed = owed.update(last_error=message) if outcome == "retrying" else owed.delete()[0]
        if still_owed and (outcome != "retrying" or revocation.attempts == 1):
            _record(revocation, outcome, message)


def _claim(revocation: Revocation) -> bool:
    wait = RETRY_AFTER[min(revocation.attempts, len(RETRY_AFTER) - 1)]
    as_read = Revocation.objects.filter(pk=revocation.pk, attempts=revocation.attempts)
    revocation.attempts += 1
    return bool(as_read.update(attempts=revocation.attempts, due_at=timezone.now() + timedelta(seconds=wait)))


def _ask(revocation: Revocation) -> str:
    from connectors.upstream.oauth import steps

    tokens, client_secret = open_revocation(revocation)
    if would_end_another(revocation):
        return "still_in_use"
    egress = _egress(revocation)
    connection.close()
    return "revoked" if loop.run(steps.revoke(tokens, client_secret, egress)) else "not_supported"


def _egress(revocation: Revocation) -> EgressPolicy:
    """A deleted organisation's grants may go where it was last allowed to."""
    organisation = Organisation.objects.filter(pk=revocation.organisation_id).first()
    with tenant_scope(revocation.organisation_id):
        policy = egress_policy(organisation or Organisation())
    return policy if organisation else replace(policy, allowed=tuple(revocation.allowed_networks))


def _record(revocation: Revocation, outcome: str, message: str) -> None:
    event = writer.event(
        EventType.KEY_REVOKED,
        revocation.organisation_id,
        SYSTEM,
        connector=revocation.connector,
        person=revocation.person,
        outcome=outcome,
        key_kind="personal" if revocation.person else "company",
        reason=revocation.reason,
        attempts=revocation.attempts,
        **{name: text for name, text in (("account", revocation.account), ("message", message)) if text},
    )
    writer.write([event])
