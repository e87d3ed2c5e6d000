"""People, and the invitations that bring them in."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import DirectoryView, deletes, find, several, understood
from people import access
from people.actions import invitations, offboarding, people
from people.api.serializers import Choice, PersonReference, Strict, TeamReference
from people.email_lists import LONGEST_LIST
from people.errors import Invalid
from people.models import Invitation, Role
from people.right_of_way import give_way
from people.validators import MOST_ROLES


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]})
class PastedList(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        listed = isinstance(data, list) and all(isinstance(entry, str) for entry in data)
        return super().to_internal_value("\n".join(data) if listed else data)


# Someone's place in the organisation. As a docstring, this would describe each subclass in the OpenAPI document.
class PlaceSerializer(Strict):
    name = serializers.CharField(required=False, allow_blank=True, max_length=120)
    role = Choice(Role.choices, required=False)
    auditor = serializers.BooleanField(required=False)
    roles = serializers.ListField(child=serializers.CharField(max_length=80), required=False, max_length=MOST_ROLES)
    teams = several(TeamReference)


class InviteSerializer(PlaceSerializer):
    email = serializers.CharField(required=False, max_length=LONGEST_LIST)
    emails = PastedList(required=False, max_length=LONGEST_LIST, help_text="A list, or text as it was pasted.")


class InvitationSerializer(PlaceSerializer):
    id = serializers.CharField()
    email = serializers.CharField()
    invited_by = PersonReference(allow_null=True)
    expires_at = serializers.DateTimeField()
    expired = serializers.BooleanField()
    mailed = serializers.BooleanField(help_text="False until a worker has handed its mail to the mail server.")


class SentInvitationSerializer(InvitationSerializer):
    link = serializers.CharField(required=False, help_text="Shown only this once.")

    def to_representation(self, sent: invitations.Sent) -> dict[str, Any]:
        give_way()
        known = {"link": sent.link, "teams": sent.teams}  # Or each of 500 would ask the database for its teams.
        rest = {name: getattr(sent.invitation, name) for name, _ in self.fields.items() if name not in known}
        return super().to_representation(rest | known)


class InvitedSerializer(Strict):
    results = SentInvitationSerializer(many=True, source="sent")
    already_members = serializers.ListField(child=serializers.CharField())


class Inviting(DirectoryView):
    @extend_schema(request=InviteSerializer, responses={201: InvitedSerializer})
    def post(self, request: Request) -> Response:
        """Invites people. It takes an admin's session."""
        terms = self.parse(InviteSerializer)
        pasted = "\n".join(terms.pop(name) for name in ("email", "emails") if name in terms)
        return self.show(InvitedSerializer, invitations.invite(pasted, by=self.by, **terms), status=201)


class Invitations(Inviting):
    @extend_schema(operation_id="invitations_list", responses=InvitationSerializer(many=True))
    def get(self, request: Request) -> Response:
        self.by.require_admin("see invitations")
        return self.show_page(InvitationSerializer, access.visible_invitations(self.by))


class OneInvitation(DirectoryView):
    @deletes
    def delete(self, request: Request, id: str) -> Response:
        invitations.revoke_invitation(Invitation.objects.fetch(pk=id), by=self.by)
        return Response(status=204)


class InvitationRenewal(DirectoryView):
    @extend_schema(request=None, responses=SentInvitationSerializer)
    def post(self, request: Request, id: str) -> Response:
        sent = invitations.renew_invitation(Invitation.objects.fetch(pk=id), by=self.by)
        return self.show(SentInvitationSerializer, sent)


class PersonSerializer(PlaceSerializer):
    id = serializers.CharField(read_only=True)
    email = serializers.CharField(max_length=254, help_text="It cannot change.")
    understood = understood()
    created_at = serializers.DateTimeField(read_only=True)


class People(Inviting):
    @extend_schema(operation_id="people_list", responses=PersonSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(PersonSerializer, access.visible_people(self.by).prefetch_related("teams"))


class OnePerson(DirectoryView):
    @extend_schema(responses=PersonSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(PersonSerializer, find(PersonReference, id))

    @extend_schema(request=PersonSerializer, responses=PersonSerializer)
    def patch(self, request: Request, id: str) -> Response:
        person, changes = find(PersonReference, id), self.parse(PersonSerializer, partial=True)
        if changes.pop("email", person.email).lower() != person.email:
            raise Invalid.field("email", "An address cannot change. Invite the new one.")
        return self.show(PersonSerializer, people.change_person(person, by=self.by, **changes))

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        """Offboards the person."""
        offboarding.offboard(find(PersonReference, id), by=self.by)
        return Response(status=204)
