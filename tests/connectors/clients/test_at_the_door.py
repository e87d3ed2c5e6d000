import asyncio
from datetime import timedelta

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import AuthorizationRequiredError, InMemoryOAuthStore, OAuthApp
from mcp.client.streamable_http import streamable_http_client

from connectors.broker.models import Run
from connectors.broker.names import model_name
from connectors.clients.addresses import read_resource
from connectors.clients.credentials import LIFETIMES
from connectors.clients.models import Consent, Credential, CredentialKind
from tests.fakes.mcp import FakeMcp, tool
from tests.fakes.server import wait_until
from tests.support.connectors import add_connector
from tests.support.factories import AgentFactory
from tests.support.oauth import CALLBACK, door_of


@pytest.fixture
def crm(acme):
    with FakeMcp([tool("find")]) as fake:
        fake.tool = model_name(add_connector(acme, fake.url).slug, "find")
        yield fake


def find(app, tokens, crm):
    return app.call(tokens, "tools/call", name=crm.tool).status_code


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdk_goes_from_a_bare_address_to_a_tool_call(acme, crm, mode):
    browser, address = acme.session(acme.alice), door_of(acme)

    async def journey():
        app = OAuthApp("SDK", store=InMemoryOAuthStore(), redirect_uri=f"{CALLBACK}/{{issuer_hash}}")
        auth = app.auth(address, user_id="alice")
        async with httpx2.AsyncClient(auth=auth, trust_env=False, timeout=60) as http:
            with pytest.raises(AuthorizationRequiredError) as refused:
                await http.post(address, json={})
            started = await auth.start_authorization(refused.value.challenge, session_id="browser")
            assert "Sales assistant" in browser.get(started.url).text
            back = browser.post(started.url, data={"answer": "allow"}).headers["location"]
            await app.finish_authorization(back, user_id="alice", session_id="browser")
            async with Client(streamable_http_client(address, http_client=http), mode=mode) as client:
                return await client.call_tool(crm.tool, {})

    assert not asyncio.run(journey()).is_error
    [called] = wait_until(lambda: acme.events("connector_called"))
    assert (called.person, called.data["client"]) == (acme.alice.email, "SDK")


def test_no_inbound_token_goes_upstream(acme, app, crm):
    tokens = app.sign_in(acme.alice)
    assert find(app, tokens, crm) == 200
    sent = repr([vars(request) for request in crm.requests])
    assert (len(crm.calls), "company-key" in sent) == (1, True)
    assert tokens["access_token"] not in sent


def test_an_access_token_opens_one_door_and_nothing_else_opens_it(acme, globex, app):
    code, tokens = app.code(acme.ada), app.sign_in(acme.ada)
    with acme.scope():
        other = AgentFactory(name="Other")
    with globex.scope():
        namesake = AgentFactory(slug=acme.agent.slug)
    assert app.call(tokens).status_code == 200
    for door in (door_of(acme, other), door_of(globex, namesake)):
        assert app.call(tokens, door=door).status_code == 401
    for text in (code, tokens["refresh_token"]):
        assert app.call({"access_token": text}).status_code == 401


def test_an_access_token_expires_though_the_door_remembers_it(acme, app, crm, monkeypatch):
    monkeypatch.setitem(LIFETIMES, CredentialKind.ACCESS, timedelta(seconds=2))
    tokens = wait_until(lambda: find(app, fresh := app.sign_in(acme.alice), crm) == 200 and fresh, 60)
    wait_until(lambda: find(app, tokens, crm) == 401)
    monkeypatch.undo()
    assert find(app, app.refresh(tokens).json(), crm) == 200
    assert find(app, app.sign_in(acme.alice), crm) == 200
    with acme.scope():
        assert Run.objects.count() == 1, "Neither refreshing nor signing in again sheds the run."


@pytest.mark.parametrize("how", ["person", "admin", "client", "reuse", "offboarding"])
def test_an_ending_holds_at_the_next_call(acme, app, crm, how):
    first = app.sign_in(acme.alice)
    tokens, other_computer = app.refresh(first).json(), app.sign_in(acme.alice)
    assert [find(app, tokens, crm) for _ in range(2)] == [200, 200]
    with acme.scope():
        consent = Consent.objects.get()
        Credential.objects.filter(spent=True).update(grace_until=consent.renewed_at)
    assert acme.session(acme.ben).post(f"/profile/clients/{consent.pk}/revoke").status_code == 404
    {
        "person": lambda: acme.session(acme.alice).post(f"/profile/clients/{consent.pk}/revoke"),
        "admin": lambda: acme.api(acme.ada).delete(f"/api/tokens/{consent.token_id}"),
        "client": lambda: app.http.post("/oauth/revoke", data={"token": tokens["refresh_token"], "client_id": app.id}),
        "reuse": lambda: app.refresh(first),
        "offboarding": lambda: acme.api(acme.ada).delete(f"/api/people/{acme.alice.pk}"),
    }[how]()
    assert (find(app, tokens, crm), len(crm.calls)) == (401, 2)
    assert app.refresh(tokens).json()["error"] == "invalid_grant"
    one_sign_in = how in ("client", "reuse")
    assert find(app, other_computer, crm) == (200 if one_sign_in else 401)
    last = acme.events("client_changed" if one_sign_in else "token_changed")[-1].data
    assert (last["change"], last["name"]) == ("signed_out" if one_sign_in else "revoked", "Sample client")


def test_a_client_may_name_the_address_with_its_hold(acme):
    assert read_resource(f"{door_of(acme)}?wait=300") == (acme.organisation.slug, acme.agent.slug)
    assert read_resource(f"{door_of(acme)}?wait=300&other=1") is None
