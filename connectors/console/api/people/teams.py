"""Teams, and the grants that let people manage them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import DirectoryView, deletes, expiry, find, several
from people import access
from people.actions import grants, teams
from people.api.serializers import PersonReference, Strict, TeamReference
from people.models import Grant, Team
from people.models.tenant import TenantQuerySet


class TeamSerializer(Strict):
    id = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=80)
    people = several(PersonReference, 5000)
    leads = several(PersonReference)

    def to_representation(self, team: Team) -> dict[str, Any]:
        members = sorted((member.person.email, member.leads) for member in team.memberships.all())
        people, leads = [email for email, _ in members], [email for email, leads in members if leads]
        return {"id": team.pk, "name": team.name, "people": people, "leads": leads}


class TeamView(DirectoryView):
    def visible(self) -> TenantQuerySet[Team]:
        return access.visible_teams(self.by).prefetch_related("memberships__person")

    def show_team(self, team: Team, status: int = 200) -> Response:
        return self.show(TeamSerializer, self.visible().fetch(pk=team.pk), status=status)


class Teams(TeamView):
    @extend_schema(operation_id="teams_list", responses=TeamSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(TeamSerializer, self.visible())

    @extend_schema(request=TeamSerializer, responses={201: TeamSerializer})
    def post(self, request: Request) -> Response:
        return self.show_team(teams.create_team(by=self.by, **self.parse(TeamSerializer)), status=201)


class OneTeam(TeamView):
    @extend_schema(responses=TeamSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show_team(find(TeamReference, id))

    @extend_schema(request=TeamSerializer, responses=TeamSerializer)
    def patch(self, request: Request, id: str) -> Response:
        team = find(TeamReference, id)
        return self.show_team(teams.change_team(team, by=self.by, **self.parse(TeamSerializer, partial=True)))

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        teams.delete_team(find(TeamReference, id), by=self.by)
        return Response(status=204)


class GrantExpirySerializer(Strict):
    expires_at = expiry()


class GrantSerializer(GrantExpirySerializer):
    id = serializers.CharField(read_only=True)
    person = PersonReference()
    team = TeamReference()


class Grants(DirectoryView):
    @extend_schema(operation_id="grants_list", responses=GrantSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(GrantSerializer, access.visible_grants(self.by))

    @extend_schema(request=GrantSerializer, responses={201: GrantSerializer})
    def post(self, request: Request) -> Response:
        return self.show(GrantSerializer, grants.give_grant(by=self.by, **self.parse(GrantSerializer)), status=201)


class OneGrant(DirectoryView):
    @extend_schema(responses=GrantSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(GrantSerializer, access.visible_grants(self.by).fetch(pk=id))

    @extend_schema(request=GrantExpirySerializer, responses=GrantSerializer)
    def patch(self, request: Request, id: str) -> Response:
        grant = Grant.objects.fetch(pk=id)
        expires_at = self.parse(GrantExpirySerializer).get("expires_at", grant.expires_at)
        return self.show(
            GrantSerializer, grants.give_grant(grant.person, grant.team, by=self.by, expires_at=expires_at)
        )

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        grants.revoke_grant(Grant.objects.fetch(pk=id), by=self.by)
        return Response(status=204)
