"""A person adds and removes their own keys."""

from connectors.registry.access import refuse, standing, visible_connectors
from connectors.registry.actions.keys import keys_of, stop_asking_for_key, store_own_key
from connectors.registry.listing.probe import CHANGED_MEANWHILE, Probe
from connectors.registry.models import Connector, KeyMode
from connectors.registry.permissions import why_not_add_own_key
from connectors.registry.validators import clean_key
from connectors.upstream.errors import AccessDenied, TimedOut, UpstreamError
from people.changes import changing
from people.errors import Conflict, Invalid, NotFound, Problem
from people.principal import Principal
from people.scope import tenant_scope
from vault.keys import remove_keys
from vault.secret import Secret


class NotTested(Problem):
    status, error = 502, "upstream"

    def __init__(self, cause: UpstreamError) -> None:
        super().__init__(f"The key could not be tested, so it was not saved. {cause.message}", code=cause.code)
        self.status = 504 if isinstance(cause, TimedOut) else 502


def save_own_key(connector: Connector, pasted: Secret, *, by: Principal) -> bool:
    """Tests the key first, and returns whether the test could tell. What the server lists for it changes no tool."""
    person = by.require_session("add a key", recent=True)
    with tenant_scope(by.organisation.pk):
        connector = _wanting_a_key(connector, by)
        key = clean_key(pasted, connector.connection, field="key")
        probe = Probe.of(connector, by, key)
    try:
        listing = probe.run()
    except AccessDenied as error:
        raise Invalid.field("key", f"The key was not saved. {error.message}", code="key_refused") from None
    except UpstreamError as error:
        raise NotTested(error) from None
    with changing(by):
        connector = _wanting_a_key(connector, by)
        if not probe.still_fits(connector):
            raise Conflict(CHANGED_MEANWHILE, code="connector_changed")
        store_own_key(connector, person, key, by=by)
    return not listing.key_untested


def remove_own_key(connector: Connector, *, by: Principal, alias: str = "") -> None:
    """With no alias, all the accounts that they have connected there."""
    person = by.require_session("remove a key", recent=True)
    with changing(by):
        connector = visible_connectors().fetch(pk=connector.pk)
        theirs = keys_of(connector).filter(person=person)
        if (alias := "-".join(alias.lower().split())) and not theirs.filter(alias=alias).exists():
            raise NotFound(f"You have no account called {alias} at {connector}.")
        remove_keys(theirs.filter(alias=alias) if alias else theirs, connector.slot, reason="removed_by_owner", by=by)
        stop_asking_for_key(connector, person)


def _wanting_a_key(connector: Connector, by: Principal) -> Connector:
    connector = visible_connectors().fetch(pk=connector.pk)
    refuse(why_not_add_own_key(standing(by, connector)))
    if connector.key_mode == KeyMode.COMPANY:
        raise Invalid(f"{connector.name} does not use people's own keys.", code="key_not_wanted")
    return connector
