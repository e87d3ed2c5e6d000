"""The API's field for each connector setting."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from rest_framework import serializers

from connectors.console.api.connectors.documents import DocumentField
from connectors.console.api.connectors.fields import KeyField, UnderstoodSerializer
from connectors.registry.connector_settings import MAX_COUNT, SETTINGS, Holds, Setting
from connectors.registry.oauth.options import GRANTS, NO_RESOURCE, REGISTRATIONS
from connectors.registry.redaction.options import PARTS
from connectors.registry.redaction.redactor import KINDS
from people.api.serializers import Strict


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


def _list(*, allow_blank: bool = True, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(allow_blank=allow_blank), **options)


class RedactSerializer(Strict):
    """What is taken out of its results. A change replaces the whole of it, and null turns it off. Admins only."""

    def get_fields(self) -> dict[str, Any]:
        # Declared as an attribute, `fields` would hide the serializer's own.
        return {
            "kinds": _list(required=False, help_text=", ".join(KINDS)),
            "fields": _list(required=False, help_text="Names, found at any depth whatever their case and separators."),
            "patterns": _list(required=False, help_text="Regular expressions, in RE2's syntax."),
        }

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {part: instance.get(part, []) for part in PARTS}


def _field(setting: Setting) -> Any:
    text = partial(serializers.CharField, allow_blank=not setting.required)
    fields: dict[Holds, Callable[..., Any]] = {
        Holds.LINE: text,
        Holds.NOTE: text,
        Holds.CHOICE: partial(serializers.CharField, max_length=100, help_text=", ".join(setting.choices)),
        Holds.SWITCH: serializers.BooleanField,
        Holds.COUNT: partial(serializers.IntegerField, allow_null=True, min_value=1, max_value=MAX_COUNT),
        Holds.SECONDS: partial(serializers.FloatField, allow_null=True),
        Holds.LIST: _list,
        Holds.HEADERS: partial(serializers.DictField, child=text(allow_null=True), allow_null=True),
        Holds.OAUTH_CLIENT: partial(OAuthClientSerializer, allow_null=True),
        Holds.REDACTION: partial(RedactSerializer, allow_null=True),
        Holds.KEY: partial(KeyField, allow_blank=True, allow_null=True),
        Holds.DOCUMENT: partial(DocumentField, write_only=True),
    }
    unset = {"allow_null": True} if setting.source else {}
    return fields[setting.holds](required=setting.required, **unset, **setting.api)


class SettingsSerializer(UnderstoodSerializer):
    # A field that a subclass declares takes the place of the setting's own.
    names: ClassVar[tuple[str, ...]]

    def get_fields(self) -> dict[str, Any]:
        declared = super().get_fields()
        settings = {name: _field(SETTINGS[name]) for name in self.names}
        return {"understood": declared.pop("understood"), **settings, **declared}
