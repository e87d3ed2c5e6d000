"""Who is told when something happens to a connector."""

from connectors.registry.models import Connector
from people.models import Grant, Person, unexpired
from people.notices import admins


def keepers(connector: Connector) -> list[Person]:
    """The admins, and the manager who set the connector up for as long as they manage anything."""
    managers = Grant.objects.filter(unexpired()).values("person_id")
    owner = Person.objects.filter(Person.ACTIVE, pk__in=managers).filter(pk=connector.created_by_id or "")
    return list({*admins(), *owner})
