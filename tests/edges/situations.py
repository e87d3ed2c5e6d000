"""A furnished organisation, and what else must be so before some operations can succeed in it."""

import json

from connectors.demo.fakes.google.samples import ALICE
from people.models import LanguageModel
from tests.connectors.registry.oauth.signing_in import ok
from tests.connectors.upstream.google.office import Office
from tests.fakes.mcp import text, tool
from tests.guarantees.world import furnish, sample_tools
from tests.support.agents import open_run
from tests.support.cast import CSRF_TOKEN, Acme
from tests.support.webhooks import Sender, collect, signed


class World:
    """`admin`, `agent` and `run` each list the headers with which to come in."""

    def __init__(self, url, server, model, google):
        self.acme = acme = Acme(url)
        self.names, self.server, self.google = furnish(acme, server.url), server, google
        with acme.scope():
            LanguageModel.objects.update(base_url=model.url, model="sample")
        self.ada, self.collector = acme.session(acme.ada), acme.token_client("agent", agent=acme.agent)
        token, cookies = acme.api(acme.ada), "; ".join(map("=".join, self.ada.cookies.items()))
        self.admin = [{"Cookie": cookies, "X-CSRFToken": CSRF_TOKEN}, _bearer(token)]
        self.agent = [_bearer(self.collector)]
        self.run = [{"Authorization": f"Bearer {open_run(token, self.names['agent']).token}"}]
        self.secret = None

    def post(self, path, **body):
        return ok(self.ada.post(f"/api/{path.format(**self.names)}", json=body))

    def signature(self, body):
        return signed(self.secret, json.dumps(body)) if self.secret else {}


def _bearer(client):
    return {"Authorization": client.headers["Authorization"]}


def _draft(world):
    made = world.post("connectors", name="Draft", address=f"{world.server.url}?draft", company_key="key")
    world.names["connector"] = made["slug"]
    world.post("connectors/{connector}/test")
    ok(world.ada.patch(f"/api/connectors/{made['slug']}/tools", json={"tools": {"lookup": True}}))


def _draft_in_review(world):
    _draft(world)
    world.post("connectors/{connector}/review")


def _changed_tool(world):
    world.server.tools = [tool("lookup"), tool("amend", "destructive")]
    world.post("connectors/{connector}/refresh")
    world.server.tools = sample_tools()


def _google(world):
    world.post("agents", name="Sales assistant")
    Office(world.acme, world.google).connect(ALICE, session=world.ada)
    world.names["connector"] = "google"


def _company_oauth(world):
    endpoints = {name: f"{world.server.url}/{name}" for name in ("authorization_endpoint", "token_endpoint")}
    settings = {"key_format": "oauth", "oauth_client": {"client_id": "sample", **endpoints}}
    made = world.post("connectors", name="OAuth", address=f"{world.server.url}?oauth", **settings)
    world.names["connector"] = made["slug"]


def _undelegated_agent(world):
    world.names["agent"] = world.post("agents", name="Undelegated")["slug"]


def _known_secret(world):
    sender = Sender(world.acme, world.ada)
    world.names["webhook"], world.secret = sender.id, sender.secret


def _open_delivery(world):
    Sender(world.acme, world.ada).send().raise_for_status()
    world.names["delivery"] = collect(world.collector)["delivery"]["id"]


def _routed_agent(world):
    ok(world.ada.patch(f"/api/agents/{world.names['agent']}", json={"routed": True}))


def _unused_connection(world):
    world.names["connection"] = world.post("connections", address=f"{world.server.url}?unused")["id"]


def _unused_team(world):
    world.names["team"] = world.post("teams", name="Unused")["id"]


def _unused_model(world):
    world.names["model"] = world.post("models", name="Unused")["id"]


def _cut_result(world):
    ok(world.ada.patch(f"/api/connectors/{world.names['connector']}", json={"text_cap": 100}))
    world.server.handlers["lookup"] = lambda call: text(json.dumps(list(range(100))))
    run = open_run(world.acme.api(world.acme.ada), world.names["agent"])
    world.names["call"] = ok(run.call("lookup", connector=world.names["connector"]))["id"]
    del world.server.handlers["lookup"]


SITUATIONS = {
    "GET api/calls/{call}/result": _cut_result,
    "POST api/connectors/{connector}/authorize": _company_oauth,
    "POST api/connectors/{connector}/live": _draft,
    "POST api/connectors/{connector}/preset": _google,
    "POST api/connectors/{connector}/return": _draft_in_review,
    "POST api/connectors/{connector}/review": _draft,
    "POST api/connectors/{connector}/tools/{tool}/confirm": _changed_tool,
    "POST api/delegations": _undelegated_agent,
    "POST api/deliveries/{delivery}/extend": _open_delivery,
    "POST api/deliveries/{delivery}/retry": _open_delivery,
    "POST api/hooks/{webhook}": _known_secret,
    "POST api/me/connector-keys/{connector}/authorize": _google,
    "POST api/me/connector-keys/{connector}/diagnose": _google,
    "POST v1/chat/completions": _routed_agent,
    "DELETE api/connections/{connection}": _unused_connection,
    "DELETE api/models/{model}": _unused_model,
    "DELETE api/teams/{team}": _unused_team,
}
