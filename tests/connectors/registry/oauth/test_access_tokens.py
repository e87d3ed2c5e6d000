"""Tokens are renewed when they run out or are refused, and only the service's word ends a grant."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.utils import timezone

from connectors.registry.listing.automatic import start_listing
from connectors.registry.models import Connector, ConnectorStatus
from tests.connectors.registry.oauth.signing_in import (
    CONNECTOR,
    ENTERED,
    OWN,
    connect,
    draft,
    live,
    make_live,
    ok,
    own_key,
    run_revocations,
    whoami,
)
from tests.fakes.mcp import tool
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.health import reasons
from vault import grants
from vault.models import OAuthGrant


def test_a_refused_token_is_renewed_and_only_invalid_grant_asks_for_a_new_sign_in(acme, ada, fake, service):
    live(ada, fake.url, oauth_client=ENTERED)
    run = open_run(acme.api(acme.ada))
    assert whoami(run) == "ada"
    assert not service.seen("refresh_token")

    service.rotates = False
    for _ in range(2):
        service.end_access_tokens()
        assert whoami(run) == "ada"
    first, second = service.seen("refresh_token")
    assert first == second
    assert first["resource"] == fake.url

    service.end_access_tokens()
    write = waiting(run.call("update"))
    decide(ada, write)
    assert run.read(write, wait=30)["status"] == "ok"
    assert [call.name for call in fake.calls].count("update") == 1

    service.end_access_tokens()
    service.faults["token"] = [(503, {})]
    assert refusal(run.call("whoami")) == (502, "upstream_unreachable")
    service.clients["entered"]["client_secret"] = "rotated"
    assert "refused the OAuth client" in run.call("whoami").json()["message"]
    assert own_key(ada)["status"] == "added"
    ok(ada.patch(CONNECTOR, json={"oauth_client": {"client_secret": " rotated\n"}}))
    assert whoami(run) == "ada"

    service.grants[0].revoked = True
    ended = run.call("whoami").json()
    assert "Connect again" in ended["message"]
    assert reasons(acme) == [("sign_in_failed", 503), ("sign_in_failed", 401), ("sign_in_again", 400)]
    assert "/profile/connections" in ended["fix_url"]
    assert refusal(run.call("whoami")) == (403, "personal_key_rejected")
    assert not ok(ada.post(f"{CONNECTOR}/refresh"))["ok"]
    assert {each["state"] for each in ok(ada.get(f"{CONNECTOR}/tools"))["results"]} == {"ok"}
    connect(ada, "ada")
    assert whoami(run) == "ada"


def test_calls_share_one_refresh_which_waits_out_a_dead_lease_and_is_revoked_if_it_comes_too_late(
    acme, ada, fake, service
):
    live(ada, fake.url)
    run = open_run(acme.api(acme.ada))
    with acme.scope():
        stale = OAuthGrant.objects.get()
        old_tokens = grants.open_grant(stale).tokens
        OAuthGrant.objects.update(lease="dead", leased_until=timezone.now() + timedelta(seconds=0.3))
    service.end_access_tokens()
    service.refresh_seconds = 0.2
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(whoami, [run] * 8)) == ["ada"] * 8
        assert len(service.seen("refresh_token")) == 1
        with acme.scope():
            assert not grants.take_lease(stale, 1)
            assert not grants.replace_tokens(stale, old_tokens)

        service.end_access_tokens()
        service.refresh_seconds = 1
        late = threads.submit(run.call, "whoami")
        wait_until(lambda: len(service.seen("refresh_token")) == 2)
        ok(ada.delete(OWN))
        assert late.result().status_code == 502
    assert run_revocations(acme) == [("removed_by_owner", "revoked"), ("removed_meanwhile", "revoked")]
    assert service.live_accounts() == []


def test_a_company_grant_is_renewed_early_lists_by_itself_and_needs_attention_when_it_ends(acme, ada, fake, service):
    def list_automatically():
        with acme.scope():
            ConnectorStatus.objects.update(due_at=timezone.now())
            return start_listing(Connector.objects.get().pk).result(30)

    service.expires_in = 0.2
    live(ada, fake.url, key_mode="company")
    shown = ok(ada.get(CONNECTOR))
    assert (shown["company_account"], shown["company_scopes"]) == ("company@vendor.example", ["read"])
    time.sleep(0.2)
    refreshes, service.expires_in = len(service.seen("refresh_token")), 3600
    fake.tools.append(tool("brand_new"))
    assert [change.tool for change in list_automatically().changes] == ["brand_new"]
    assert len(service.seen("refresh_token")) == refreshes + 1
    assert whoami(open_run(acme.api(acme.ben))) == "company"
    assert acme.events("connector_called")[-1].data["account"] == "company@vendor.example"

    service.grants[0].revoked = True
    assert not list_automatically().ok
    assert ok(ada.get(CONNECTOR))["state"] == "needs_attention"
    connect(ada, "company", CONNECTOR)
    assert ok(ada.get(CONNECTOR))["state"] == "live"


def test_client_credentials_need_no_browser_and_the_secret_never_reaches_the_server(acme, ada, fake, service):
    admin = acme.api(acme.ada)
    draft(admin, fake.url, key_mode="company", oauth_client={"client_id": "entered", "grant": "client_credentials"})
    assert "has no OAuth client yet" in ok(admin.post(f"{CONNECTOR}/test"))["message"]
    ok(admin.patch(CONNECTOR, json={"oauth_client": {"client_secret": "entered-secret", "scopes": "read"}}))
    make_live(admin)
    run = open_run(acme.api(acme.ben))
    service.end_access_tokens()
    assert whoami(run) == "robot"
    assert [form["scope"] for form in service.seen("client_credentials")] == ["read", "read"]

    assert refusal(run.call("export")) == (403, "scope_missing")
    assert run.offered() == {"whoami", "update"}
    assert ok(admin.post(f"{CONNECTOR}/test"))["ok"]
    assert ok(run.call("export"))["status"] == "ok"

    service.end_access_tokens()
    del service.clients["entered"]
    run.call("whoami")
    assert ok(admin.get(CONNECTOR))["state"] == "needs_attention"
    assert not any("entered-secret" in repr(request.headers) for request in fake.requests)


def test_a_tool_that_wants_more_is_refused_for_that_person_until_they_give_it(acme, ada, fake, service):
    live(ada, fake.url)
    alice, run = acme.session(acme.alice), open_run(acme.api(acme.alice))
    assert refusal(run.call("export")) == (403, "personal_key_missing")
    connect(alice, "alice")
    first = run.call("export")
    assert refusal(first) == (403, "scope_missing")
    assert "/profile/connections" in first.json()["fix_url"]
    asked = len(fake.requests)
    assert refusal(run.call("export")) == (403, "scope_missing")
    assert len(fake.requests) == asked
    assert "export" in run.offered()
    assert whoami(run) == "alice"
    assert (own_key(alice)["scopes_missing"], own_key(ada)["scopes_missing"]) == (["export"], [])

    connect(alice, "alice")
    assert own_key(alice)["scopes"] == ["read", "export"]
    assert ok(run.call("export"))["status"] == "ok"
