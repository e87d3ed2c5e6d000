"""A REST API, described by an OpenAPI document that was uploaded or has an address."""

from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings

from connectors.registry import documents
from connectors.registry.hidden import real_address
from connectors.registry.models import ApiDocument, Connector
from connectors.registry.sources.base import SourceKind
from connectors.registry.validators import trimmed
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.address import split_address
from connectors.upstream.openapi.configuration import CallSettings, DocumentOutline, Importing, taken_by
from connectors.upstream.openapi.operations import METHODS
from connectors.upstream.openapi.request_body import ArgumentError
from connectors.upstream.openapi.requests import build_request
from connectors.upstream.source import EgressPolicy, Endpoint, Json
from people.errors import Invalid
from people.offload import wait_with_whole
from people.principal import Principal

TEXT_CAP = 100_000
MAX_PICKS = 1000


def clean_operation(text: str | None) -> str | None:
    choice = " ".join(trimmed(text or "").split())
    if len(choice) > 2100 or not choice.isprintable():
        raise ValueError("Name an operation by its id, or by its method and path, such as GET /orders.")
    method, space, path = choice.partition(" ")
    return f"{method.upper()} {path}" if space and method.lower() in METHODS and path[0] == "/" else choice or None


def clean_operations(given: list[str] | None) -> list[str] | None:
    picked = sorted({choice for text in given or () if (choice := clean_operation(text))})
    if len(picked) > MAX_PICKS:
        raise ValueError(f"Pick at most {MAX_PICKS:,} operations or tags.")
    return picked or None


class OpenApiKind(SourceKind):
    name = "openapi"
    text_cap = TEXT_CAP
    open_to_managers = True

    def check(self, connector: Connector) -> None:
        if not connector.source_settings.get("document_url") and not documents.has_file(connector):
            raise Invalid.field("document", "Give the API's OpenAPI document, as a file or by its address.")

    def configuration(self, connector: Connector, policy: EgressPolicy) -> CallSettings:
        stored = ApiDocument.objects.filter(connector=connector).values_list("request_lines", "about").first()
        request_lines, about = stored or ((), {})
        text_cap = connector.text_cap or TEXT_CAP
        return CallSettings(request_lines, connector.acting_for_header, text_cap, about.get("test_read", ""))

    def listing_configuration(self, connector: Connector, policy: EgressPolicy) -> Importing:
        own = connector.source_settings
        stored = None if own.get("document_url") else ApiDocument.objects.filter(connector=connector).first()
        return Importing(
            acting_for_header=connector.acting_for_header,
            content=stored.content if stored else b"",
            url=real_address(connector, own.get("document_url", "")),
            max_bytes=settings.MAX_DOCUMENT_BYTES,
            picked=own.get("operations"),
            in_use=frozenset(connector.tools.filter(on=True).values_list("name", flat=True)),
            test_operation=own.get("test_operation", ""),
        )

    def follow_settings(self, connector: Connector, changed: dict[str, Any], *, by: Principal) -> None:
        if changed.get("document_id"):
            documents.attach(connector, changed["document_id"], by=by)
        if changed.keys() & {"document_id", "document_url", "operations"}:
            documents.forget_unwanted_tools(connector)

    def why_unsendable(self, endpoint: Endpoint, route: Json, arguments: Json) -> str:
        try:
            with suppress(UpstreamError):  # No fault of the arguments: the call itself reports it.
                base, paths = split_address(endpoint.address)[1], endpoint.configuration.paths
                wait_with_whole(partial(build_request, route), arguments, base, paths, taken_by(endpoint))
        except ArgumentError as error:
            return f"The arguments cannot be sent. {error}"
        return ""

    def is_as_last_listed(self, connector: Connector, findings: DocumentOutline) -> bool:
        stored, listed_at = documents.document_of(connector), connector.status.listed_at
        if stored is None or stored.digest != findings.digest:
            return False
        # Before the first listing, the only tools are those that an operator's set-up file brought with the document.
        return stored.read_at <= listed_at if listed_at else not (stored.given_by_id or stored.url)

    def why_gone(self, connector: Connector, names: list[str]) -> dict[str, str]:
        document = documents.document_of(connector)
        operations = document.operations if document else []
        causes = {each["name"]: "is no longer picked under Operations" for each in operations}
        causes |= dict.fromkeys(documents.picked_names(connector, operations), "was left out of the last listing")
        return {name: f"{name} {causes.get(name, 'is no longer in the document')}." for name in names}

    def follow_listing(self, connector: Connector, findings: DocumentOutline, *, by: Principal) -> None:
        documents.keep_outline(connector, findings, by=by)
