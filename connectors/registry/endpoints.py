"""Builds the `Endpoint` that `connectors.upstream` needs to call a connector."""

from django.conf import settings

from connectors.registry.hidden import header_values, real_address
from connectors.registry.models import Connector, NetworkAllowance
from connectors.registry.sources import KINDS
from connectors.upstream.source import EgressPolicy, Endpoint, Limits
from people.models import Organisation


def egress_policy(organisation: Organisation) -> EgressPolicy:
    return EgressPolicy(
        allow_loopback=settings.DEVELOPMENT,
        allowed=tuple(NetworkAllowance.objects.order_by("target").values_list("target", flat=True)),
        organisation=organisation.slug,
        proxy=settings.EGRESS_PROXY,
        ca_bundle=settings.EGRESS_CA_BUNDLE,
    )


def endpoint_of(connector: Connector, egress: EgressPolicy, *, for_listing: bool = False) -> Endpoint:
    connection = connector.connection
    source = KINDS[connection.kind]
    return Endpoint(
        connector_id=connector.pk,
        kind=connection.kind,
        address=real_address(connection, connection.address),
        secret_address=connection.secret_address,
        header=connection.header,
        key_format=connection.key_format,
        key_prefix=connection.key_prefix,
        extra_headers=tuple(sorted(connector.extra_headers.items())),
        header_values=header_values(connector),
        egress=egress,
        configuration=(source.listing_configuration if for_listing else source.configuration)(connector, egress),
        limits=Limits(
            reply_bytes=settings.MAX_REPLY_BYTES,
            json_depth=settings.MAX_JSON_DEPTH,
            listing_pages=settings.MAX_LISTING_PAGES,
            listing_tools=settings.MAX_LISTING_TOOLS,
            listing_seconds=settings.MAX_LISTING_SECONDS,
            idle_seconds=connector.timeout_seconds or settings.CALL_IDLE_SECONDS,
            total_seconds=settings.CALL_TOTAL_SECONDS,
            calls_in_flight=settings.MAX_CALLS_IN_FLIGHT,
        ),
    )


def text_cap_of(connector: Connector) -> int | None:
    return connector.text_cap or KINDS[connector.connection.kind].text_cap
