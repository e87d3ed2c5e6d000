"""What the API takes and gives for a connector."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from connectors.console.api.connectors.fields import ConnectionReference
from connectors.console.api.connectors.setting_fields import SettingsSerializer
from connectors.registry.access import standing
from connectors.registry.connector_settings import SETTINGS, Holds, settings_of
from connectors.registry.models import Connector, State
from connectors.registry.models.status import Health, LastTestVerdict
from connectors.registry.oauth.clients import redirect_uri
from connectors.registry.overview import ConnectorOverview, overviews
from people.principal import Principal


class ConnectorSettingsSerializer(SettingsSerializer):
    names = tuple(name for name, setting in SETTINGS.items() if setting.holds is not Holds.ROW)


class NewConnectorSerializer(ConnectorSettingsSerializer):
    address = serializers.CharField(required=False, max_length=4000, help_text="Needed unless `connection` is given.")
    connection = ConnectionReference(required=False, help_text="An existing connection to take over. Admins only.")


class LastTestSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField(source="tested_at")
    ok = serializers.BooleanField(source="passed")
    verdict = serializers.ChoiceField(LastTestVerdict.values, help_text="What it says of the connector as it is now.")
    message = serializers.CharField(source="test_message")


class ConnectorSummarySerializer(serializers.Serializer[Any]):
    """All that is shown to someone who does not manage the connector."""

    slug = serializers.CharField()
    name = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    health = serializers.CharField(source="status.health")
    key_mode = serializers.CharField()


class ConnectorSerializer(ConnectorSettingsSerializer):
    """Someone who does not manage the connector gets only `slug`, `name`, `state`, `health` and `key_mode`."""

    slug = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    health = serializers.ChoiceField(Health.choices, help_text="From real calls and listings.")
    health_message = serializers.CharField(required=False, help_text="Why it is failing.")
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
        "extra_headers": dict.fromkeys(connector.extra_headers),
        "slug": connector.slug,
        "state": connector.state,
        "health": status.health,
        "health_message": status.why_failing,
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
