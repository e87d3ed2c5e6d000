"""Starts signing in by OAuth. The answer comes back to a page, in the same browser."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.connectors.connectors import ConnectorApiView
from connectors.console.browsers import browser_of
from connectors.registry.access import visible_connectors
from connectors.registry.oauth.authorize import ReturnPage, disconnect_company, start_sign_in
from connectors.registry.oauth.grants import ANY_ALIAS
from people.api.serializers import Strict
from people.api.views import ApiView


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
