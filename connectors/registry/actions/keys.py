"""A connector's keys: what follows when one is entered, refused or no longer fits."""

from collections.abc import Sequence

from django.db.models import QuerySet

from audit.types import EventType
from connectors.registry.keepers import keepers
from connectors.registry.models import Connector, KeyMode, State
from connectors.registry.validators import clean_key
from connectors.upstream.scopes import clean_scopes
from people import page_urls
from people.alerts import raise_alert, withdraw_alert
from people.changes import changing, record
from people.errors import Forbidden, Invalid
from people.models import Notice, Person
from people.notices import notify, withdraw
from people.principal import Principal
from vault.keys import clear_keys, forget_sign_in, reject_key, remove_keys, store_key
from vault.models import Key, PendingSignIn
from vault.secret import Secret


def key_was_refused(connector_id: str, key_id: str, *, by: Principal) -> None:
    """After a 401. It does nothing for a key that has since been replaced, removed or marked."""
    with changing(by):
        connector = Connector.objects.including("connection").filter(pk=connector_id).first()
        key = reject_key(key_id, connector.slot, by=by) if connector else None
        if connector is None or key is None:
            return
        if key.person:
            why = "Your sign-in has ended. Connect again." if connector.uses_oauth else "The server refused your key."
            _ask_for_new_keys(connector, [key.person], why)
        else:
            follow_company_key(connector, by=by)


def note_missing_scopes(key_id: str, tool: str, scopes: Sequence[str], *, by: Principal) -> None:
    """Remembers that a server wants more scopes for a tool, so that the next sign-in asks for them.

    Scopes that the grant already has are not the cause, and asking for them again would go round in circles.
    """
    with changing(by):
        key = Key.objects.filter(pk=key_id).first()
        if key and set(scopes) - set(key.scopes) and key.lacking.get(tool) != list(scopes):
            key.lacking = {**key.lacking, tool: list(clean_scopes(scopes))}
            key.save(update_fields=["lacking"])


# The rest are steps of other actions, which have checked permission and hold the lock.


def keys_of(connector: Connector) -> QuerySet[Key]:
    return Key.objects.filter(connector_id=connector.pk)


def lacks_company_key(connector: Connector) -> bool:
    return connector.uses_company_key and not keys_of(connector).filter(person=None, works=True).exists()


def follow_company_key(connector: Connector, *, by: Principal) -> None:
    """Moves between Live and Needs attention. A draft or a paused connector stays as it is."""
    if connector.state in (State.LIVE, State.NEEDS_ATTENTION):
        start_serving(connector, by=by)


def start_serving(connector: Connector, *, by: Principal) -> None:
    set_state(connector, State.NEEDS_ATTENTION if lacks_company_key(connector) else State.LIVE, by=by)


def set_state(connector: Connector, state: State, *, by: Principal) -> None:
    if connector.state == state:
        return
    change = {"before": {"state": connector.state}, "after": {"state": state.value}}
    connector.state = state.value
    connector.save(update_fields=["state"])
    record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="state", **change)
    topic = connector.topic("attention")
    if state == State.NEEDS_ATTENTION:
        body = "The company's key is missing or was refused, so its tools are stopped. An admin can enter a new one."
        title, link = f"{connector.name} needs attention", page_urls.company_key(connector.slug)
        notify(keepers(connector), "needs_attention", title, body=body, link=link, topic=topic)
        raise_alert("key_refused", topic, title, body=body, link=link)
    elif state == State.LIVE:
        withdraw(topic)
        withdraw_alert(topic)


def store_company_key(connector: Connector, pasted: Secret, *, by: Principal) -> None:
    if connector.key_mode == KeyMode.EACH_PERSON:
        raise Invalid.field("company_key", "Each person uses their own key here, so there is no company key.")
    store_key(connector.slot, None, clean_key(pasted, connector.connection, field="company_key"), by=by)
    connector.status.entered = sorted({*connector.status.entered, "company_key"})
    connector.status.save(update_fields=["entered"])


def store_own_key(connector: Connector, person: Person, key: Secret, *, by: Principal) -> None:
    # They may have been offboarded while the key was being tested.
    if not Person.objects.filter(Person.ACTIVE, pk=person.pk).exists():
        raise Forbidden("You are no longer a member of this organisation.")
    store_key(connector.slot, person, key, by=by)
    stop_asking_for_key(connector, person)


def stop_asking_for_key(connector: Connector, person: Person) -> None:
    Notice.objects.filter(person=person, topic=connector.topic("key")).delete()


def clear_for_new_endpoint(connector: Connector, *, by: Principal) -> None:
    owners = clear_keys(connector.slot, reason="endpoint_changed", by=by)
    _ask_for_new_keys(connector, owners, "Its address or the way it signs in has changed, so your key was destroyed.")
    _forget_company_key(connector)


def drop_unused_keys(connector: Connector, *, by: Principal) -> None:
    """Destroys the keys that the connector's key mode has no use for."""
    if connector.key_mode == KeyMode.EACH_PERSON:
        remove_keys(keys_of(connector).filter(person=None), connector.slot, reason="key_mode_changed", by=by)
        _forget_company_key(connector)
    elif connector.key_mode == KeyMode.COMPANY:
        remove_keys(keys_of(connector).exclude(person=None), connector.slot, reason="key_mode_changed", by=by)
        withdraw(connector.topic("key"))


def destroy_keys(connector: Connector, *, by: Principal) -> None:
    remove_keys(keys_of(connector), connector.slot, reason="connector_deleted", by=by)
    forget_sign_in(connector.slot)


def destroy_own_keys(person: Person, *, reason: str, by: Principal) -> None:
    PendingSignIn.objects.filter(person=person).delete()
    keys = Key.objects.filter(person=person)
    for connector in Connector.objects.including("connection").filter(pk__in=keys.values("connector_id")):
        remove_keys(keys.filter(connector_id=connector.pk), connector.slot, reason=reason, by=by)


def _forget_company_key(connector: Connector) -> None:
    status = connector.status
    status.entered, status.proved = (sorted({*names} - {"company_key"}) for names in (status.entered, status.proved))
    status.save(update_fields=["entered", "proved"])


def _ask_for_new_keys(connector: Connector, owners: list[Person], why: str) -> None:
    title, link = f"{connector.name} needs a new key from you", page_urls.own_key(connector.slug)
    notify(owners, "key_needed", title, body=why, link=link, topic=connector.topic("key"))
