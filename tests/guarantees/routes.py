"""Every route, and who is let in. A new route needs one line here.

Braces hold a name from `world.furnish`. Only an admin is let in, unless the line says otherwise.
"""

import json
import re
from dataclasses import dataclass, field

from django.conf import settings
from django.urls import get_resolver

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


@dataclass(frozen=True)
class Route:
    pattern: str
    members: str = ""
    """The methods open to a member with no grant, who owns none of the rows."""
    tokens: str = ""
    """The methods open to some token that lacks the manage scope."""
    body: dict = field(default_factory=dict)
    """One that is valid, so that a refusal is about the caller."""
    in_query: bool = False
    public: bool = False
    agent_only: bool = False
    """Even an admin is refused: it takes the agent's own token."""

    @property
    def methods(self):
        """A page's other methods are tried by the member and by nobody."""
        return METHODS if self.pattern.startswith("api/") else ("GET", "POST")

    def path(self, names):
        return "/" + self.pattern.format(**names)

    def send(self, client, method, names):
        names = {**names, "url": settings.PUBLIC_URL}
        body = json.loads(re.sub(r"\{(\w+)\}", lambda name: names[name[1]], json.dumps(self.body)))
        place = "params" if self.in_query else "json" if self.pattern.startswith("api/") else "data"
        content = {place: body} if self.in_query or method != "GET" else {}
        return client.request(method, self.path(names), **content)


