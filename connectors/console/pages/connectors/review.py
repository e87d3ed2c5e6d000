"""What an admin approves by making a connector live or by turning a tool on, in words that can be compared."""

from collections.abc import Iterable
from typing import Any

from audit.writer import digest
from connectors.console.pages.connectors.agent_forms import with_audience
from connectors.registry.actions.keys import keys_of
from connectors.registry.connector_settings import SETTINGS, settings_of
from connectors.registry.models import Connector, Tool
from connectors.toolsets.models import Toolset
from connectors.toolsets.warnings import with_contents
from people.models import Agent


def draft_facts(connector: Connector) -> dict[str, str]:
    facts = {
        SETTINGS[name].label or name.replace("_", " ").capitalize(): _setting(connector, name, value)
        for name, value in settings_of(connector).items()
    }
    for key_id in keys_of(connector).filter(person=None).values_list("pk", flat=True):
        facts["The company's key"] = _version(connector, key_id)
    for tool in _tools(connector):
        traits = [
            f"{tool.risk} risk",
            *(name for name in ("sensitive", "outside", "needs_own_key") if getattr(tool, name)),
        ]
        about = f"on ({_definition(tool)}, {', '.join(traits).replace('_', ' ')})"
        facts[tool_label(tool.name)] = about if tool.on else "off"
    for toolset in with_contents(connector.toolsets.order_by("pk")):
        facts |= {f"Toolset {toolset}, {aspect}": words for aspect, words in _toolset(toolset).items()}
    for agent in with_audience(Agent.objects.filter(toolsets__connector=connector).distinct()):
        whom = (getattr(it.person, "email", it.team) or "everybody" for it in agent.delegations.all())
        facts[f"Agent {agent.slug}, acts for"] = "anyone who asks" if agent.open_to_anyone else _listed(whom, "nobody")
    return facts


def tool_facts(connector: Connector, **which: Any) -> dict[str, str]:
    return {tool_label(tool.name): _definition(tool) for tool in _tools(connector, **which)}


def tool_label(name: str) -> str:
    return f"Tool {name}"


def _tools(connector: Connector, **which: Any) -> Iterable[Tool]:
    return connector.tools.filter(**which).defer("definition", "served", "pending").order_by("name")


def _definition(tool: Tool) -> str:
    return f"{tool.kind}, version {tool.digest[-8:]}"


def _toolset(toolset: Toolset) -> dict[str, str]:
    return {
        "label": toolset.get_label_display(),
        "tools": _listed(toolset.tools.all()),
        "also gives": _listed(toolset.materials(), "nothing"),
        "agents": _listed(agent.slug for agent in toolset.agents.all()),
        "teams": _listed(toolset.teams.all()) if toolset.limited else "any",
        "roles": _listed(toolset.roles) if toolset.limited else "any",
    }


def _setting(connector: Connector, name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict) and value:  # Headers may hold a second key.
        return f"{_listed(value)} ({_version(connector, value)})"
    if isinstance(value, list):
        return _listed(value)
    return str(SETTINGS[name].choices.get(str(value), value or ""))


def _version(connector: Connector, value: Any) -> str:
    return f"version {digest(connector.organisation_id, value)[:8]}"


def _listed(things: Iterable[object], otherwise: str = "none") -> str:
    return ", ".join(sorted({str(thing) for thing in things})) or otherwise
