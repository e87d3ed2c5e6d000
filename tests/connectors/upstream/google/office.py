"""Acme with a live Google connector at the fake, set up and used through the front door."""

import httpx

from audit.ids import new_id
from connectors.demo.fakes.google.sign_in import CLIENT_SECRET
from connectors.upstream.google.scopes import SERVICES
from tests.connectors.registry.oauth.signing_in import ok
from tests.support.agents import open_run

CONNECTOR, OWN = "/api/connectors/google", "/api/me/connector-keys/google"


def client_at(fake):
    """Of a Cloud project of its own: other tests' grants stay in the database, and would count as still in use."""
    client_id = f"{new_id()}-tests.apps.googleusercontent.com"
    fake.sign_in.clients[client_id] = CLIENT_SECRET
    return {"client_id": client_id, "client_secret": CLIENT_SECRET}


def consent(url, email, without=()):
    """Plays the fake's consent page, and gives the address that it sends the browser back to."""
    scopes = [it for it in httpx.URL(url).params["scope"].split() if it.rpartition("/")[2] not in without]
    form = {"decision": "allow", "account": email, "scope": scopes}
    return httpx.post(url, data=form, trust_env=False, verify=False).headers["location"]


class Office:
    def __init__(self, acme, fake, **settings):
        self.acme, self.fake = acme, fake
        acme.organisation_id = acme.organisation.pk
        self.ada, self.alice, self.ben = (acme.session(person) for person in (acme.ada, acme.alice, acme.ben))
        body = {"name": "Google", "kind": "google", "address": fake.url, "oauth_client": client_at(fake)}
        ok(self.ada.post("/api/connectors", json={**body, "writable": list(SERVICES), **settings}))
        toolset = {"name": "Office", "tools": self._switch_on(), "agents": ["sales-assistant"]}
        self.toolset = ok(self.ada.post(f"{CONNECTOR}/toolsets", json=toolset))["id"]
        ok(self.ada.post(f"{CONNECTOR}/live"))
        self.run = self.run_of(acme.alice)

    def _switch_on(self):
        outcome = ok(self.ada.post(f"{CONNECTOR}/test"))
        assert outcome["ok"], outcome
        return ok(self.ada.post(f"{CONNECTOR}/preset", json={"preset": "everything"}))["on"]

    def change(self, **settings):
        return ok(self.ada.patch(CONNECTOR, json=settings))

    def give_all(self):
        ok(self.ada.patch(f"/api/toolsets/{self.toolset}", json={"tools": self._switch_on()}))

    def run_of(self, person):
        return open_run(self.acme.api(person))

    def connect(self, email, alias="", session=None, without=()):
        session = session or self.alice
        url = ok(session.post(f"{OWN}/authorize", json={"alias": alias}))["url"]
        assert session.get(consent(url, email, without)).status_code == 302

    def accounts(self, session=None):
        [row] = ok((session or self.alice).get("/api/me/connector-keys"))["results"]
        return {account["alias"]: account for account in row["accounts"]}

    def call(self, tool, run=None, /, **arguments):
        return (run or self.run).call(tool, arguments, connector="google")

    def data(self, tool, run=None, /, **arguments):
        return ok(self.call(tool, run, **arguments))["result"]["structuredContent"]

    @property
    def writes(self):
        return [request for request in self.fake.requests if request.verb != "GET"]
