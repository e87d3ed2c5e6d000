"""Keys, and starting to sign in by OAuth, whose answer comes back to a page in the same browser."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit.text import printable
from connectors.console.api.connectors.connectors import ConnectorApiView
from connectors.console.api.connectors.fields import KeyField
from connectors.console.browsers import browser_of
from connectors.registry.access import connectors_wanting_own_key, visible_connectors
from connectors.registry.actions.own_keys import remove_own_key, save_own_key
from connectors.registry.models import Connector, State
from connectors.registry.oauth.authorize import ReturnPage, disconnect_company, start_sign_in
from connectors.registry.oauth.grants import ANY_ALIAS
from connectors.registry.overview import own_keys, peoples_keys
from people.api.serializers import Strict
from people.api.views import ApiView
from vault.models import Key


class PastedKeySerializer(Strict):
    key = KeyField()


class PersonsKeySerializer(serializers.Serializer[Any]):
    person = serializers.CharField(source="person.email")
    name = serializers.CharField(source="person.name")
    added_at = serializers.DateTimeField()
    works = serializers.BooleanField()
    alias = serializers.CharField(help_text="Set where a person may connect several accounts.")


class AccountSerializer(serializers.Serializer[Any]):
    alias = serializers.CharField()
    account = serializers.CharField(source="account_email")
    works = serializers.BooleanField()
    added_at = serializers.DateTimeField()
    scopes = serializers.ListField(child=serializers.CharField())


class OwnKeySerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    name = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    key_mode = serializers.CharField()
    note_for_people = serializers.CharField()
    status = serializers.CharField(help_text="missing, added or needs_new_key")
    added_at = serializers.DateTimeField(allow_null=True)
    oauth = serializers.BooleanField(help_text="Whether it takes a sign-in, and no pasted key.")
    account = serializers.CharField(help_text="Its email, where the sign-in named one.")
    scopes = serializers.ListField(child=serializers.CharField(), help_text="Those that were granted.")
    scopes_missing = serializers.ListField(child=serializers.CharField(), help_text="Signing in again asks for these.")
    accounts = AccountSerializer(many=True, help_text="Where a person may connect several.")


def _own_key(connector: Connector, key: Key | None) -> dict[str, Any]:
    status = "missing" if key is None else "added" if key.works else "needs_new_key"
    return {
        **vars(connector),
        "status": status,
        "added_at": key.added_at if key else None,
        "oauth": connector.uses_oauth,
        "account": key.account_email if key else "",
        "scopes": key.scopes if key else [],
        "scopes_missing": key.scopes_missing if key else [],
        "accounts": peoples_keys(connector).filter(person=key.person_id).order_by("alias") if key and key.alias else [],
    }


@extend_schema(tags=["keys"])
class PeoplesKeysView(ConnectorApiView):
    @extend_schema(operation_id="list_peoples_keys", responses=PersonsKeySerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.show_page(PersonsKeySerializer, peoples_keys(self.managed(slug)))


@extend_schema(tags=["keys"])
class OwnKeysView(ApiView):
    for_agents = True

    @extend_schema(operation_id="list_own_keys", responses=OwnKeySerializer(many=True))
    def get(self, request: Request) -> Response:
        keys = own_keys(self.by.person or self.by.require_session("see their keys"))
        connectors = connectors_wanting_own_key(self.by).order_by("name")
        return self.show_all(OwnKeySerializer, [_own_key(each, keys.get(each.pk)) for each in connectors])


@extend_schema(tags=["keys"])
class OwnKeyView(ApiView):
    for_agents = True

    @extend_schema(operation_id="save_own_key", request=PastedKeySerializer, responses=OwnKeySerializer)
    def put(self, request: Request, slug: str) -> Response:
        person = self.by.require_session("add a key")
        connector = visible_connectors().fetch(slug=slug)
        save_own_key(connector, self.parse(PastedKeySerializer)["key"], by=self.by)
        return self.show(OwnKeySerializer, _own_key(connector, own_keys(person).get(connector.pk)))

    @extend_schema(
        operation_id="remove_own_key",
        parameters=[OpenApiParameter("alias", description="One account. Without it, all of them go.")],
        responses={204: None},
    )
    def delete(self, request: Request, slug: str) -> Response:
        self.by.require_session("remove a key")
        alias = printable(request.query_params.get("alias", ""), 80)
        remove_own_key(visible_connectors().fetch(slug=slug), by=self.by, alias=alias)
        return Response(status=204)


class AccountToConnectSerializer(Strict):
    alias = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="Where a person may connect several accounts."
    )


class SignInAddressSerializer(serializers.Serializer[Any]):
    url = serializers.CharField(help_text="Open it in the browser whose session made this request.")


@extend_schema(tags=["keys"])
class AuthorizeOwnView(ApiView):
    for_agents = True

    @extend_schema(
        operation_id="authorize_own_account", request=AccountToConnectSerializer, responses=SignInAddressSerializer
    )
    def post(self, request: Request, slug: str) -> Response:
        self.by.require_session("connect an account")
        connector, given = visible_connectors().fetch(slug=slug), self.parse(AccountToConnectSerializer)
        url = start_sign_in(connector, by=self.by, browser=browser_of(request), replacing=ANY_ALIAS, **given)
        return Response({"url": url})


@extend_schema(tags=["keys"])
class AuthorizeCompanyView(ConnectorApiView):
    @extend_schema(operation_id="authorize_company_account", request=None, responses=SignInAddressSerializer)
    def post(self, request: Request, slug: str) -> Response:
        connector = self.managed(slug)
        self.by.require_session("connect an account")
        browser = browser_of(request)
        url = start_sign_in(connector, by=self.by, browser=browser, for_company=True, return_to=ReturnPage.SETTINGS)
        return Response({"url": url})


@extend_schema(tags=["keys"])
class DisconnectCompanyView(ConnectorApiView):
    @extend_schema(operation_id="disconnect_company_account", request=None, responses={204: None})
    def post(self, request: Request, slug: str) -> Response:
        disconnect_company(self.managed(slug), by=self.by)
        return Response(status=204)
