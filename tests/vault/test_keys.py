from dataclasses import replace

import pytest

from connectors.registry.actions.keys import key_was_refused
from connectors.registry.models import Connector
from people.principal import Principal
from people.scope import all_tenants
from tests.support.connectors import add_connector
from tests.support.managing import CRM, OWN_KEY, inbox, key_owners, ok, refusal
from vault.cipher import CannotUnseal
from vault.keys import SealedKey, open_key
from vault.models import Key
from vault.sealing import load_keyring


@pytest.fixture
def connector(acme, server):
    connector = add_connector(acme, server.url, key_mode="both")
    for person in (acme.alice, acme.ben):
        ok(acme.session(person).put(OWN_KEY, json={"key": f"key-{person.name.lower()}"}))
    return connector


def stored(acme, person):
    with acme.scope():
        return Key.objects.get(person=person)


def own_status(acme, person):
    return ok(acme.session(person).get("/api/me/connector-keys"))["results"][0]["status"]


def test_a_sealed_key_opens_only_where_it_was_sealed(acme, globex, connector):
    key, slot = SealedKey.of(stored(acme, acme.alice)), connector.slot
    with acme.scope():
        keyring = load_keyring()
    with globex.scope():
        foreign = load_keyring()
    assert open_key(key, slot, keyring).reveal() == "key-alice"
    for moved in [
        (replace(key, person_id=acme.ben.pk), slot, keyring),
        (replace(key, person_id=None), slot, keyring),
        (key, replace(slot, connector_id="other"), keyring),
        (key, replace(slot, endpoint="other"), keyring),
        (key, slot, foreign),
        (key, slot, replace(keyring, organisation_id=globex.organisation.pk)),
    ]:
        with pytest.raises(CannotUnseal):
            open_key(*moved)


def test_a_key_is_saved_as_pasted_and_never_shown(acme, admin, server, connector):
    alice = acme.session(acme.alice)
    for pasted in (" key-alice\r\n", "bearer  key-alice", "\ufeffkey-alice\u200b", "Authorization: Bearer key-alice"):
        assert ok(alice.put(OWN_KEY, json={"key": pasted}))["status"] == "added"
        assert server.seen("tools/list")[-1].headers["authorization"] == "Bearer key-alice"
    for pasted, cause in (("key\nalice", "line break"), ("“key-alice”", "curly quote"), ("Bearer ", "empty")):
        assert cause in alice.put(OWN_KEY, json={"key": pasted}).json()["message"]
    shown = [admin.get(path).text for path in (CRM, f"{CRM}/people", "/api/connections", "/api/me/connector-keys")]
    everything = str([shown, [event.data for event in acme.events()]])
    assert ("key-alice" in everything, "company-key" in everything) == (False, False)


def test_only_a_recent_sign_in_changes_a_key_and_only_to_one_that_works(acme, connector):
    before = stored(acme, acme.alice)
    for method in ("PUT", "DELETE"):
        for client, code in (
            (acme.api(acme.alice, scopes=["ask"]), "session_required"),
            (acme.session(acme.alice, recent=False), "reauthentication_required"),
        ):
            assert refusal(client.request(method, OWN_KEY, json={"key": "key-alice"})) == (403, code)
    assert refusal(acme.session(acme.alice).put(OWN_KEY, json={"key": "wrong"})) == (400, "key_refused")
    assert stored(acme, acme.alice) == before
    ok(acme.session(acme.alice).delete(OWN_KEY))
    assert key_owners(acme) == {"company", "Ben"}


def test_a_testers_key_becomes_their_own_unless_a_token_sent_it(acme, admin, server):
    ok(admin.post("/api/connectors", json={"name": "Acme CRM", "address": server.url, "key_mode": "each_person"}))
    for client, owners in ((acme.api(acme.ada), set()), (admin, {"Ada"})):
        assert (ok(client.post(f"{CRM}/test", json={"key": "key-ada"}))["ok"], key_owners(acme)) == (True, owners)
    assert acme.session(acme.alice).put(OWN_KEY, json={"key": "key-alice"}).status_code == 403


def test_a_refusal_marks_that_key_alone_and_a_late_one_nothing(acme, admin, connector):
    system, old = Principal.of_system(acme.organisation), stored(acme, None)
    key_was_refused(connector.pk, stored(acme, acme.alice).pk, by=system)
    assert (own_status(acme, acme.alice), own_status(acme, acme.ben)) == ("needs_new_key", "added")
    ok(admin.patch(CRM, json={"company_key": "second-key"}))
    key_was_refused(connector.pk, old.pk, by=system)
    assert ok(admin.get(CRM))["state"] == "live"

    key_was_refused(connector.pk, stored(acme, None).pk, by=system)
    ok(admin.post(f"{CRM}/pause"))
    assert ok(admin.post(f"{CRM}/resume"))["state"] == "needs_attention"
    assert ok(admin.post(f"{CRM}/test"))["ok"]
    assert (ok(admin.get(CRM))["state"], inbox(acme, acme.ada, "needs_attention")) == ("live", [])


@pytest.mark.parametrize(
    ("change", "left", "told"),
    [
        ({"header": " AUTHORIZATION "}, {"company", "Alice", "Ben"}, 0),
        ({"header": "x-api-key"}, set(), 1),
        ({"key_format": "raw", "company_key": "second-key"}, {"company"}, 1),
        ({"key_mode": "each_person"}, {"Alice", "Ben"}, 0),
        ({"key_mode": "company"}, {"company"}, 0),
    ],
)
def test_keys_that_no_longer_fit_are_destroyed(acme, admin, connector, change, left, told):
    ok(admin.patch(CRM, json=change))
    assert (key_owners(acme), len(inbox(acme, acme.alice, "key_needed"))) == (left, told)


@pytest.mark.parametrize("route", ["offboarding", "user", "api", "queryset", "organisation"])
def test_no_key_outlives_its_owner_or_connector(acme, admin, connector, route):
    organisation_id = acme.organisation.pk
    with acme.scope():
        {
            "offboarding": lambda: ok(admin.delete(f"/api/people/{acme.alice.pk}")),
            "user": acme.alice.user.delete,
            "api": lambda: ok(admin.delete(CRM)),
            "queryset": Connector.objects.all().delete,
            "organisation": acme.organisation.delete,
        }[route]()
    removed = 1 if route in ("offboarding", "user") else 3
    with all_tenants():
        assert Key.objects.filter(organisation_id=organisation_id).count() == 3 - removed
    assert len(acme.events("connector_key_removed")) == removed
