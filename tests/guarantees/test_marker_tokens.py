"""No token, client secret or PKCE verifier turns up anywhere, though the servers echo them."""

from tests.connectors.registry.oauth.signing_in import CONNECTOR, OWN, connect, live, ok
from tests.fakes.mcp import Status, text
from tests.fakes.oauth import ProtectedMcp
from tests.guarantees.markers import new_marker
from tests.guarantees.test_marker_keys import places  # noqa: F401
from tests.support.agents import open_run
from vault.models import Revocation


def test_tokens_and_client_secrets_leak_nowhere(acme, places):  # noqa: F811
    secret, ada = new_marker(), places.watch(acme.session(acme.ada))
    with ProtectedMcp() as fake:
        service = fake.service
        fake.handlers["whoami"] = lambda call: text(f"You sent {call.request.key}")
        live(ada, fake.url, key_mode="company")
        run = open_run(places.watch(acme.api(acme.ada)))
        service.end_access_tokens()
        assert "You sent [hidden]" in run.call("whoami").text

        service.clients["entered"]["client_secret"] = secret
        client = {"client_id": "entered", "client_secret": secret}
        assert ada.patch(CONNECTOR, json={"oauth_client": {**client, "grant": "?"}}).status_code == 400
        ok(ada.patch(CONNECTOR, json={"key_mode": "both", "oauth_client": client}))
        service.faults["token"] = [(400, {"error": "invalid_grant", "error_description": f"Not with {secret}"})]
        connect(ada, "ada"), connect(ada, "ada"), connect(ada, "company", CONNECTOR)
        fake.fail("tools/call", Status(500, {"error": f"Broken by {service.issued[-2]}"}))
        assert "Broken by [hidden]" in run.call("whoami").text
        service.grants[-1].revoked = True
        assert "[hidden] is not known" in run.call("whoami").text
        ok(ada.post(f"{OWN}/authorize"))
        for page in ("/profile/connections", "/connectors/acme-crm/settings", CONNECTOR, "/api/audit/export"):
            assert ada.get(page).status_code == 200
        ok(ada.delete(OWN))
        service.faults["revoke"] = [(503, {"error": "no", "error_description": " ".join(service.issued[3:5])})]
        places.run_tasks()
    assert Revocation.objects.filter(organisation_id=acme.organisation.pk).count() == 1
    verifiers = [form["code_verifier"] for form in service.seen("authorization_code")]
    assert places.holding({each: each for each in (secret, *service.issued, *verifiers)}) == {}
    assert set(places.holding({"what is no secret": "ada@vendor.example"})) >= {"replies", "events", "database"}
