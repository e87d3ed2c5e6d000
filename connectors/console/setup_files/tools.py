"""A connector's chosen tools, and its toolsets."""

import json
from collections.abc import Iterable

from django.db.models import Q

from connectors.console.setup_files import sections
from connectors.console.setup_files.reader import FLAG, TEXT, WORD, Data, Entry, Many, Named, suggest
from connectors.console.setup_files.sections import Fields, Section, look_up
from connectors.registry.actions.tools import change_tool, seed_tools, switch_tools
from connectors.registry.kinds import default_risk
from connectors.registry.models import Connector, State, Tool
from connectors.registry.tools.definitions import Definition
from connectors.registry.tools.outside import looks_outside
from connectors.registry.tools.rows import is_public
from connectors.toolsets.actions import change_toolset, create_toolset, delete_toolset
from connectors.toolsets.models import Toolset, ToolsetTool
from people.errors import Invalid
from people.principal import Principal


def chosen_tools(connector: Connector) -> list[Tool]:
    """Those about which somebody has decided something."""
    held = ToolsetTool.objects.filter(toolset__connector=connector).values("tool_id")
    marked = Q(on=True) | Q(needs_own_key=True) | Q(sensitive=True) | Q(marked_read=True) | Q(pk__in=held)
    chosen = set(connector.tools.filter(marked).values_list("pk", flat=True))
    tools = connector.tools.defer("served", "pending")
    public = is_public(connector)
    return [
        tool
        for tool in tools
        if tool.pk in chosen
        or tool.slashes
        or tool.is_shaped
        or tool.kind != tool.in_force.kind
        or tool.risk != default_risk(tool.kind)
        or tool.outside != (public or looks_outside(tool.in_force))
    ]


def seed(connector: Connector, entry: Entry, by: Principal) -> None:
    if not entry.get("definitions") or connector.state != State.DRAFT or connector.tools.exists():
        return
    definitions = []
    for item, text in enumerate(entry["definitions"]):
        try:
            definition = Definition.from_json(json.loads(text))
            if not isinstance(definition.name, str) or not isinstance(definition.route, dict | None):
                raise TypeError
        except (ValueError, TypeError, RecursionError):
            raise entry.mistake("definitions", "This is not as `patchbay export` wrote it.", item) from None
        definitions.append(definition)
    seed_tools(connector, definitions, by=by)


class ToolsSection(Section[Tool]):
    name = "tools"
    fields = {
        "name": TEXT,
        "on": FLAG,
        "kind": WORD,
        "risk": WORD,
        "needs_own_key": FLAG,
        "sensitive": FLAG,
        "outside": FLAG,
        "slashes": Named(WORD),
        "alias": TEXT,
        "own_description": TEXT,
        "fixed_arguments": Named(Data()),
    }

    def rows(self) -> Iterable[Tool]:
        return chosen_tools(self.parent)

    def apply(self, holder: Entry) -> None:
        """The server says which tools there are, and their names count case. One that the list leaves out is off."""
        if self.name not in holder:
            return
        tools = {tool.name: tool for tool in self.parent.tools.defer("definition", "served", "pending")}
        self._free_names(holder[self.name], tools)
        seen: dict[str, Entry] = {}
        for entry in holder[self.name]:
            name = entry["name"].strip()
            if seen.setdefault(name, entry) is not entry:
                raise entry.mistake("name", f"This is given already, on line {seen[name].line}.")
            if name not in tools:
                advice = suggest(name, tools) if tools else " Apply the file without its tools, then test it."
                raise entry.mistake("name", f"{self.parent.name} has no such tool.{advice}")
            with entry.blamed():
                self._change(tools[name], {"on": True, **entry})
        if others := {name: False for name, tool in tools.items() if tool.on and name not in seen}:
            switch_tools(self.parent, others, by=self.by)

    def _free_names(self, entries: list[Entry], tools: dict[str, Tool]) -> None:
        """A name may pass from one tool to another, in whichever order the file lists them."""
        wanted = {entry.get(field, "").strip().lower() for entry in entries for field in ("name", "alias")}
        for entry in entries:
            tool = tools.get(entry["name"].strip())
            if tool and tool.alias not in ("", entry.get("alias", tool.alias).strip()) and tool.alias.lower() in wanted:
                tools[tool.name] = change_tool(tool, by=self.by, alias="")

    def _change(self, tool: Tool, wanted: Fields) -> None:
        del wanted["name"]
        if sections.differing(wanted, self.describe(tool)):
            confirm = "LOWER" if self.job.understood else ""
            try:
                change_tool(tool, by=self.by, confirm=confirm, understood=self.job.understood, **wanted)
            except Invalid as problem:
                if problem.code != "confirmation_required":
                    raise
                raise Invalid.field("risk", "To lower the risk of a destructive tool, add --understood.") from None


class Toolsets(Section[Toolset]):
    name, unique = "toolsets", False
    fields = {
        "name": TEXT,
        "label": WORD,
        "tools": Many(TEXT),
        "resources": FLAG,
        "prompts": FLAG,
        "agents": Many(WORD),
        "teams": Many(TEXT),
        "roles": Many(TEXT),
        "for_nobody": FLAG,
    }

    def rows(self) -> Iterable[Toolset]:
        return Toolset.objects.filter(connector=self.parent)

    def describe(self, row: Toolset) -> Fields:
        teams = sorted(row.teams.values_list("name", flat=True))
        return {
            "name": row.name,
            "label": row.label,
            "tools": sorted(row.tools.values_list("name", flat=True)),
            "resources": row.resources,
            "prompts": row.prompts,
            "agents": sorted(row.agents.values_list("slug", flat=True)),
            "teams": teams,
            "roles": row.roles,
            **({"for_nobody": True} if row.limited and not (teams or row.roles) else {}),
        }

    def save(self, row: Toolset | None, changes: Fields, entry: Entry) -> Toolset:
        changes.pop("for_nobody", None)
        for name, among in (("agents", sections.agents), ("teams", sections.teams)):
            if name in changes:
                changes[name] = look_up(entry, name, among(), name.removesuffix("s"))
        if row is None:
            row = create_toolset(self.parent, by=self.by, understood=self.job.understood, **changes)
        elif changes:
            row = change_toolset(row, by=self.by, understood=self.job.understood, **changes)
        if entry.get("for_nobody") and not row.limited:
            message = "Its last team was deleted. Name a team or a role, or take this line out to open it to all."
            raise entry.mistake("for_nobody", message)
        return row

    def delete(self, row: Toolset) -> None:
        delete_toolset(row, by=self.by)
