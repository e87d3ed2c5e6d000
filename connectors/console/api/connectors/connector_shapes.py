"""What the API takes and gives for a connector."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from connectors.console.api.connectors.connections import EndpointSerializer
from connectors.console.api.connectors.documents import DocumentField
from connectors.console.api.connectors.fields import ConnectionReference, KeyField
from connectors.registry.access import standing
from connectors.registry.connector_settings import MAX_COUNT, settings_of
from connectors.registry.models import Connector, KeyMode, State
from connectors.registry.oauth.clients import redirect_uri
from connectors.registry.oauth.options import GRANTS, NO_RESOURCE, REGISTRATIONS
from connectors.registry.overview import ConnectorOverview, overviews
from people.api.serializers import Strict
from people.principal import Principal


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=4000, help_text=help_text)


class ScopesField(serializers.ListField):
    child = serializers.CharField(allow_blank=True)

    def to_internal_value(self, data: object) -> list[str]:
        return super().to_internal_value([data] if isinstance(data, str) else data)  # type: ignore[arg-type]


class OAuthClientSerializer(Strict):
    """A change keeps the fields that it leaves out. An empty field, or null for the whole, goes back to the default."""

    client_id = _text("Empty lets Patchbay register itself, where the service allows that.")
    client_secret = KeyField(required=False, allow_blank=True, allow_null=True, help_text="Empty keeps the stored one.")
    grant = _text(", ".join(GRANTS))
    scopes = ScopesField(required=False, help_text="Empty asks for those that the server suggests.")
    authorization_endpoint = _text("Leave all three endpoints empty to have an MCP server's discovered.")
    token_endpoint = _text("Where codes and refresh tokens are exchanged.")
    revocation_endpoint = _text("Where grants are revoked.")
    issuer = _text("With entered endpoints: what the answer's iss must be.")
    resource = _text(f"With entered endpoints: sent as resource in place of an MCP server's address, or {NO_RESOURCE}.")
    registration = _text(f"{', '.join(REGISTRATIONS)}. Choose dynamic when the service cannot reach Patchbay.")


def _google_list(help_text: str) -> serializers.ListField:
    entry = serializers.CharField(allow_blank=True)
    return serializers.ListField(required=False, allow_null=True, child=entry, help_text=f"Google only. {help_text}")


class ConnectorSettingsSerializer(EndpointSerializer):
    name = serializers.CharField(max_length=1000)
    key_mode = serializers.CharField(required=False, max_length=100, help_text=", ".join(KeyMode.values))
    company_key = KeyField(required=False, allow_blank=True, allow_null=True, help_text="Empty keeps the stored key.")
    acting_for = serializers.BooleanField(required=False)
    acting_for_header = serializers.CharField(required=False, allow_blank=True, max_length=200)
    extra_headers = serializers.DictField(
        required=False, allow_null=True, child=serializers.CharField(allow_blank=True)
    )
    note_for_agents = serializers.CharField(required=False, allow_blank=True)
    note_for_people = serializers.CharField(required=False, allow_blank=True)
    hourly_limit = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=MAX_COUNT)
    allow_destructive = serializers.BooleanField(required=False)
    hold_changes = serializers.BooleanField(required=False)
    allow_sampling = serializers.BooleanField(required=False)
    raised_caps = serializers.BooleanField(required=False)
    timeout_seconds = serializers.FloatField(required=False, allow_null=True)
    text_cap = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=MAX_COUNT)
    sensitive = serializers.BooleanField(required=False, help_text="What it returns stays on a local model.")
    oauth_client = OAuthClientSerializer(required=False, allow_null=True)
    document = DocumentField(
        required=False, allow_null=True, write_only=True, help_text="An OpenAPI document. The next test imports it."
    )
    document_url = serializers.CharField(required=False, allow_null=True, allow_blank=True, max_length=4000)
    operations = serializers.ListField(
        required=False,
        allow_null=True,
        child=serializers.CharField(),
        help_text="Each a name, a method and path, or `tag:` and a tag. Empty picks them all.",
    )
    test_operation = serializers.CharField(
        required=False, allow_null=True, allow_blank=True, help_text="A GET with no arguments, to try a key with."
    )
    services = _google_list("drive, gmail, calendar, sheets, docs. Null is all five.")
    writable = _google_list("The services and added APIs that may be written to.")
    added_apis = _google_list("Other APIs by name and version, such as `tasks:v1`. The next test reads them.")
    outbound_allowlist = _google_list("Addresses and domains. Null is no bound, and an empty list allows nobody.")
    escape_hatch = serializers.BooleanField(required=False, allow_null=True, help_text="Google only.")


class NewConnectorSerializer(ConnectorSettingsSerializer):
    address = serializers.CharField(required=False, max_length=4000, help_text="Needed unless `connection` is given.")
    connection = ConnectionReference(required=False, help_text="An existing connection to take over. Admins only.")


class LastTestSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField(source="tested_at")
    ok = serializers.BooleanField(source="test_ok")
    message = serializers.CharField(source="test_message")


class ConnectorSummarySerializer(serializers.Serializer[Any]):
    """All that is shown to someone who does not manage the connector."""

    slug = serializers.CharField()
    name = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    key_mode = serializers.CharField()


class ConnectorSerializer(ConnectorSettingsSerializer):
    """Someone who does not manage the connector gets only `slug`, `name`, `state` and `key_mode`."""

    slug = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    address = serializers.CharField(required=False)
    connection = serializers.CharField(required=False)
    has_company_key = serializers.BooleanField(required=False)
    company_account = serializers.CharField(required=False, help_text="Its email, where the sign-in named one.")
    company_scopes = serializers.ListField(required=False, child=serializers.CharField())
    oauth_redirect_uri = serializers.CharField(required=False, help_text="To register with the OAuth client.")
    tools_in_use = serializers.IntegerField(required=False)
    agents = serializers.ListField(required=False, child=serializers.CharField())
    people_with_key = serializers.IntegerField(required=False)
    changes_waiting = serializers.IntegerField(required=False)
    last_test = LastTestSerializer(required=False, allow_null=True)
    listed_at = serializers.DateTimeField(required=False, allow_null=True)
    listing_error = serializers.CharField(required=False, help_text="Why the last automatic listing failed.")
    listing_failures = serializers.IntegerField(required=False, help_text="Automatic listings that failed in a row.")
    listing_failed_at = serializers.DateTimeField(required=False, allow_null=True)
    next_listing_at = serializers.DateTimeField(required=False, allow_null=True, help_text="Null if only by hand.")
    in_review = serializers.BooleanField(required=False)
    review_note = serializers.CharField(required=False)
    paused_by = serializers.CharField(required=False, allow_null=True)
    created_by = serializers.CharField(required=False, allow_null=True)
    created_at = serializers.DateTimeField(required=False)


def show_connectors(connectors: Sequence[Connector], by: Principal) -> list[dict[str, Any]]:
    managed = overviews(connector for connector in connectors if standing(by, connector).manages)
    full, summary = ConnectorSerializer(), ConnectorSummarySerializer()
    return [
        full.to_representation(_details(connector, managed[connector.pk]))
        if connector.pk in managed
        else summary.to_representation(connector)
        for connector in connectors
    ]


def _details(connector: Connector, overview: ConnectorOverview) -> dict[str, Any]:
    status = connector.status
    return {
        **settings_of(connector),
        "slug": connector.slug,
        "state": connector.state,
        "connection": connector.connection_id,
        "has_company_key": overview.company_key is not None,
        "company_account": overview.company_key.account_email if overview.company_key else "",
        "company_scopes": overview.company_key.scopes if overview.company_key else [],
        "oauth_redirect_uri": redirect_uri(connector.pk),
        "tools_in_use": overview.tools_in_use,
        "agents": overview.agents,
        "people_with_key": overview.people_with_key,
        "changes_waiting": overview.waiting,
        "last_test": status if status.tested_at else None,
        "listed_at": status.listed_at,
        "listing_error": status.listing_error,
        "listing_failures": status.listing_failures,
        "listing_failed_at": status.listing_failed_at,
        "next_listing_at": status.next_listing_at,
        "in_review": status.review_asked_at is not None,
        "review_note": status.review_note,
        "paused_by": connector.paused_by.email if connector.paused_by else None,
        "created_by": connector.created_by.email if connector.created_by else None,
        "created_at": connector.created_at,
    }
