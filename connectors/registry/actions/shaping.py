"""Gives a tool an admin's name and description, and fixes its arguments. These are steps of `change_tool`."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from audit.text import printable
from connectors.registry.models import Connector, Tool, ToolChange
from connectors.registry.schemas.invisible import visible
from connectors.registry.schemas.tree import depth, levels, size
from connectors.registry.tools import drift, rows
from connectors.registry.tools.definitions import TOOL_NAME
from connectors.registry.tools.fixed import PERSON_EMAIL, folded, shape_of, why_unfit
from connectors.registry.tools.truncation import RAISED_CAPS
from people.errors import Conflict, Invalid
from people.principal import Principal

LONGEST_DESCRIPTION = RAISED_CAPS.description
MOST_FIXED = 50
_LARGEST_VALUE = 4000
_DEEPEST_VALUE = 5
_LABELS = {"alias": "name", "own_description": "description", "fixed_arguments": "fixed arguments"}


class UnfitValue(Invalid):
    def __init__(self, argument: str, message: str) -> None:
        super().__init__(message, fields={"fixed_arguments": [message]})
        self.argument = argument


def shape(
    connector: Connector,
    tool: Tool,
    alias: str | None,
    own_description: str | None,
    fixed_arguments: Mapping[str, Any] | None,
    by: Principal,
) -> bool:
    """None leaves a part as it is. Returns whether the tool has changed, and so is to be saved."""
    before = {part: getattr(tool, part) for part in _LABELS}
    if alias is not None:
        tool.alias = "" if alias.strip() == tool.name else alias.strip()
    if own_description is not None:
        tool.own_description = visible("\n".join(own_description.replace("\0", "").splitlines())).strip()
    if fixed_arguments is not None:
        tool.fixed_arguments = {name: _tidy(value) for name, value in sorted(fixed_arguments.items())}
    diff = [
        part
        for name, label in _LABELS.items()
        for part in drift.difference(name, label, before[name] or None, getattr(tool, name) or None)
    ]
    if not diff:
        return False
    by.require_admin("rename or describe a tool, or fix its arguments")
    if tool.alias not in ("", before["alias"]):
        _check_alias(connector, tool)
    if len(tool.own_description) > LONGEST_DESCRIPTION:
        raise Invalid.field("own_description", f"A description has at most {LONGEST_DESCRIPTION:,} characters.")
    if any(part["field"] == "fixed_arguments" for part in diff):
        _check_values(tool, before["fixed_arguments"])
    tool.served = rows.served_text(tool.in_force, connector, tool)
    sentence = f"An admin changed {tool.name}: {', '.join(part['label'] for part in diff)}."
    ToolChange.objects.create(
        connector=connector, tool=tool.name, code="shaped", sentence=sentence, diff=diff, actor=by.actor.name
    )
    return True


def refuse_namesakes(connector: Connector, names: Collection[str]) -> None:
    """Before tools are turned on. A server may since have listed one under the name that an admin gave another."""
    if names and (holder := connector.tools.filter(alias__in=names).first()):
        advice = f"Agents know {holder.name} as {holder.alias}. Give it another name before you turn {holder.alias} on."
        raise Invalid.field("on", advice, code="name_taken")


def require_fit(tool: Tool) -> None:
    """Before a change is confirmed: it must not set an argument free in passing."""
    schema = (tool.proposed or tool.in_force).input_schema
    for name, value in tool.fixed_arguments.items():
        if why := why_unfit(schema, name, value):
            raise Conflict(
                f"After this change to {tool.name}, the fixed argument {name} {why}. "
                "Set it free or change it on the tool's page, then confirm.",
                code="fixed_argument_unfit",
            )


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _tidy(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_tidy(part) for part in value]
    return PERSON_EMAIL if isinstance(value, str) and value.strip().lower() == PERSON_EMAIL else value


def _check_alias(connector: Connector, tool: Tool) -> None:
    if not TOOL_NAME.fullmatch(tool.alias):
        raise Invalid.field("alias", "A name is 1 to 128 letters, digits, underscores, dots or hyphens.")
    for name, alias in connector.tools.exclude(pk=tool.pk).values_list("name", "alias"):
        if tool.alias.lower() in (name.lower(), alias.lower()):
            raise Invalid.field("alias", f"That is already a name of the tool {name}.", code="name_taken")


def _check_values(tool: Tool, before: Mapping[str, Any]) -> None:
    """A paused tool's are checked against what its server lists now, so that they are in place before it resumes."""
    if len(tool.fixed_arguments) > MOST_FIXED:
        raise Invalid.field("fixed_arguments", f"At most {MOST_FIXED} arguments of a tool can be fixed.")
    schema = (tool.proposed or tool.in_force).input_schema
    for name, value in tool.fixed_arguments.items():
        if name in before and json.dumps(before[name], sort_keys=True) == json.dumps(value, sort_keys=True):
            continue
        if why := _why_unkept(value) or why_unfit(schema, name, value):
            near = [it for it in shape_of(schema).names if it != name and folded(it) == folded(name)]
            advice = f" Did you mean {near[0]}?" if near else ""
            raise UnfitValue(name, f"For {tool.name}, {printable(name, 80)} {why}.{advice}")


def _why_unkept(value: Any) -> str:
    if depth(value) > _DEEPEST_VALUE or size(value) > _LARGEST_VALUE:
        return f"can be fixed to at most {_LARGEST_VALUE:,} bytes, in {_DEEPEST_VALUE} levels"
    parts = [part for level in levels(value) for part in level]
    if any(isinstance(part, int | float) and abs(part) >= 2**63 for part in parts):
        return "holds a number that is too large"
    texts = [part for part in parts if isinstance(part, str)]
    if any("\0" in text for text in texts):
        return "holds a character that cannot be stored"
    if any("$person." in text.lower() and text != PERSON_EMAIL for text in texts):
        return f"can name the person only as a whole text, {PERSON_EMAIL}"
    return ""