API = [
    Route("api/schema", public=True),
    Route("api/runs", members="POST", tokens="POST", body={"agent": "{agent}"}),
    Route("api/runs/{run}"),
    Route("api/runs/{run}/handoff", body={"agent": "{agent}"}),
    Route("api/runs/{run}/tools"),
    Route("api/runs/{run}/calls", body={"tool": "conn.{connector}.lookup"}),
    Route("api/calls/{call}"),
    Route("api/calls/{call}/result"),
    Route("api/approvals", members="GET", tokens="GET"),
    Route("api/approvals/decide", members="POST", body={"ids": ["unknown"], "decision": "reject"}),
    Route("api/approvals/{approval}/approve"),
    Route("api/approvals/{approval}/reject"),
    Route("api/audit/events", members="GET"),
    Route("api/audit/export", members="GET"),
    Route("api/audit/chain", body={"retention_days": None}),
    Route("api/audit/calls/{call}/arguments"),
    Route("api/agents", members="GET", body={"name": "New"}),
    Route("api/agents/{agent}", members="GET"),
    Route("api/agents/{agent}/copy"),
    Route("api/connections", body={"address": "http://127.0.0.1:9/mcp"}),
    Route("api/connections/{connection}"),
    Route("api/connectors", members="GET", body={"name": "New", "address": "http://127.0.0.1:9/mcp"}),
    Route("api/connectors/{connector}", members="GET"),
    Route("api/connectors/{connector}/live"),
    Route("api/connectors/{connector}/pause"),
    Route("api/connectors/{connector}/resume"),
    Route("api/connectors/{connector}/review"),
    Route("api/connectors/{connector}/return", body={"note": "No"}),
    Route("api/connectors/{connector}/test"),
    Route("api/connectors/{connector}/refresh"),
    Route("api/connectors/{connector}/history"),
    Route("api/connectors/{connector}/operations"),
    Route("api/connectors/{connector}/people"),
    Route("api/connectors/{connector}/tools", body={"tools": {"lookup": False}}),
    Route("api/connectors/{connector}/tools/{tool}"),
    Route("api/connectors/{connector}/tools/{tool}/confirm"),
    Route("api/connectors/{connector}/toolsets", body={"name": "New"}),
    Route("api/delegations", body={"agent": "{agent}"}),
    Route("api/delegations/{delegation}"),
    Route("api/grants", body={"person": "{person}", "team": "{team}"}),
    Route("api/grants/{grant}"),
    Route("api/inbox", members="GET"),
    Route("api/inbox/read", members="POST"),
    Route("api/inbox/{notice}/read"),
    Route("api/invitations", body={"emails": ["one@sample.example"]}),
    Route("api/invitations/{invitation}"),
    Route("api/invitations/{invitation}/renew"),
    Route("api/me", members="GET PATCH", tokens="GET"),
    Route("api/connectors/{connector}/authorize"),
    Route("api/connectors/{connector}/disconnect"),
    Route("api/me/connector-keys/{connector}/authorize", members="POST"),
    Route("api/connectors/{connector}/preset", body={"preset": "read_only"}),
    Route("api/me/connector-keys/{connector}/diagnose", members="POST"),
    Route("api/me/connector-keys", members="GET", tokens="GET"),
    Route("api/me/connector-keys/{connector}", members="PUT DELETE", body={"key": "key-ada"}),
    Route("api/me/front-ends", members="GET"),
    Route("api/me/front-ends/{front_end}", members="PUT DELETE"),
    Route("api/me/standing-approvals", members="GET"),
    Route("api/me/standing-approvals/{standing}"),
    Route("api/standing-approvals", members="GET POST"),
    Route("api/standing-approvals/{standing}"),
    Route("api/models", body={"name": "New"}),
    Route("api/models/{model}"),
    Route("api/models/{model}/test"),
    Route("api/rules", body={"name": "New", "when": "false", "effect": "deny"}),
    Route("api/rules/try", body={"when": "true", "agent": "{agent}", "tool": "amend"}),
    Route("api/rules/{rule}"),
    Route("api/organisation", members="GET", body={"name": "Renamed"}),
    Route("api/people", body={"email": "two@sample.example"}),
    Route("api/people/{person}"),
    Route("api/scim-tokens", body={"name": "New"}),
    Route("api/scim-tokens/{scim_token}"),
    Route("api/sso"),
    Route("api/sso/required", body={"required": False}),
    Route("api/sso/groups", body={"group": "New", "team": "{team}"}),
    Route("api/sso/groups/{group_team}"),
    Route("api/teams", body={"name": "New"}),
    Route("api/teams/{team}"),
    Route("api/tokens", members="GET POST"),
    Route("api/tokens/{token}", body={"name": "Renamed"}),
    # This asks about a trigger. A member may ask only about their own calls.
    Route("api/why", in_query=True, body={"agent": "{agent}", "tool": "conn.{connector}.lookup"}),
    Route("api/connectors/{connector}/tools/{tool}/reach"),
    Route("api/toolsets", members="GET"),
    Route("api/toolsets/{toolset}"),
    Route("api/toolsets/{toolset}/agents/{agent}"),
    Route("api/destinations", body={"name": "New", "kind": "otlp", "address": "logs.example", "sends": ["alerts"]}),
    Route("api/destinations/{destination}"),
    Route("api/destinations/{destination}/test"),
    Route("api/hooks/{webhook}", public=True),
    Route("api/deliveries/collect", tokens="POST", agent_only=True),
    Route("api/deliveries/{delivery}/extend"),
    Route("api/deliveries/{delivery}/retry"),
    Route("api/deliveries/{delivery}/done"),
    Route("api/webhooks", body={"agent": "{agent}", "name": "New"}),
    Route("api/webhooks/{webhook}"),
    Route("api/webhooks/{webhook}/rotate"),
    Route("api/webhooks/{webhook}/test"),
    Route("api/webhooks/{webhook}/deliveries"),
]

AUTHORISATION = {
    "client_id": "{client}",
    "resource": "{url}/mcp/{organisation}/{agent}",
    "response_type": "code",
    "code_challenge": "c" * 43,
    "code_challenge_method": "S256",
}

