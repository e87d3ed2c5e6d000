"""However a grant goes, its service is told, unless that would end one that is still in use."""

import pytest
from django.utils import timezone

from connectors.registry.actions.own_keys import remove_own_key
from connectors.registry.models import Connector
from connectors.registry.oauth.providers import PROVIDERS, BuiltInProvider
from connectors.registry.oauth.revocation import RETRY_AFTER, due_revocations
from connectors.upstream.oauth.shapes import Endpoints
from people.actions.offboarding import offboard
from people.actions.organisations import delete_organisation
from people.principal import Principal
from tests.connectors.registry.oauth.signing_in import (
    CONNECTOR,
    ENTERED,
    OWN,
    connect,
    draft,
    ok,
    owed,
    own_key,
    run_revocations,
)
from vault.models import Key, OAuthClient, OAuthGrant


def test_every_way_of_losing_a_grant_revokes_it(acme, ada, fake, service):
    def as_operator():
        return Principal.of_operator(acme.organisation, "operator@sample.example", "cli")

    def patch(**settings):
        return lambda: ok(ada.patch(CONNECTOR, json=settings))

    def with_client(**settings):
        ok(ada.patch(CONNECTOR, json={"key_mode": "both", "oauth_client": {**ENTERED, **settings}}))

    draft(ada, fake.url, key_mode="both", oauth_client=ENTERED)
    with acme.scope():
        acme.ben.role = "admin"
        acme.ben.save()
    ways = [
        (ada, OWN, "removed_by_owner", lambda: ada.post("/profile/connections/acme-crm/remove")),
        (ada, CONNECTOR, "disconnected", lambda: ok(ada.post(f"{CONNECTOR}/disconnect"))),
        (ada, OWN, "key_mode_changed", patch(key_mode="company")),
        (ada, OWN, "endpoint_changed", patch(address=f"{fake.url}?v=2")),
        (ada, OWN, "endpoint_changed", patch(oauth_client={"issuer": service.url})),
        (acme.session(acme.ben), OWN, "offboarded", lambda: offboard(acme.ben, by=as_operator())),
        (ada, CONNECTOR, "connector_deleted", lambda: ok(ada.delete(CONNECTOR))),
    ]
    for browser, path, reason, lose in ways:
        with_client(**service.endpoints)
        connect(browser, "someone", path)
        with_client(scopes=f"read {reason}")
        assert (service.live_accounts(), owed(acme).count()) == (["someone"], 0), reason
        lose()
        assert run_revocations(acme)[-1] == (reason, "revoked")
        assert service.live_accounts() == []
        if reason == "endpoint_changed":
            assert own_key(ada)["status"] == "needs_new_key"
        with acme.scope():
            assert not OAuthGrant.objects.exists()
            assert OAuthClient.objects.exists() == (reason not in ("endpoint_changed", "connector_deleted"))

    draft(ada, fake.url, key_mode="both")
    connect(ada, "first"), connect(ada, "second"), connect(ada, "company", CONNECTOR)
    assert run_revocations(acme)[-1] == ("replaced", "revoked")
    assert service.live_accounts() == ["company", "second"]
    delete_organisation(by=as_operator())
    assert [outcome for _, outcome in run_revocations(acme)[-2:]] == ["revoked", "revoked"]
    assert (service.live_accounts(), owed(acme).count()) == ([], 0)


def test_a_revocation_is_tried_again_and_the_record_says_how_it_ended(acme, ada, fake, service):
    def disconnect_and_try(times):
        connect(ada, "ada")
        ok(ada.delete(OWN))
        for _ in range(times):
            assert owed(acme).get().pk in due_revocations()
            run_revocations(acme)
            assert not owed(acme).filter(pk__in=due_revocations()).exists()
            owed(acme).update(due_at=timezone.now())
        assert not owed(acme).exists()
        return [outcome for _, outcome in run_revocations(acme)]

    draft(ada, fake.url)
    service.faults["revoke"] = [(503, {})] * 2
    assert disconnect_and_try(3) == ["retrying", "revoked"]
    service.faults["revoke"] = [(400, {"error": "no", "error_description": "Not today."})] * (len(RETRY_AFTER) + 1)
    assert disconnect_and_try(len(RETRY_AFTER) + 1)[2:] == ["retrying", "failed"]
    assert "Not today." in acme.events("connector_key_revocation")[-1].data["message"]
    service.metadata["revocation_endpoint"] = None
    assert disconnect_and_try(1)[4:] == ["not_supported"]


@pytest.fixture
def several_accounts(service, monkeypatch):
    service.revokes_whole_account = True
    provider = BuiltInProvider(
        Endpoints(*(f"{service.url}/{path}" for path in ("token", "authorize", "revoke"))),
        scopes=["openid", "files"],
        authorization_params={"access_type": "offline"},
        several_accounts=True,
        needs_refresh_token=True,
        project="one",
    )
    monkeypatch.setitem(PROVIDERS, "mcp", lambda connector: provider)


def test_a_source_may_take_several_accounts_and_revoke_each_with_its_last_grant(
    acme, globex, ada, fake, service, several_accounts
):
    def accounts():
        with acme.scope():
            return dict(Key.objects.values_list("alias", "account_subject"))

    gus = globex.session(globex.gus)
    globex.organisation_id = globex.organisation.pk
    for admin in (ada, gus):
        draft(admin, fake.url, oauth_client=ENTERED)
    connect(ada, "ada", alias=" Work "), connect(ada, "home"), connect(gus, "home")
    assert accounts() == {"work": "id-ada", "home": "id-home"}
    asked = service.seen("authorize")[0]
    assert (asked["access_type"], asked["scope"]) == ("offline", "openid files")
    assert ada.post(f"{OWN}/authorize", json={"alias": "*"}).status_code == 400

    service.gives_refresh_token = False
    connect(ada, "stranger"), connect(ada, "ada", alias="office")
    assert accounts() == {"office": "id-ada", "home": "id-home"}
    with acme.scope():
        remove_own_key(Connector.objects.get(), alias="home", by=acme.principal(acme.ada))
    assert [outcome for _, outcome in run_revocations(acme)] == ["revoked", "still_in_use", "still_in_use"]
    assert set(service.live_accounts()) == {"ada", "home"}
    ok(gus.delete(OWN)), ok(ada.delete(OWN))
    assert run_revocations(globex) + run_revocations(acme)[3:] == [("removed_by_owner", "revoked")] * 2
    assert service.live_accounts() == []
