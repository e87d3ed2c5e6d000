"""The caller's own things: their organisation, who they are, their front ends and their Inbox."""

from typing import Any

from django.db.models import Exists, OuterRef
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import deletes, several
from connectors.console.api.people.people import PersonSerializer
from connectors.console.api.people.tokens import TokenSerializer
from people import access
from people.actions import consents, inbox, organisations, people
from people.api.pagination import NewestFirst
from people.api.serializers import AgentReference, Strict, TeamReference
from people.api.views import ApiView
from people.models import FrontEndConsent, Person
from people.models.organisation import LONGEST_STANDING_DAYS
from people.models.tenant import TenantQuerySet


class OrganisationSerializer(Strict):
    id = serializers.CharField(read_only=True)
    slug = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=80)
    keep_arguments_days = serializers.IntegerField(
        allow_null=True, min_value=0, max_value=organisations.LONGEST_KEEPING_DAYS
    )
    standing_days = serializers.IntegerField(
        min_value=0,
        max_value=LONGEST_STANDING_DAYS,
        help_text="The longest life of a standing approval. 0 switches them off.",
    )


class OwnOrganisation(ApiView):
    @extend_schema(responses=OrganisationSerializer)
    def get(self, request: Request) -> Response:
        return self.show(OrganisationSerializer, self.by.organisation)

    @extend_schema(request=OrganisationSerializer, responses=OrganisationSerializer)
    def patch(self, request: Request) -> Response:
        changes = self.parse(OrganisationSerializer, partial=True)
        return self.show(OrganisationSerializer, organisations.change_organisation(by=self.by, **changes))


class MeSerializer(Strict):
    organisation = OrganisationSerializer()
    person = PersonSerializer(allow_null=True)
    token = TokenSerializer(allow_null=True)
    manages = several(TeamReference)


class OwnNameSerializer(Strict):
    name = serializers.CharField(allow_blank=True, max_length=120)


class FrontEndSerializer(Strict):
    id = serializers.CharField()
    name = serializers.CharField()
    agents = several(AgentReference)
    allowed = serializers.BooleanField(help_text="Whether it may use your own keys.")


class NoticeSerializer(Strict):
    id = serializers.CharField()
    kind = serializers.CharField()
    title = serializers.CharField()
    body = serializers.CharField()
    link = serializers.CharField()
    created_at = serializers.DateTimeField()
    read_at = serializers.DateTimeField(allow_null=True)


class Me(ApiView):
    for_agents = True

    @extend_schema(responses=MeSerializer)
    def get(self, request: Request) -> Response:
        return self.show_me(self.by.person)

    @extend_schema(request=OwnNameSerializer, responses=MeSerializer)
    def patch(self, request: Request) -> Response:
        self.by.require_manage_scope()
        person = Person.objects.fetch(pk=getattr(self.by.person, "pk", ""))
        return self.show_me(people.change_person(person, by=self.by, **self.parse(OwnNameSerializer, partial=True)))

    def show_me(self, person: Person | None) -> Response:
        by = self.by
        me = {"organisation": by.organisation, "person": person, "token": by.token, "manages": access.managed_teams(by)}
        return self.show(MeSerializer, me)


class FrontEndView(ApiView):
    def front_ends(self) -> TenantQuerySet[Any]:
        consent = FrontEndConsent.objects.filter(person=self.by.person, token=OuterRef("pk"))
        return access.front_ends().annotate(allowed=Exists(consent))


class FrontEnds(FrontEndView):
    @extend_schema(responses=FrontEndSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(FrontEndSerializer, self.front_ends())


class OneFrontEnd(FrontEndView):
    @extend_schema(request=None, responses=FrontEndSerializer)
    def put(self, request: Request, id: str) -> Response:
        """Lets this front end use your own keys. It takes a session, and no body."""
        front_end = self.front_ends().fetch(pk=id)
        self.parse(Strict)
        consents.allow_front_end(front_end, by=self.by)
        return self.show(FrontEndSerializer, self.front_ends().fetch(pk=id))

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        consents.disallow_front_end(self.front_ends().fetch(pk=id), by=self.by)
        return Response(status=204)


class Inbox(ApiView):
    pagination_class = NewestFirst

    @extend_schema(responses=NoticeSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(NoticeSerializer, access.visible_notices(self.by))


class InboxRead(ApiView):
    @extend_schema(operation_id="inbox_read_all", request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        inbox.mark_read(by=self.by)
        return Response(status=204)


class NoticeRead(ApiView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: str) -> Response:
        inbox.mark_read([access.visible_notices(self.by).fetch(pk=id)], by=self.by)
        return Response(status=204)
