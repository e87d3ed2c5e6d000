from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import deletes, expiry
from connectors.console.api.sso.provider import AdminView
from people.api.serializers import Strict
from people.scim import tokens
from people.scim.models import ScimToken


class ScimTokenSerializer(Strict):
    id = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=80)
    hint = serializers.CharField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)
    used_at = serializers.DateTimeField(read_only=True, allow_null=True)
    expires_at = expiry()


class NewScimTokenSerializer(ScimTokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")


class ScimTokens(AdminView):
    """Tokens for /scim/v2, which work nowhere else. Making one takes a session with a recent sign-in."""

    @extend_schema(responses=ScimTokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(ScimTokenSerializer, ScimToken.objects.all())

    @extend_schema(request=ScimTokenSerializer, responses={201: NewScimTokenSerializer})
    def post(self, request: Request) -> Response:
        new = tokens.create_token(by=self.by, **self.parse(ScimTokenSerializer))
        return self.show(NewScimTokenSerializer, {**vars(new.token), "token": new.text}, status=201)


class OneScimToken(AdminView):
    @deletes
    def delete(self, request: Request, id: str) -> Response:
        tokens.revoke_token(ScimToken.objects.fetch(pk=id), by=self.by)
        return Response(status=204)