PAGES = [
    Route("invitations/{invitation}", public=True),
    Route("login-link/{token}", public=True),
    Route("setup/{token}", public=True),
    Route("approvals/{approval}"),
    Route(".well-known/oauth-authorization-server", public=True),
    Route(".well-known/oauth-protected-resource/mcp/{organisation}/{agent}", public=True),
    Route("oauth/register", public=True),
    Route("oauth/token", public=True),
    Route("oauth/revoke", public=True),
    Route("oauth/authorize", members="GET POST", in_query=True, body=AUTHORISATION),
    Route("my-agents", members="GET"),
    Route("my-agents/{agent}", members="GET"),
    Route("profile/clients", members="GET"),
    Route("profile/clients/new-chat", members="GET"),
    Route("profile/clients/new-chat/{client_chat}"),
    Route("profile/clients/{consent}/revoke"),
    Route("audit", members="GET"),
    Route("audit/export", members="POST"),
    Route("audit/chain"),
    Route("audit/chain/checkpoint"),
    Route("audit/events/{event}"),
    Route("usage"),
    Route("why", members="GET"),
    Route("connectors/{connector}/reach"),
    Route("connections"),
    Route("connections/{connection}/remove"),
    Route("connectors", members="GET"),
    Route("connectors/new"),
    Route("connectors/new/paste"),
    Route("connectors/{connector}", members="GET"),
    Route("connectors/{connector}/calls/{call}"),
    Route("connectors/{connector}/setup"),
    Route("connectors/{connector}/setup/1"),
    Route("connectors/{connector}/setup/2"),
    Route("connectors/{connector}/setup/3"),
    Route("connectors/{connector}/setup/4"),
    Route("connectors/{connector}/setup/toolsets"),
    Route("connectors/{connector}/setup/5"),
    Route("connectors/{connector}/test"),
    Route("connectors/{connector}/refresh"),
    Route("connectors/{connector}/pause"),
    Route("connectors/{connector}/resume"),
    Route("connectors/{connector}/live"),
    Route("connectors/{connector}/review"),
    Route("connectors/{connector}/delete"),
    Route("connectors/{connector}/tools"),
    Route("connectors/{connector}/tools/{tool_id}"),
    Route("connectors/{connector}/tools/{tool_id}/confirm"),
    Route("connectors/{connector}/tools/{tool_id}/off"),
    Route("connectors/{connector}/toolsets"),
    Route("connectors/{connector}/toolsets/new"),
    Route("connectors/{connector}/toolsets/{toolset}"),
    Route("connectors/{connector}/toolsets/{toolset}/delete"),
    Route("connectors/{connector}/toolsets/{toolset}/accept"),
    Route("connectors/{connector}/agents"),
    Route("connectors/{connector}/keys"),
    Route("connectors/{connector}/document"),
    Route("connectors/{connector}/operations"),
    Route("connectors/{connector}/history"),
    Route("connectors/{connector}/settings"),
    Route("connectors/{connector}/redaction"),
    Route("connectors/{connector}/connect"),
    Route("connectors/{connector}/disconnect"),
    Route("oauth/callback/{connector_id}", members="GET"),
    Route("oauth/client/{connector_id}", public=True),
    Route("profile/connections/{connector}/connect", members="POST"),
    Route("connectors/{connector}/google"),
    Route("connectors/{connector}/preset"),
    Route("profile/connections/{connector}/diagnose", members="GET POST"),
    Route("profile/connections", members="GET POST", body={"connector": "{connector}", "key": "key-ada"}),
    Route("profile/connections/{connector}/remove", members="POST"),
    Route("", members="GET"),
    Route("approvals", members="GET POST"),
    Route("approvals/waiting", members="GET"),
    Route("inbox", members="GET"),
    Route("inbox/read", members="POST"),
    Route("inbox/{notice}/read"),
    Route("agents", members="GET"),
    Route("agents/new"),
    Route("agents/{agent}", members="GET"),
    Route("agents/{agent}/code", members="GET"),
    Route("agents/{agent}/copy"),
    Route("agents/{agent}/delete"),
    Route("agents/{agent}/schedules"),
    Route("agents/{agent}/schedules/new"),
    Route("agents/{agent}/settings"),
    Route("agents/{agent}/switch-on"),
    Route("agents/{agent}/delegations/new"),
    Route("agents/{agent}/delegations/{delegation}"),
    Route("agents/{agent}/delegations/{delegation}/delete"),
    Route("agents/{agent}/tokens/new"),
    Route("agents/{agent}/toolsets/give"),
    Route("agents/{agent}/toolsets/{toolset}/take"),
    Route("agents/{agent}/webhooks"),
    Route("agents/{agent}/webhooks/new"),
    Route("agents/{agent}/webhooks/{webhook}"),
    Route("agents/{agent}/webhooks/{webhook}/settings"),
    Route("agents/{agent}/webhooks/{webhook}/secret"),
    Route("agents/{agent}/webhooks/{webhook}/test"),
    Route("agents/{agent}/webhooks/{webhook}/pause"),
    Route("agents/{agent}/webhooks/{webhook}/resume"),
    Route("agents/{agent}/webhooks/{webhook}/deliveries/{delivery}/retry"),
    Route("agents/{agent}/webhooks/{webhook}/deliveries/{delivery}/discard"),
    Route("agents/{agent}/webhooks/{webhook}/delete"),
    Route("ask", members="GET POST"),
    Route("ask/history", members="GET"),
    Route("ask/repeats", members="GET"),
    Route("ask/repeats/new", members="GET POST"),
    Route("ask/schedules/{schedule}"),
    Route("ask/schedules/{schedule}/delete"),
    Route("ask/schedules/{schedule}/pause"),
    Route("ask/schedules/{schedule}/run"),
    Route("ask/{chat}"),
    Route("ask/{chat}/again"),
    Route("ask/{chat}/decide"),
    Route("ask/{chat}/delete"),
    Route("ask/{chat}/key"),
    Route("ask/{chat}/live"),
    Route("ask/{chat}/rename", body={"title": "New"}),
    Route("ask/{chat}/stop"),
    Route("destinations"),
    Route("destinations/new"),
    Route("destinations/{destination}"),
    Route("destinations/{destination}/settings"),
    Route("destinations/{destination}/test"),
    Route("destinations/{destination}/delete"),
    Route("rules"),
    Route("rules/new"),
    Route("rules/{rule}"),
    Route("rules/{rule}/delete"),
    Route("models"),
    Route("models/new"),
    Route("models/{model}"),
    Route("models/{model}/test"),
    Route("models/{model}/delete"),
    Route("organisation"),
    Route("organisation/sso"),
    Route("organisation/sso/provider"),
    Route("organisation/sso/remove"),
    Route("organisation/sso/require"),
    Route("organisation/sso/groups/new"),
    Route("organisation/sso/groups/{group_team}/remove"),
    Route("organisation/scim"),
    Route("organisation/scim/tokens/new"),
    Route("organisation/scim/tokens/{scim_token}/revoke"),
    Route("scim/v2/Users", public=True),  # No session and no other token opens it: see tests/scim.
    Route("sso", public=True),
    Route("sso/{organisation}", public=True),
    Route("sso/{organisation}/callback", public=True),
    Route("sso/{organisation}/confirm", public=True),
    Route("people"),
    Route("people/invite"),
    Route("people/suggestions"),
    Route("people/invitations"),
    Route("people/invitations/{invitation}/renew"),
    Route("people/invitations/{invitation}/revoke"),
    Route("people/grants/{grant}/revoke"),
    Route("people/{person}"),
    Route("people/{person}/grants/new"),
    Route("people/{person}/offboard"),
    Route("profile", members="GET POST"),
    Route("profile/approvals", members="GET"),
    Route("standing-approvals", members="GET"),
    Route("standing-approvals/{standing}"),
    Route("agents/{agent}/standing-approvals", members="GET"),
    Route("agents/{agent}/standing-approvals/new", members="GET POST"),
    Route("profile/approvals/{standing}/withdraw"),
    Route("profile/front-ends", members="GET"),
    Route("profile/front-ends/{front_end}/allow", members="POST"),
    Route("profile/front-ends/{front_end}/withdraw", members="POST"),
    Route("profile/tokens", members="GET"),
    Route("profile/tokens/new", members="GET POST"),
    Route("teams"),
    Route("teams/new"),
    Route("teams/{team}"),
    Route("teams/{team}/delete"),
    Route("teams/{team}/rename"),
    Route("teams/{team}/managers/new"),
    Route("teams/{team}/members/new"),
    Route("teams/{team}/members/{person}/lead"),
    Route("teams/{team}/members/{person}/remove"),
    Route("tokens"),
    Route("tokens/new"),
    Route("tokens/{token}/local"),
    Route("tokens/{token}/hosted"),
    Route("tokens/{token}/revoke"),
]

ROUTES = API + PAGES

ACCOUNTS = "accounts/"
"""allauth's pages, which are about a user and name nothing of an organisation."""


def url_map(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern)
        yield from url_map(entry.url_patterns, route) if hasattr(entry, "url_patterns") else [route]


def accounts_routes():
    plain = {route for route in url_map() if route.startswith(ACCOUNTS) and "<" not in route}
    return [Route(route, public=True) for route in sorted(plain)]
