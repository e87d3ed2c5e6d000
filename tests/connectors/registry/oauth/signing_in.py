"""Sets up a connector that signs in by OAuth, and plays the browser, all through the front door."""

import httpx

from audit.models import Event
from connectors.registry.oauth import revocation as oauth_revocation
from vault.models import Revocation

CONNECTOR = "/api/connectors/acme-crm"
OWN = "/api/me/connector-keys/acme-crm"
ENTERED = {"client_id": "entered", "client_secret": "entered-secret"}


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def draft(admin, url, **settings):
    body = {"name": "Acme CRM", "address": url, "key_format": "oauth", "key_mode": "each_person", **settings}
    return ok(admin.post("/api/connectors", json=body))


def consent(url, account):
    """The address that the service sends the browser back to."""
    return httpx.get(f"{url}&account={account}", trust_env=False, verify=False).headers["location"]


def answer_for(session, account, path=OWN, **body):
    return consent(ok(session.post(f"{path}/authorize", json=body))["url"], account)


def connect(session, account, path=OWN, **body):
    reply = session.get(answer_for(session, account, path, **body))
    assert reply.status_code == 302, reply.text
    return reply


def make_live(admin, path=CONNECTOR):
    outcome = ok(admin.post(f"{path}/test"))
    assert outcome["ok"], outcome
    names = [tool["name"] for tool in ok(admin.get(f"{path}/tools"))["results"]]
    for name in names:
        ok(admin.patch(f"{path}/tools/{name}", json={"on": True}))
    toolset = {"name": "All", "label": "internal", "tools": names, "agents": ["sales-assistant"]}
    ok(admin.post(f"{path}/toolsets", json=toolset))
    ok(admin.post(f"{path}/live"))


def live(admin, url, **settings):
    """The admin has connected: their own account as ada, or the company's as company."""
    draft(admin, url, **settings)
    connect(admin, *(("company", CONNECTOR) if settings.get("key_mode") == "company" else ("ada",)))
    make_live(admin)


def own_key(session):
    return ok(session.get("/api/me/connector-keys"))["results"][0]


def whoami(run):
    return ok(run.call("whoami"))["result"]["content"][0]["text"]


def owed(tenant):
    return Revocation.objects.filter(organisation_id=tenant.organisation_id).order_by("pk")


def run_revocations(tenant):
    """Does the worker's part, and gives every outcome on record."""
    for revocation in owed(tenant):
        oauth_revocation.revoke(revocation.pk)
    events = Event.objects.of(tenant.organisation_id).filter(type="connector_key_revocation").order_by("id")
    return [(event.data["reason"], event.outcome) for event in events]
