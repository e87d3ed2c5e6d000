"""Keeps a connector's OpenAPI document and its outline. What writes here is a step of a change."""

from django.db.models import Q
from django.utils import timezone

from audit.types import EventType
from connectors.registry.actions.history import settle
from connectors.registry.keepers import keepers
from connectors.registry.models import ApiDocument, Connector, State, ToolChange
from connectors.upstream.openapi.configuration import DocumentOutline, choices_for
from connectors.upstream.source import Json
from people import page_urls
from people.changes import record
from people.notices import notify, withdraw
from people.principal import Principal


def document_of(connector: Connector) -> ApiDocument | None:
    """None until a document that has an address is first read."""
    return ApiDocument.objects.filter(connector=connector).defer("packed", "request_lines").first()


def has_file(connector: Connector) -> bool:
    free_or_its = Q(connector=None) | Q(connector_id=connector.pk)
    named = ApiDocument.objects.filter(free_or_its, pk=connector.source_settings.get("document_id", ""))
    return named.exclude(packed=b"").exists()


def picked_names(connector: Connector, operations: list[Json]) -> set[str]:
    picked = set(connector.source_settings.get("operations", ()))
    return {each["name"] for each in operations if not picked or choices_for(each) & picked}


def matching(operations: list[Json], *, tag: str = "", words: str = "") -> list[Json]:
    def text(operation: Json) -> str:
        return " ".join([*(operation[key] for key in ("name", "method", "path", "summary")), *operation["tags"]])

    tagged = [each for each in operations if not tag or tag in each["tags"]]
    return [each for each in tagged if all(word in text(each).casefold() for word in words.casefold().split())]


def fill(document: ApiDocument, outline: DocumentOutline) -> ApiDocument:
    document.digest, document.about, document.operations = outline.digest, outline.about, outline.operations
    document.request_lines = [f"{each['method']} {each['path']}" for each in outline.operations]
    return document


def attach(connector: Connector, document_id: str, *, by: Principal) -> None:
    document = ApiDocument.objects.filter(pk=document_id, connector=None).defer("packed").first()
    if document is None:
        return  # A file must be there, which `has_file` saw to. One with an address is fetched at the next listing.
    if earlier := document_of(connector):
        _note_import(connector, earlier, document.digest, document.about, by)
        earlier.delete()
    ApiDocument.objects.filter(pk=document.pk).update(connector=connector, read_at=timezone.now())


def keep_outline(connector: Connector, outline: DocumentOutline, *, by: Principal) -> None:
    """Writes nothing while the document stays the same, so that a daily listing drops no cached facts."""
    stored, url = document_of(connector), connector.source_settings.get("document_url", "")
    if stored and (stored.digest, stored.about, stored.url) == (outline.digest, outline.about, url):
        return
    if stored:
        _note_import(connector, stored, outline.digest, outline.about, by)
    same_text_since = stored.read_at if stored and stored.digest == outline.digest else None
    document = fill(stored or ApiDocument(connector=connector), outline)
    if url:
        document.url, document.sealed_values, document.packed = url, b"", b""
    document.save()
    if same_text_since:  # The time tells whether the text has changed since the last listing.
        ApiDocument.objects.filter(pk=document.pk).update(read_at=same_text_since)


def forget_unwanted_tools(connector: Connector) -> None:
    """An operation that is no longer picked did not go anywhere, so an unused tool for it leaves no trace."""
    unused = connector.tools.filter(on=False, toolsets=None)
    if connector.state == State.DRAFT and unused.count() == connector.tools.count():
        # Nothing was chosen yet, so the next listing is the first again, and calls nothing New.
        unused.delete()
        connector.status.listed_at = None
        connector.status.save(update_fields=["listed_at"])
    elif document := document_of(connector):
        unwanted = {each["name"] for each in document.operations} - picked_names(connector, document.operations)
        unused.filter(name__in=unwanted & set(unused.values_list("name", flat=True))).delete()
        settle(connector)


def _note_import(connector: Connector, before: ApiDocument, digest: str, about: Json, by: Principal) -> None:
    if digest != before.digest:
        digests = {"before": {"document": before.digest}, "after": {"document": digest}}
        record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="changed", **digests)
    address, named = connector.connection.address, [server for server in about["servers"] if "://" in server]
    if set(about["servers"]) == set(before.about["servers"]):
        return
    withdraw(topic := connector.topic("servers"))
    if not named or address.rstrip("/") in named:
        return
    sentence = f"The document now says that the API is at {named[0]}. Calls still go to {address}."
    ToolChange.objects.create(connector=connector, tool="", code="moved", sentence=sentence, actor=by.actor.name)
    if connector.state != State.DRAFT:
        title, link = (
            f"{connector.name}: its document names a new address",
            page_urls.connector(connector.slug, "document"),
        )
        advice = "If the API has really moved, an admin can change the address in Settings."
        notify(keepers(connector), "tools_changed", title, body=f"{sentence} {advice}", link=link, topic=topic)
