"""Every page that takes a post, and what a person might type there. A new one needs one line here.

Braces hold a name from `world.furnish`. A plain button, which is an `ActionView`, needs no line.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Form:
    pattern: str
    typed: dict
    """Valid input. The first is a field that refuses junk, so not a switch."""
    meanwhile: dict = field(default_factory=dict)
    """What someone else saves while the page is open. Every form that changes a stored row has it."""
    saves: bool = True
    """False where a save would need another server, or would remove what later lines use."""


NAMED = {"name": "Typed"}
PLAN = {"name": "Typed", "question": "What is new?", "weekday": "2"}
LAST_DAY = {"expires_at": "2999-01-01"}

FORMS = [
    Form("approvals/{approval}", {"reason": "Typed"}),
    Form("audit/chain", {"retention_days": "500"}, {"retention_days": "400"}),
    Form("connectors/new", {"name": "Typed", "address": "{fake}"}),
    Form("connectors/new/paste", {"config": "typed-key"}, saves=False),
    Form("connectors/{connector}/delete", {"name": "Typed"}, saves=False),
    Form("connectors/{connector}/tools/{tool_id}", {"risk": "high"}, {"needs_own_key": "on"}),
    Form("connectors/{connector}/tools/{tool_id}", {"alias": "typed"}, {"own_description": "Theirs"}),
    Form("connectors/{connector}/toolsets/new", {**NAMED, "tools": "lookup"}),
    Form("connectors/{connector}/toolsets/{toolset}", {"name": "Renamed"}, {"tools": "lookup", "teams": "{team}"}),
    Form("connectors/{connector}/settings", {"hourly_limit": "7"}, {"text_cap": "900", "hold_changes": "on"}),
    Form("connectors/{connector}/settings", {"text_cap": "800", "company_key": "typed-key"}),
    Form("connectors/{connector}/redaction", {"redact-names": "salary"}, {"redact-kinds": "emails"}),
    Form("profile/connections", {"key": "typed-key"}),
    Form("agents/new", {**NAMED, "instructions": "Be brief."}),
    Form("agents/{agent}/copy", {"name": "Copied"}),
    Form("agents/{agent}/schedules/new", PLAN),
    Form("agents/{agent}/delegations/new", {"daily_budget": "5", "risk_limit": "high"}),
    Form("agents/{agent}/delegations/{delegation}", {"daily_budget": "6"}, {"risk_limit": "low"}),
    Form("agents/{agent}/tokens/new", NAMED),
    Form("agents/{agent}/toolsets/give", {"toolset": "{spare_toolset}"}),
    Form("agents/{agent}/webhooks/new", {**NAMED, "instructions": "File it."}),
    Form("agents/{agent}/webhooks/{webhook}/settings", {"name": "Renamed"}, {"instructions": "Theirs"}),
    Form("agents/{agent}/webhooks/{webhook}/secret", {"overlap_hours": "1"}),
    Form("ask/repeats/new", {**PLAN, "agent": "{agent}"}),
    Form("ask/schedules/{schedule}", {"name": "Renamed"}, {"question": "Theirs", "at": "10:30"}),
    Form("ask/{chat}/rename", {"title": "Typed"}, {"title": "Theirs"}),
    Form("agents/{agent}/settings", {"approval_seconds": "300"}, {"approve_from_risk": "low"}),
    Form("agents/{agent}/settings", {"instructions": "Typed"}, {"active": []}),
    Form("destinations/new?kind=splunk", {**NAMED, "address": "typed-key", "key": "typed-key"}),
    Form("destinations/{destination}/settings", {"name": "Renamed"}, {"sends": "events"}),
    Form("rules/new", {**NAMED, "when": "false"}),
    Form("rules/{rule}", {"name": "Renamed"}, {"enabled": "on", "effect": "approve"}),
    Form("models/new", NAMED),
    Form("models/{model}", {"name": "Renamed"}, {"clearance": "confidential"}),
    Form("organisation", NAMED, {"keep_arguments_days": "5"}),
    Form("organisation/sso/provider", {"client_id": "typed", "client_secret": "typed-key"}, saves=False),
    Form("organisation/sso/groups/new", {"group": "Typed", "team": "{team}"}),
    Form("organisation/scim/tokens/new", NAMED),
    Form("people/invite", {"emails": "typed@sample.example", "auditor": "on"}),
    Form("people/{person}", NAMED, {"auditor": "on", "teams": []}),
    Form("people/{person}/grants/new", {"team": "{team}", **LAST_DAY}),
    Form("profile", NAMED, {"name": "Theirs"}),
    Form("profile/tokens/new", NAMED),
    Form("teams/new", NAMED),
    Form("teams/{team}/rename", {"name": "Renamed"}, {"name": "Theirs"}),
    Form("teams/{team}/managers/new", {**LAST_DAY, "person": "{outsider}"}),
    Form("teams/{team}/members/new", {"people": "{outsider}"}),
    Form("tokens/new", {**NAMED, "agents": "{agent_id}"}),
]

DRAFT_FORMS = [
    Form("connectors/{connector}/setup/1", {"name": "Typed"}, {"name": "Theirs"}),
    Form("connectors/{connector}/setup/3", {"note_for_people": "Typed"}, {"acting_for": "on"}),
    Form("connectors/{connector}/setup/toolsets", {"name": "Typed"}, {"label": "confidential"}),
    Form("connectors/{connector}/setup/2", {"header": "x-typed"}, {"key_format": "bearer"}),
]

SWITCHES = "Posts how each switch stood. Tested with the connector's pages."
ASK = "Sent by htmx, which leaves the page and what was typed in place. Tested with Ask."

NOT_WALKED = {
    "connectors/{connector}": "Holds the review and Try a call. Tested with the connector's pages.",
    "connectors/{connector}/setup/4": SWITCHES,
    "connectors/{connector}/setup/5": SWITCHES,
    "connectors/{connector}/tools": SWITCHES,
    "connectors/{connector}/agents": SWITCHES,
    "connectors/{connector}/operations": "Needs a REST API, and is tested with those.",
    "connectors/{connector}/document": "Needs a REST API, and is tested with those.",
    "connectors/{connector}/google": "Needs a Google connector, and is tested with those.",
    "approvals": "Decides only the calls whose ids were ticked.",
    "agents/{agent}/standing-approvals/new": "Its address names the tools. Tested with standing approvals.",
    "access/new": "Needs someone who lacks access. Tested with access requests.",
    "access/{access_request}": "Answers once, and so has no second save. Tested with access requests.",
    "oauth/authorize": "Has nothing to type, and its answer goes to the client.",
    "people/{person}/offboard": "Has nothing to type.",
    "audit/export": "Downloads a file.",
    "audit/events/{event}": "Shows a call's arguments.",
    "profile/connections/{connector}/diagnose": "Changes nothing.",
    **dict.fromkeys(("ask", "ask/{chat}", *(f"ask/{{chat}}/{it}" for it in ("again", "decide", "key", "stop"))), ASK),
}

ADMIN_FORMS = {
    "people.Organisation": {"name": "Typed {organisation}", "admin_email": "typed@sample.example"},
    "people.Invitation": {"organisation": "{organisation_id}", "admin_email": "typed@sample.example"},
    "registry.NetworkAllowance": {"organisation": "{organisation_id}", "target": "10.1.0.0/16"},
}
