"""What the routes for people and agents share."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from people import access
from people.api.serializers import Reference, References
from people.api.views import ApiView
from people.errors import NotFound

deletes = extend_schema(request=None, responses={204: None})


class DirectoryView(ApiView):
    def check_permissions(self, request: Request) -> None:
        """Admits admins, managers and auditors. Each action then decides who may change what."""
        super().check_permissions(request)
        access.require_directory(self.by)


def find(reference: type[Reference], text: str) -> Any:
    """The row that part of an address names, in any spelling that a body may use."""
    try:
        return reference().to_internal_value(text)
    except serializers.ValidationError:
        raise NotFound(f"There is no such {reference.model._meta.verbose_name}.") from None


def several(reference: type[Reference], most: int = 500) -> References:
    return References(child=reference(), max_length=most, required=False)


def expiry() -> serializers.DateTimeField:
    return serializers.DateTimeField(required=False, allow_null=True)


def understood() -> serializers.BooleanField:
    return serializers.BooleanField(
        required=False, write_only=True, help_text="An admin's answer to the shared-key warning."
    )
