from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from people.actions import organisations
from people.api.serializers import Strict
from people.api.views import ApiView
from people.models.organisation import LONGEST_STANDING_DAYS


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
