"""Remembers which connector linked to a resource, so that results pass whole and their links can still be read.

Only a keyed digest of each URI is kept.
"""

from datetime import timedelta

from django.utils import timezone

from connectors.broker.calls.reports import Report
from connectors.broker.gate.facts import RunFacts
from connectors.broker.mcp.blocks import links_in
from connectors.broker.models import Message
from connectors.broker.results.finish import data_set_aside
from connectors.broker.runtime import background, mailbox
from connectors.broker.runtime.db_threads import in_db_thread
from people.offload import with_whole
from people.scope import tenant_scope

_KEPT_FOR = timedelta(days=7)


async def remember(run: RunFacts, report: Report) -> None:
    if run.agent.materials and report.result and (uris := await with_whole(links_in, data_set_aside(report.result)[0])):
        await background.quietly(in_db_thread(_keep, run, report.connector, uris))


def linked_by(run: RunFacts, uri: str, slugs: set[str]) -> list[str]:
    """Those of the connectors that gave this person and agent a link to the URI."""
    by_key = {_key(run, slug, uri): slug for slug in slugs}
    with tenant_scope(run.tenant.id):
        return sorted(by_key[key] for key in Message.objects.filter(key__in=by_key).values_list("key", flat=True))


def _keep(run: RunFacts, slug: str, uris: set[str]) -> None:
    keys, expires_at = sorted(_key(run, slug, uri) for uri in uris), timezone.now() + _KEPT_FOR
    with tenant_scope(run.tenant.id):
        if Message.objects.filter(key__in=keys).update(expires_at=expires_at) < len(keys):
            marks = [Message(key=key, sealed=b"", expires_at=expires_at) for key in keys]
            Message.objects.bulk_create(marks, ignore_conflicts=True)


def _key(run: RunFacts, slug: str, uri: str) -> str:
    return mailbox.key(run, "link", run.conversation_id, slug, uri)
