"""An operator opens private hosts and networks to one organisation."""

from audit.types import EventType
from connectors.registry.models import NetworkAllowance
from connectors.upstream.errors import AddressRefused
from connectors.upstream.http.address import normalise_allowance
from people.changes import changing, record
from people.errors import Forbidden, Invalid, NotFound
from people.principal import Principal


def allow_network(target: str, *, by: Principal) -> NetworkAllowance:
    target = _checked(target, by)
    with changing(by):
        allowance, created = NetworkAllowance.objects.get_or_create(target=target)
        if created:
            record(EventType.NETWORK_CHANGED, by, change="allowed", target=target)
        return allowance


def remove_network(target: str, *, by: Principal) -> str:
    target = _checked(target, by)
    with changing(by):
        if not NetworkAllowance.objects.filter(target=target).delete()[0]:
            raise NotFound(f"{target} is not among the allowed hosts and networks.")
        record(EventType.NETWORK_CHANGED, by, change="removed", target=target)
        return target


def _checked(target: str, by: Principal) -> str:
    if not by.trusted:
        raise Forbidden("Only the operator can open a private network.", code="operator_required")
    try:
        return normalise_allowance(target)
    except AddressRefused as error:
        raise Invalid.field("target", error.message) from None
