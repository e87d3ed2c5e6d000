import json
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error as DatabaseError

from audit.text import printable
from connectors.registry.access import managed_connector, managed_connectors, visible_connectors
from connectors.registry.connector_settings import settings_of
from connectors.registry.listing.actions import refresh_tools, run_test
from connectors.registry.models import Connector
from connectors.registry.overview import ConnectorOverview, overviews
from connectors.toolsets.models import Toolset
from connectors.toolsets.warnings import with_contents
from people.errors import Forbidden, Invalid, NotFound, Problem, Unavailable
from people.models import Person
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from vault.installation import master_key_fits

FAILED, REFUSED = 1, 2
LONGEST_LINE = 2000


class Command(BaseCommand):
    help = "Lists, shows, tests or refreshes connectors. Exits with 1 if a test fails, and 2 if it cannot be tried."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["list", "show", "test", "refresh"])
        parser.add_argument("slug", nargs="?", default="", help="The connector's slug.")
        parser.add_argument("--as", dest="email", required=True, help="The person whose permissions apply.")
        parser.add_argument("--organisation", default="", help="Its slug, if the person is in several.")
        parser.add_argument("--json", action="store_true", help="Print JSON.")

    def handle(self, *args: Any, **options: Any) -> None:
        typed = (printable(options[name].strip().lower(), 254) for name in ("slug", "email", "organisation"))
        try:
            answer = _answer(options["action"], *typed)
        except Problem as problem:
            if options["json"]:
                self.stdout.write(json.dumps(problem.body()))
            raise CommandError(printable(problem.message, LONGEST_LINE), returncode=REFUSED) from None
        lines = [json.dumps(answer)] if options["json"] else [printable(line, LONGEST_LINE) for line in _lines(answer)]
        self.stdout.write("\n".join(lines))
        if answer.get("ok") is False:
            raise CommandError("The connector did not pass.", returncode=FAILED)


def _answer(action: str, slug: str, email: str, organisation: str) -> dict[str, Any]:
    if (action == "list") == bool(slug):
        raise Invalid("Name the connector to show, test or refresh by its slug. Listing takes none.")
    try:
        by = _principal(email, organisation)
        with tenant_scope(by.organisation.pk):
            if action == "list":
                use = {pk: _use(overview) for pk, overview in overviews(managed_connectors(by)).items()}
                return {
                    "connectors": [_summary(it) | use.get(it.pk, {}) for it in visible_connectors().order_by("slug")]
                }
            return _show(slug, by) if action == "show" else _test(action, managed_connector(by, slug=slug), by)
    except DatabaseError:
        raise Unavailable("The database cannot be used. To see why, run: patchbay doctor") from None


def _principal(email: str, organisation: str) -> Principal:
    with all_tenants():
        people = list(Person.objects.including("organisation").filter(Person.ACTIVE, email=email))
    slugs = ", ".join(sorted(person.organisation.slug for person in people))
    chosen = [person for person in people if organisation in ("", person.organisation.slug)]
    if not people:
        raise NotFound(f"{email} is not an active member of any organisation.")
    if len(chosen) != 1:
        raise Invalid(f"Give --organisation, with one that {email} is in: {slugs}.")
    return Principal.of_person(chosen[0], "cli")


def _summary(connector: Connector) -> dict[str, Any]:
    how = {"state": connector.state, "health": connector.status.health.value}
    return {"slug": connector.slug, **how, "key_mode": connector.key_mode, "name": connector.name}


def _use(overview: ConnectorOverview) -> dict[str, Any]:
    return {
        "tools_in_use": overview.tools_in_use,
        "agents": [{"slug": agent} for agent in overview.agents],
        "people_with_key": overview.people_with_key,
    }


def _toolset(toolset: Toolset) -> dict[str, Any]:
    limit = [*sorted(team.name for team in toolset.teams.all()), *toolset.roles]
    return {
        "name": toolset.name,
        "label": toolset.label,
        "tools": [tool.name for tool in toolset.tools.all()],
        "agents": [agent.slug for agent in toolset.agents.all()],
        "open_to": limit if toolset.limited else ["everyone"],
    }


def _show(slug: str, by: Principal) -> dict[str, Any]:
    connector = visible_connectors().fetch(slug=slug)
    if not managed_connectors(by).filter(pk=connector.pk).exists():
        return _summary(connector)
    status, overview = connector.status, overviews([connector])[connector.pk]
    key, summary = overview.company_key, _summary(connector)
    held = "saved, but not tested" if status.key_untested else "works"
    settings = settings_of(connector) | {"extra_headers": sorted(connector.extra_headers)}
    return {
        **summary,
        "health_message": status.why_failing,
        "address": connector.connection.address,
        "company_key": "none" if key is None else held if key.works else "needs a new key",
        "tested_at": status.tested_at.isoformat(timespec="seconds") if status.tested_at else None,
        "verdict": status.verdict.value,
        "last_test": status.test_message,
        "changes_waiting": overview.waiting,
        **_use(overview),
        "settings": {name: value for name, value in settings.items() if name not in (*summary, "address")},
        "toolsets": [_toolset(toolset) for toolset in with_contents(connector.toolsets.order_by("name"))],
        "tools": list(connector.tools.order_by("name").values("name", "kind", "state", "on")),
    }


def _test(action: str, connector: Connector, by: Principal) -> dict[str, Any]:
    # Naming a person is no proof that they asked, so their key stays sealed.
    if connector.needs_a_persons_key:
        raise Forbidden(
            "Each person uses their own key here, and a command never uses one. Sign in and test it on its page.",
            code="session_required",
        )
    if not master_key_fits():
        raise Unavailable("The master key is not this database's. To see the fix, run: patchbay doctor")
    outcome = (run_test if action == "test" else refresh_tools)(connector, by=by)
    return {
        "ok": outcome.ok,
        "message": outcome.message,
        "suggested_header": outcome.suggested_header,
        "left_out": [{"name": tool.name, "reason": tool.reason} for tool in outcome.left_out],
        "changes": [{"sentence": change.sentence} for change in outcome.changes],
    }


def _lines(answer: dict[str, Any]) -> list[str]:
    if "connectors" in answer:
        return _table([_listed(row) for row in answer["connectors"]]) or ["There are no connectors yet."]
    lines = []
    for name, value in answer.items():
        label = name.replace("_", " ").capitalize()
        if name in ("settings", "toolsets") and value:
            lines.append(f"{label}:")
            for group in value if isinstance(value, list) else [value]:
                rows = [{"name": key, "value": it} for key, it in group.items() if it not in (None, "", [], {})]
                lines += [f"  {row}" for row in _table(rows)]
        elif value and isinstance(value, list):
            lines += [f"{label}:", *(f"  {row}" for row in _table(value))]
        elif name != "ok" and value not in (None, "", []):
            lines.append(value if name == "message" else f"{label}: {value}")
    return lines


def _listed(row: dict[str, Any]) -> dict[str, Any]:
    counts = {"tools_in_use": "tools in use", "agents": "agents", "people_with_key": "people with a key"}
    if "agents" not in row:
        return row | dict.fromkeys(counts, "")
    row = row | {"agents": len(row["agents"])}
    return row | {name: f"{words}: {row[name]}" for name, words in counts.items()}


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        return json.dumps(value)
    return ", ".join(value) if isinstance(value, list) else str(value)


def _table(rows: list[dict[str, Any]]) -> list[str]:
    cells = [[_cell(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
