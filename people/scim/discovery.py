"""What the server says about itself."""

from typing import Any

from scim2_models import Meta, ResourceType

from people.errors import NotFound
from people.scim.models import base_url
from people.scim.search import MOST_RESULTS, listing, shown
from people.scim.shapes import Group, User

ROUTES = ("ServiceProviderConfig", "ResourceTypes", "Schemas")


def describe(route: str, id: str) -> dict[str, Any]:
    if route == "ServiceProviderConfig":
        return _configuration()
    entries = {}
    for shape in (User, Group):
        entry = shape.to_schema() if route == "Schemas" else ResourceType.from_resource(shape)
        entry.meta = Meta(resource_type=route.removesuffix("s"), location=f"{base_url()}/{route}/{entry.id}")
        entries[entry.id] = shown(entry)
    if not id:
        return listing(list(entries.values()), total=len(entries))
    if id not in entries:
        raise NotFound("There is nothing at this address.")
    return entries[id]


def _configuration() -> dict[str, Any]:
    bearer = {"type": "oauthbearertoken", "name": "SCIM token", "description": "An admin makes it in the console."}
    return {
        "schemas": ["urn:ietf:params:scim:schemas:core:2.0:ServiceProviderConfig"],
        "patch": {"supported": True},
        "filter": {"supported": True, "maxResults": MOST_RESULTS},
        "bulk": {"supported": False, "maxOperations": 0, "maxPayloadSize": 0},
        "changePassword": {"supported": False},
        "sort": {"supported": False},
        "etag": {"supported": False},
        "authenticationSchemes": [bearer],
        "meta": {"resourceType": "ServiceProviderConfig", "location": f"{base_url()}/ServiceProviderConfig"},
    }
