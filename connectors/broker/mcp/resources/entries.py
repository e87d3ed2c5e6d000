"""What a client is shown of a server's resources and prompts, under names that say whose they are."""

from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from pydantic import BaseModel, ValidationError

from connectors.registry.schemas.invisible import hides_text, visible
from connectors.registry.schemas.tree import shorten
from connectors.registry.tools.truncation import STANDARD_CAPS, TITLE_LENGTH
from connectors.upstream.source import Json

_SCHEME = "patchbay:"
_JOINT = "__"


class OwnedName(NamedTuple):
    slug: str
    """Empty when no connector is named."""
    name: str
    """The URI or the name as the server spells it."""


def door_uri(slug: str, uri: str) -> str:
    """A plain prefix, so that a template still expands. No slash follows the scheme, so no client tidies the path."""
    return f"{_SCHEME}{quote(slug, safe='')}:{uri}"


def place_of_uri(uri: str) -> OwnedName:
    slug, joint, rest = uri[len(_SCHEME) :].partition(":")
    return OwnedName(unquote(slug), rest) if uri.startswith(_SCHEME) and slug and joint else OwnedName("", uri)


def door_prompt(slug: str, name: str) -> str:
    return f"{slug}{_JOINT}{name}"


def place_of_prompt(name: str) -> OwnedName:
    """A slug holds no underscore, so the first pair ends it."""
    slug, joint, rest = name.partition(_JOINT)
    return OwnedName(slug, rest) if slug and joint else OwnedName("", name)


_CUT = {"title": TITLE_LENGTH, "description": STANDARD_CAPS.description, "mimeType": TITLE_LENGTH}
_LONGEST_IDENTITY = 4000
_MOST_ARGUMENTS = 100


def fits(value: Any, shape: type[BaseModel]) -> bool:
    try:
        shape.model_validate(value, by_name=False)
    except ValidationError:
        return False
    return True


def capped(entry: Json) -> Json:
    texts = {key: shorten(visible(entry[key]), most) for key, most in _CUT.items() if isinstance(entry.get(key), str)}
    return {**entry, **texts}


def shown(entry: Any, shape: type[BaseModel], identity: str) -> Json | None:
    """None for an entry that would make a client refuse the whole list, or that cannot be cut without breaking it.

    Icons are left out, since a client would fetch them from wherever the server chose.
    """
    try:
        parsed = shape.model_validate(entry, by_name=False)
    except ValidationError:
        return None
    fields = parsed.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"icons", "meta"})
    arguments = fields.get("arguments", [])
    if not 0 < len(fields[identity]) <= _LONGEST_IDENTITY or len(arguments) > _MOST_ARGUMENTS:
        return None
    if any(len(argument["name"]) > TITLE_LENGTH for argument in arguments):
        return None
    if arguments:
        fields["arguments"] = [capped(argument) for argument in arguments]
    if len(fields.get("annotations", {}).get("lastModified", "")) > TITLE_LENGTH:
        del fields["annotations"]
    if identity != "name":
        fields["name"] = shorten(visible(fields["name"]), TITLE_LENGTH)
    fields = capped(fields)
    return fields if len(fields["name"]) <= TITLE_LENGTH and not hides_text(fields) else None
