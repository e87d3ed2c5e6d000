from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import deletes, expiry, several
from people import access
from people.actions import tokens
from people.api.serializers import AgentReference, Choice, PersonReference, Strict
from people.api.views import ApiView
from people.changes import changing
from people.models import Scope, Token, TokenKind

_FIELDS_OF: dict[str, set[str]] = {
    TokenKind.PERSON: {"person", "scopes", "agents"},
    TokenKind.AGENT: {"agent"},
    TokenKind.VOUCH: {"agents"},
}


class TokenNameSerializer(Strict):
    name = serializers.CharField(max_length=80)
    local = serializers.BooleanField(required=False, help_text="An admin's word that its MCP client's model is local.")


class TokenOrderSerializer(Strict):
    """`kind` may be left out: naming an `agent` makes an agent's token, and the scope `vouch` a front end's."""

    name = serializers.CharField(max_length=80, default="Token")
    kind = Choice(TokenKind.choices, required=False)
    scopes = serializers.ListField(child=Choice([*Scope.values, TokenKind.VOUCH.value]), required=False, max_length=10)
    person = PersonReference(required=False, allow_null=True)
    agent = AgentReference(required=False, allow_null=True)
    agents = several(AgentReference)
    expires_at = expiry()

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and "scope" in data and "scopes" not in data:
            data = {"scopes" if name == "scope" else name: value for name, value in data.items()}
        if isinstance(data, Mapping) and isinstance(data.get("scopes"), str):
            data = {**data, "scopes": data["scopes"].replace(",", " ").split()}
        return super().to_internal_value(data)

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        vouches = TokenKind.VOUCH in data.get("scopes", ())
        implied = TokenKind.VOUCH if vouches else TokenKind.AGENT if data.get("agent") else TokenKind.PERSON
        kind = data.setdefault("kind", implied)
        if kind == TokenKind.VOUCH:
            data["scopes"] = [scope for scope in data.get("scopes", ()) if scope != TokenKind.VOUCH]
        for name in ("person", "scopes", "agent", "agents"):
            if name not in _FIELDS_OF[kind] and data.pop(name, None):
                raise serializers.ValidationError({name: f"A token of the kind {kind} cannot have this."})
        if kind == TokenKind.AGENT and not data.get("agent"):
            raise serializers.ValidationError({"agent": "Name the agent whose token this is."})
        return data


class TokenSerializer(TokenNameSerializer):
    id = serializers.CharField()
    kind = Choice(TokenKind.choices)
    hint = serializers.CharField()
    scopes = serializers.ListField(child=serializers.CharField())
    person = PersonReference(allow_null=True)
    agent = AgentReference(allow_null=True)
    named_agents_only = serializers.BooleanField()
    agents = several(AgentReference)
    created_by = PersonReference(allow_null=True)
    created_at = serializers.DateTimeField()
    last_used_at = serializers.DateTimeField(allow_null=True, help_text="To within five minutes.")
    expires_at = expiry()


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(required=False, help_text="Shown only this once.")

    def to_representation(self, new: tokens.NewToken) -> dict[str, Any]:
        return {**super().to_representation(new.token), "token": new.text}


class Tokens(ApiView):
    @extend_schema(operation_id="tokens_list", responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(TokenSerializer, access.visible_tokens(self.by))

    @extend_schema(request=TokenOrderSerializer, responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        self.by.require_session("make a token")
        order = self.parse(TokenOrderSerializer)
        match order.pop("kind"):
            case TokenKind.AGENT:
                new = tokens.create_agent_token(by=self.by, **order)
            case TokenKind.VOUCH:
                new = tokens.create_front_end_token(agents=order.pop("agents", ()), by=self.by, **order)
            case _:
                new = tokens.create_person_token(by=self.by, **order)
        return self.show(NewTokenSerializer, new, status=201)


class OneToken(ApiView):
    for_agents = True  # Any token may revoke itself.

    @extend_schema(responses=TokenSerializer)
    def get(self, request: Request, id: str) -> Response:
        self.by.require_manage_scope()
        return self.show(TokenSerializer, access.visible_tokens(self.by).fetch(pk=id))

    @extend_schema(request=TokenNameSerializer, responses=TokenSerializer)
    def patch(self, request: Request, id: str) -> Response:
        token = Token.objects.fetch(pk=id, revoked_at=None)
        self.by.require_manage_scope()
        changes = self.parse(TokenNameSerializer, partial=True)
        with changing(self.by):
            token = tokens.rename_token(token, changes.get("name", token.name), by=self.by)
            if changes.get("local", token.local) != token.local:
                token = tokens.mark_local(token, changes["local"], by=self.by)
        return self.show(TokenSerializer, token)

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        """Revokes the token."""
        tokens.revoke_token(Token.objects.fetch(pk=id), by=self.by)
        return Response(status=204)
