from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import deletes
from connectors.console.sso import actions
from connectors.console.sso.models import GroupTeam, Provider, redirect_uri, sign_in_address
from people.api.serializers import Strict, TeamReference
from people.api.views import ApiView
from vault.secret import Secret


def _words() -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=250), max_length=actions.MOST_WORDS)


class SsoSerializer(Strict):
    issuer = serializers.CharField(max_length=500, help_text="Empty until single sign-on is set up.")
    client_id = serializers.CharField(max_length=255)
    client_secret = serializers.CharField(max_length=2000, write_only=True)
    creates_members = serializers.BooleanField()
    domains = _words()
    groups_claim = serializers.CharField(max_length=200)
    extra_scopes = _words()
    sign_in_url = serializers.CharField(read_only=True)
    redirect_uri = serializers.CharField(read_only=True)

    def validate_client_secret(self, text: str) -> Secret:
        return Secret(text)


class SsoRequirementSerializer(Strict):
    required = serializers.BooleanField()  # type: ignore[assignment]


class GroupTeamSerializer(Strict):
    id = serializers.CharField(read_only=True)
    group = serializers.CharField(max_length=255)
    team = TeamReference()


class AdminView(ApiView):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        self.by.require_admin("see or change how people sign in and are provisioned")


class OwnProvider(AdminView):
    """The organisation's OpenID Connect provider. Changing it takes a session with a recent sign-in."""

    @extend_schema(responses=SsoSerializer)
    def get(self, request: Request) -> Response:
        organisation = self.by.organisation
        addresses = {"sign_in_url": sign_in_address(organisation), "redirect_uri": redirect_uri(organisation)}
        return self.show(SsoSerializer, {**vars(Provider.objects.first() or Provider()), **addresses})

    @extend_schema(request=SsoSerializer, responses=SsoSerializer)
    def patch(self, request: Request) -> Response:
        actions.save_provider(by=self.by, **self.parse(SsoSerializer, partial=True))
        return self.get(request)

    @deletes
    def delete(self, request: Request) -> Response:
        actions.remove_provider(by=self.by)
        return Response(status=204)


class Requirement(AdminView):
    """Whether a password no longer opens the organisation. Changing it takes a session with a recent sign-in."""

    @extend_schema(responses=SsoRequirementSerializer)
    def get(self, request: Request) -> Response:
        return self.show(SsoRequirementSerializer, {"required": self.by.organisation.sso_required})

    @extend_schema(request=SsoRequirementSerializer, responses=SsoRequirementSerializer)
    def put(self, request: Request) -> Response:
        actions.set_required(by=self.by, **self.parse(SsoRequirementSerializer))
        return self.get(request)


class Groups(AdminView):
    @extend_schema(responses=GroupTeamSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(GroupTeamSerializer, GroupTeam.objects.including("team"))

    @extend_schema(request=GroupTeamSerializer, responses={201: GroupTeamSerializer})
    def post(self, request: Request) -> Response:
        mapping = actions.map_group(by=self.by, **self.parse(GroupTeamSerializer))
        return self.show(GroupTeamSerializer, mapping, status=201)


class OneGroup(AdminView):
    @deletes
    def delete(self, request: Request, id: str) -> Response:
        actions.unmap_group(GroupTeam.objects.fetch(pk=id), by=self.by)
        return Response(status=204)
