"""What Diagnose asks of each service, and what it makes of the answer."""

from contextlib import suppress
from typing import NamedTuple

from connectors.upstream.errors import UpstreamError
from connectors.upstream.google.accounts import Account
from connectors.upstream.google.classify import Availability, standing, tools_of
from connectors.upstream.google.curated import calendar, docs, drive, gmail, sheets
from connectors.upstream.google.discovery.table import Method
from connectors.upstream.google.discovery.tools import method_tool
from connectors.upstream.google.errors import GoogleInvalid, GoogleNotFound, ScopeMissing
from connectors.upstream.google.session import GoogleSession
from connectors.upstream.google.workspace import Workspace
from connectors.upstream.source import Json

_NOT_ALL = "Some tools need more consent: connect the account again and tick every permission."
_NOTHING = "patchbay-diagnose-no-such-file"
_PROBES = {
    "drive": (f"{drive.API}/about", "user(emailAddress)"),
    "gmail": (f"{gmail.API}/profile", "emailAddress"),
    "calendar": (f"{calendar.API}/calendars/primary/events", "timeZone"),
    "sheets": (f"{sheets.API}/{_NOTHING}", "spreadsheetId"),
    "docs": (f"{docs.API}/{_NOTHING}", "documentId"),
}


class ProbeResult(NamedTuple):
    account: str
    service: str
    code: str
    """`ok`, or the type of the error."""
    message: str


def services_to_probe(workspace: Workspace) -> list[str]:
    built_in = [name for name in _PROBES if name in workspace.services]
    return built_in + [name for name in sorted(workspace.added) if _plainest_read(workspace, name)]


def address_to_check(workspace: Workspace) -> str:
    return next((_PROBES[name] for name in _PROBES if name in workspace.services), _PROBES["drive"])[0]


async def probe(service: str, google: GoogleSession) -> Json:
    if service not in _PROBES and (method := _plainest_read(google.workspace, service)):
        with suppress(GoogleNotFound, GoogleInvalid):  # Either answer shows that the API and the scope are there.
            await method_tool(method).run(google, dict.fromkeys(_required(method), _NOTHING))
        return {}
    url, fields = _PROBES[service]
    # Sheets and Docs have nothing to list. Google checks the API and the scope before it looks for a file.
    with suppress(*([GoogleNotFound] if url.endswith(_NOTHING) else [])):
        await google.get(url, fields=fields)
    return {}


def finding(workspace: Workspace, account: Account, service: str, outcome: Json | UpstreamError) -> ProbeResult:
    if isinstance(outcome, UpstreamError):
        return ProbeResult(account.alias, service, outcome.code, outcome.message)
    tools = [tool for tool in tools_of(workspace) if tool.service == service]
    if any(standing(workspace, tool, account.scopes) == Availability.NEEDS_CONSENT for tool in tools):
        return ProbeResult(account.alias, service, ScopeMissing.code, f"Reading works. {_NOT_ALL}")
    return ProbeResult(account.alias, service, "ok", "It works.")


def _plainest_read(workspace: Workspace, api: str) -> Method | None:
    """A made-up id must fit: a path of the wrong shape is not found, whether or not the API is enabled."""
    reads = [
        method
        for method in workspace.methods.values()
        if (method.api, method.verb) == (api, "GET") and not workspace.scopes.isdisjoint(method.scopes)
        if not any("pattern" in method.parameters[name]["schema"] for name in _required(method))
    ]
    return min(reads, key=lambda method: len(_required(method)), default=None)


def _required(method: Method) -> list[str]:
    return [name for name, parameter in method.parameters.items() if parameter["required"]]
