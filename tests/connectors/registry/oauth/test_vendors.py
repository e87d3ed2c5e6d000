"""Where sign-in services depart from the standards."""

from dataclasses import replace

import httpx2
import pytest
from mcp.client.oauth import OAuthError

from connectors.registry import catalogue
from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.oauth import entra
from connectors.upstream.oauth.errors import GrantEnded
from connectors.upstream.oauth.failures import translating
from tests.connectors.registry.oauth.signing_in import ENTERED, connect, live, whoami
from tests.support.agents import open_run
from vault.models import Key

ATLASSIAN = 403, {"error": "unauthorized_client", "error_description": "refresh_token is invalid"}
HUBSPOT = 400, {"status": "BAD_REFRESH_TOKEN", "message": "missing or unknown refresh token"}
ENTRA = 400, {"error": "interaction_required", "error_description": "AADSTS50076: You must use MFA."}
MICROSOFT = "https://login.microsoftonline.com/tenant"


def test_each_vendors_word_for_a_dead_grant_asks_to_connect_again(acme, ada, fake, service):
    live(ada, fake.url, oauth_client=ENTERED)
    run = open_run(acme.api(acme.ada))
    for service.dead_grant in (ATLASSIAN, HUBSPOT, ENTRA):
        service.grants[-1].revoked = True
        assert "Connect again" in run.call("whoami").json()["message"]
        connect(ada, "ada")
    assert whoami(run) == "ada"


@pytest.mark.parametrize(
    ("reason", "body", "over"),
    [
        ("token_request_refused", {**HUBSPOT[1], "error": "invalid_request"}, True),
        ("client_rejected", {"error": "unauthorized_client", "error_description": "Token was globally revoked"}, True),
        ("client_rejected", {"error": "unauthorized_client", "error_description": "Invalid client secret"}, False),
        (
            "client_rejected",
            {"error": "unauthorized_client", "error_description": "Invalid grant refresh_token"},
            False,
        ),
        ("client_rejected", {"error": "unauthorized_client"}, False),
        ("token_request_refused", {"status": "BAD_CLIENT_SECRET"}, False),
        ("server_unavailable", HUBSPOT[1], False),
    ],
)
def test_only_a_fault_of_the_grant_ends_it(reason, body, over):
    async def refresh():
        said = {"error_code": body.get("error"), "description": body.get("error_description")}
        async with translating(refreshing=True):
            raise OAuthError("Refused", reason=reason, response=httpx2.Response(400, json=body), **said)

    with pytest.raises(UpstreamError) as raised:
        loop.run(refresh())
    assert isinstance(raised.value, GrantEnded) == over


@pytest.mark.parametrize(
    ("endpoint", "scope", "dropped"),
    [
        (f"{MICROSOFT}/oauth2/authorize", "read", True),
        ("https://login.microsoftonline.us/tenant/oauth2/v2.0/authorize", "read", True),
        ("https://proxy.example/authorize", "api://crm/read", True),
        (f"{MICROSOFT}/oauth2/v2.0/authorize?prompt=login", "read", False),
        ("https://other.example/oauth2/authorize", "read", False),
    ],
)
def test_only_entra_is_not_asked_for_consent(endpoint, scope, dropped):
    assert ("prompt" in entra.prompt_param(endpoint, [scope, "offline_access"])) == dropped


def test_no_other_issuer_gets_an_assertion_that_entra_would_take():
    token = f"{MICROSOFT}/oauth2/v2.0/token"
    assert entra.audience(f"{MICROSOFT}/v2.0", token) == token
    assert entra.audience("https://other.example", token) == "https://other.example"


def test_the_catalogues_scopes_are_asked_for_and_come_back_with_commas(acme, ada, fake, service, monkeypatch):
    github = catalogue.entries()["github"]
    assert catalogue.scopes_at(f"{github.address}x/issues/readonly") == ["repo", "read:org"]
    assert catalogue.scopes_at(github.address.rstrip("/") + "-other") == []
    monkeypatch.setitem(catalogue.entries(), "github", replace(github, address=fake.url))
    service.scope_separator = ","
    live(ada, fake.url, oauth_client=ENTERED)
    assert [asked["scope"] for asked in service.seen("authorize")] == ["repo read:org"]
    with acme.scope():
        assert Key.objects.get().scopes == ["repo", "read:org"]
    open_run(acme.api(acme.ada)).call("export")
    connect(ada, "ada")
    assert service.seen("authorize")[-1]["scope"] == "repo read:org export"
