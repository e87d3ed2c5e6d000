"""Exports: each is recorded, then streamed."""

from collections.abc import AsyncIterator, Iterator, Mapping

from asgiref.sync import sync_to_async
from django.db import connection
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from audit.export import CONTENT_TYPES, export
from audit.types import EventType
from connectors.console.audit.filters import given_filters, select
from people import validators
from people.changes import changing, record
from people.principal import Principal


def export_events(query: Mapping[str, str], format: str, *, by: Principal) -> Iterator[bytes]:
    validators.choice("format", format, CONTENT_TYPES)
    given = given_filters(query)
    selection = select(given, by=by)
    with changing(by):
        record(EventType.EXPORTED, by, format=format, filters=given)
    return export(selection, format)


def download(query: Mapping[str, str], *, by: Principal) -> StreamingHttpResponse:
    format = query.get("format", "").strip().lower() or "jsonl"
    chunks = _off_the_loop(export_events(query, format, by=by))
    name = f"{by.organisation.slug}-audit-{timezone.now():%Y%m%d-%H%M%S}.{format}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, content_type=CONTENT_TYPES[format], headers=headers)


async def _off_the_loop(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django reads a plain iterator to its end before sending any of it."""

    def next_chunk() -> bytes:
        try:
            return next(chunks, b"")
        finally:
            connection.close()  # A slow reader must not keep one from the pool.

    while chunk := await sync_to_async(next_chunk)():
        yield chunk
