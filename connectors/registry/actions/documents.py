"""Reads an OpenAPI document ahead of the change that gives it to a connector, since reading takes a while."""

import zlib

from django.conf import settings
from django.db import connection

from connectors.registry import documents
from connectors.registry.access import may_add_connectors, refuse
from connectors.registry.endpoints import egress_policy
from connectors.registry.hidden import hide_address
from connectors.registry.models import ApiDocument
from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.address import normalise_address
from connectors.upstream.openapi.download import fetch_document
from connectors.upstream.openapi.importer import outline_document, start_reading
from people import fair
from people.changes import changing
from people.errors import Invalid, TooLarge
from people.principal import Principal

WAITING_KEPT = 5
"""For each person, who may have several tabs or requests under way."""


def read_document(*, by: Principal, content: bytes = b"", url: str = "") -> ApiDocument:
    """Its id is the connector's setting `document_id`. Of those that no connector takes, few are kept."""
    by.require_manage_scope()
    refuse("" if may_add_connectors(by) else "Only an admin or a manager can import a document.")
    limit, seconds = settings.MAX_DOCUMENT_BYTES, settings.MAX_LISTING_SECONDS
    if len(content) > limit:
        raise TooLarge(f"The document is larger than the limit of {limit:,} bytes.")
    try:
        if url:
            url, policy = normalise_address(url), egress_policy(by.organisation)
            connection.close()
            content = loop.run(fetch_document(url, policy, max_bytes=limit, seconds=seconds))
        outline = fair.wait_for(start_reading(outline_document, content, url, limit, seconds, seconds=seconds))
    except UpstreamError as error:
        raise Invalid.field("document_url" if url else "document", error.message, code="invalid_document") from None
    packed = b"" if url else zlib.compress(content)
    document = documents.fill(ApiDocument(given_by=by.person, packed=packed), outline)
    with changing(by):
        stale = ApiDocument.objects.filter(connector=None, given_by=by.person).order_by("-read_at")
        ApiDocument.objects.filter(pk__in=list(stale.values_list("pk", flat=True)[WAITING_KEPT - 1 :])).delete()
        document.url = hide_address(document, url)
        document.save()
    return document
