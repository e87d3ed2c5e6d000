"""The attributes that Patchbay keeps. Others, such as a password or roles, are accepted and dropped."""

from typing import Annotated, Any

from pydantic import Field
from scim2_models import (
    URN,
    CaseExact,
    ComplexAttribute,
    Mutability,
    Name,
    Reference,
    Required,
    Resource,
    ScimPolicy,
    Uniqueness,
)

from people.api.json import dump
from people.errors import Invalid

LONGEST_TEXT = 254
LARGEST_USER_BYTES = 8000

# Entra names the members to remove in `value`, and writes through a filter to an email that is not there yet.
POLICY = ScimPolicy(
    unknown=ScimPolicy.Unknown.ignore,
    remove_value_as_filter=ScimPolicy.RemoveValue.apply,
    unmatched_path_filter=ScimPolicy.UnmatchedPathFilter.create,
)


class Email(ComplexAttribute):
    value: Annotated[str | None, Required.true] = None
    display: str | None = None
    type: str | None = Field(None, examples=["work", "home", "other"])
    primary: bool | None = None


# scim2_models serves a class's name as its schema's, so this one must be called User.
class User(Resource[Any]):
    """A person in the organisation."""

    __schema__ = URN("urn:ietf:params:scim:schemas:core:2.0:User")

    user_name: Annotated[str | None, Uniqueness.server, Required.true] = None
    name: Name | None = None
    display_name: str | None = None
    emails: Annotated[list[Email] | None, Required.true] = None
    """It may be left out where userName is an email address."""
    active: bool | None = None
    """False offboards them. Left out, it is true for a new user and unchanged for another."""


class Member(ComplexAttribute):
    value: Annotated[str | None, Mutability.immutable, CaseExact.true] = None
    ref: Annotated[Reference["User"] | None, Mutability.immutable] = Field(
        None, serialization_alias="$ref", validation_alias="$ref"
    )
    type: Annotated[str | None, Mutability.immutable] = Field(None, examples=["User"])


class Group(Resource[Any]):
    """A team."""

    __schema__ = URN("urn:ietf:params:scim:schemas:core:2.0:Group")

    display_name: Annotated[str | None, Uniqueness.server, Required.true] = None
    members: list[Member] | None = None


def key(name: str, text: str | None) -> str:
    """An attribute that rows are found by."""
    if text and (len(text) > LONGEST_TEXT or "\0" in text):
        raise Invalid(f"{name} can have at most {LONGEST_TEXT} characters, and no NUL.")
    return text or ""


def document_of(user: User) -> dict[str, Any]:
    document = user.model_dump(exclude={"id", "meta", "active", "schemas"})
    if user.active is None:
        document["active"] = None  # Removed by the directory, which changes nothing about the person.
    written = dump(document)
    if len(written) > LARGEST_USER_BYTES or rb"\u0000" in written:
        raise Invalid(f"A user's attributes can take at most {LARGEST_USER_BYTES:,} bytes, and hold no NUL.")
    return document
