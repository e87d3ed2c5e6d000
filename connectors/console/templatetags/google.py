"""What pages say about a Google connector and about a person's accounts at it."""

from typing import Any

from django import template

from connectors.registry.actions.keys import keys_of
from connectors.registry.google.workspaces import workspace_of
from connectors.registry.models import Connector
from connectors.upstream.google.classify import Availability, standings
from connectors.upstream.google.hosts import ADDRESS
from connectors.upstream.google.scopes import SERVICES
from people.models import Person

register = template.Library()


@register.filter
def google_setup(connector: Connector) -> dict[str, Any]:
    """What an admin enables and pastes in Google's console."""
    workspace = workspace_of(connector)
    titles = {api.name: api.title for api in workspace.apis} | {name: it.title for name, it in SERVICES.items()}
    return {
        "apis": sorted(titles.get(name, name) for name in workspace.enabled),
        "scopes": "\n".join(["openid", "https://www.googleapis.com/auth/userinfo.email", *sorted(workspace.scopes)]),
        "writes": bool(workspace.writable),
        "stand_in": connector.connection.address != ADDRESS,
    }


@register.filter
def accounts_of(connector: Connector, person: Person) -> list[dict[str, Any]]:
    workspace = workspace_of(connector)
    return [
        {"key": key, "needs_consent": standings(workspace, set(key.scopes))[Availability.NEEDS_CONSENT]}
        for key in keys_of(connector).filter(person=person).defer("sealed").order_by("alias")
    ]
