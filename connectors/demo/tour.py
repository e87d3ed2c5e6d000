"""What the demo prints: where to sign in, and commands that work as they stand."""

import json
import shlex
from typing import Any

from connectors.broker.names import full_name
from connectors.broker.runs import open_run
from connectors.demo.fakes.crm import CHANGE_PATH, COMPANY_KEY
from connectors.demo.fakes.google.sign_in import CLIENT_ID, CLIENT_SECRET
from connectors.demo.fakes.helpdesk import DOCUMENT_PATH
from connectors.demo.seed import workspace
from connectors.demo.seed.start import CRM_SLUG
from people import page_urls
from people.credentials import token_principal
from people.errors import Problem

_WELCOME = """\
Patchbay's demo is ready at {url}

Sign in at {url}/accounts/login/ with the password {password}

  ada@acme.example     Acme's admin
  max@acme.example     manages the agents of Sales
  alice@acme.example   in Sales, as is ben@acme.example; sam@acme.example is in Support
  gus@globex.example   admin of Globex, another organisation

With the same password, operator@patchbay.example sees every organisation at {url}/admin/

As Alice, open {url}/ask and ask "Which of my leads are overdue?", then "Mark Northwind as won".
A script answers, unless PATCHBAY_DEMO_MODEL names a real model, as in http://localhost:11434/v1#qwen3

The fake CRM is at {fake_url}/mcp. Its keys are {company_key}, key-alice, key-ben and so on.
A help desk with a REST API takes the same keys. To connect it as Ada, give {url}/connectors/new?kind=openapi
the address of its document, {fake_url}{document}
{commands}{google}{job}
Every agent is an MCP server. Paste this address into Claude Code, Cursor or another client, and sign in as Alice.
{url}/my-agents has the set-up for each:

  {url}/mcp/acme/sales-assistant

Ctrl+C stops the demo."""

_GOOGLE = """
There is a sample Google too. As Alice, connect her two accounts at {url}/profile/connections, as work and home.
Then the office assistant searches both:

  {search}

To set one up yourself as Ada, at {url}/connectors/new?kind=google, the stand-in is {address}
with the client id {client_id} and the secret {secret}
"""

_DRIFT = """\
Make the CRM change its tools unannounced. The demo brings the daily listing forward, so in seconds get_report,
which now writes, is paused. Ada's Inbox says so, and {url}{history} shows each change.
Run it again to change them back:"""

_AHEAD = """\
Open the approval's url as Ada. Under "Approve calls like this ahead", tick Anything for id, and approve.
The job is now approved ahead: that note goes on any lead at once, 50 times a day for a week:"""


def welcome(details: dict[str, Any]) -> str:
    try:
        commands = _commands(details["url"], details["fake_url"], details["organisations"]["acme"]["people"])
    except (KeyError, Problem):
        commands = "\nThe sample commands are left out, since Acme's people or its agent have been changed.\n"
    try:
        google = _google(details["url"], details["fake_url"], details["organisations"]["acme"]["people"])
    except (KeyError, Problem):
        google = ""
    try:
        job = _job(details["url"], details["organisations"]["acme"]["agents"]["sales-assistant"]["token"])
    except (KeyError, Problem):
        job = ""
    parts = {"commands": commands, "google": google, "job": job}
    return _WELCOME.format(**details, **parts, company_key=COMPANY_KEY, document=DOCUMENT_PATH)


def _commands(url: str, fake_url: str, people: dict[str, Any]) -> str:
    run, token = open_run("sales-assistant", by=token_principal(people["alice"]["token"]))
    calls = f"{url}/api/runs/{run.pk}/calls"
    read = {"tool": full_name(CRM_SLUG, "search_leads"), "arguments": {"query": "overdue"}}
    write = {"tool": full_name(CRM_SLUG, "update_lead"), "arguments": {"id": 1, "status": "won"}}
    drift = _DRIFT.format(url=url, history=page_urls.connector(CRM_SLUG, "history"))
    steps = {
        "Alice has asked the sales assistant for help. List its tools:": _curl(f"{url}/api/runs/{run.pk}/tools", token),
        "A read runs at once, and finds only Alice's leads:": _curl(calls, token, read),
        "A write waits. Open the approval's url and sign in as Alice to decide:": _curl(calls, token, write),
        "Ada reads the audit log:": _curl(f"{url}/api/audit/events?connector={CRM_SLUG}", people["ada"]["token"]),
        drift: f"{_curl(fake_url + CHANGE_PATH, COMPANY_KEY)} -X POST",
    }
    return _listed(steps)


def _google(url: str, fake_url: str, people: dict[str, Any]) -> str:
    run, token = open_run(workspace.AGENT, by=token_principal(people["alice"]["token"]))
    read = {"tool": full_name(workspace.SLUG, "search_files"), "arguments": {"query": "plan", "account": "*"}}
    search, address = _curl(f"{url}/api/runs/{run.pk}/calls", token, read), fake_url + workspace.PATH
    return _GOOGLE.format(url=url, search=search, address=address, client_id=CLIENT_ID, secret=CLIENT_SECRET)


def _job(url: str, agent_token: str) -> str:
    run, _ = open_run("sales-assistant", by=token_principal(agent_token))

    def update(**arguments: Any) -> str:
        write = {"tool": full_name(CRM_SLUG, "update_lead"), "arguments": arguments}
        return _curl(f"{url}/api/runs/{run.pk}/calls", agent_token, write)

    note = "Please call back"
    steps = {
        "A nightly job has the agent's own token. Its first write waits:": update(id=4, note=note),
        _AHEAD: update(id=7, note=note),
        "Any other write still waits, and says why:": update(id=7, note="Give them half off"),
    }
    return _listed(steps)


def _listed(steps: dict[str, str]) -> str:
    return "".join(f"\n{purpose}\n\n  {command}\n" for purpose, command in steps.items())


def _curl(url: str, token: str, body: Any = None) -> str:
    words = ["curl", "-sSw", r"\n", url, "-H", f"Authorization: Bearer {token}"]
    if body:
        words += ["-H", "Content-Type: application/json", "-d", json.dumps(body)]
    return shlex.join(words)
