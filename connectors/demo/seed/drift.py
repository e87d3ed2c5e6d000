"""Lets a newcomer see drift caught without waiting a day for it."""

from django.db import connection

from connectors.demo.seed.cast import operator_of
from connectors.registry.listing.schedule import bring_listing_forward
from connectors.registry.models import Connector
from people.scope import all_tenants


def list_the_fake_soon(fake_url: str) -> None:
    """Only the due time moves: the worker lists and compares as it does every day."""
    try:
        with all_tenants():
            found = list(
                Connector.objects.including("organisation").filter(connection__address__startswith=f"{fake_url}/")
            )
        for connector in found:
            bring_listing_forward(connector.pk, by=operator_of(connector.organisation))
    finally:
        connection.close()
