"""Drift: how a server's tools differ from those known, and what follows from each difference."""

import difflib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import TextChoices

from connectors.registry.kinds import Kind, ToolState, default_risk, higher_risk
from connectors.registry.schemas.tree import Json, shorten
from connectors.registry.tools.definitions import HINTS, Definition
from connectors.registry.tools.fixed import broken_by
from people.levels import Risk

LABELS = {
    "title": "title",
    "description": "description",
    "input_schema": "input schema",
    "output_schema": "output schema",
    "annotations": "hints",
    "route": "request",
}
MAX_LINES = 400
MAX_LINE_LENGTH = 5000


def differences(before: Definition, after: Definition) -> list[Json]:
    """`{"field", "label", "lines"}` for each field that changed. A line starts with `-`, `+`, a space or `…`."""
    return [
        part
        for name, label in LABELS.items()
        for part in difference(name, label, getattr(before, name), getattr(after, name))
    ]


def difference(name: str, label: str, before: Any, after: Any) -> list[Json]:
    old, new = _lines(before), _lines(after)
    return [{"field": name, "label": label, "lines": _compare(old, new)}] if old != new else []


def _lines(value: Any) -> list[str]:
    if value is None or value == "":
        return []
    text = value if isinstance(value, str) else json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False)
    return text.split("\n")


def _compare(old: list[str], new: list[str]) -> list[str]:
    # Matching lines is slow on long texts, so it starts near the first difference and reads a bounded stretch.
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(same - 3, 0)
    end = start + MAX_LINES
    diff = list(difflib.unified_diff(old[start:end], new[start:end], lineterm=""))[3:]
    lines = ["…" if line.startswith("@@") else shorten(line, MAX_LINE_LENGTH) for line in diff]
    return [*lines, "… and more, too long to show"] if old[end:] != new[end:] else lines


_DOES = {Kind.READ: "only reads", Kind.WRITE: "writes", Kind.DESTRUCTIVE: "is destructive"}


class Happened(TextChoices):
    NEW = "new"
    CHANGED = "changed"
    HELD = "held"
    DOES_MORE = "does_more"
    NOW_READS = "now_reads"
    MARK_LAPSED = "mark_lapsed"
    CHANGED_BACK = "changed_back"
    KIND_CHANGED = "kind_changed"
    FIXED_CHANGED = "fixed_changed"
    GONE = "gone"
    RETURNED = "returned"


@dataclass(frozen=True, slots=True)
class KnownTool:
    definition: Definition
    """The one in force. A pause keeps it, with the kind and the mark, so that a change can be taken back."""
    kind: Kind
    risk: Risk
    on: bool = False
    state: ToolState = ToolState.OK
    pending: Definition | None = None
    """What the server lists now, while the tool is paused."""
    marked_read: bool = False
    needs_own_key: bool = False
    fixed: Json = field(default_factory=dict)
    """The arguments that an admin has fixed, with their values."""

    @property
    def name(self) -> str:
        return self.definition.name


@dataclass(frozen=True, slots=True)
class Change:
    tool: str
    code: Happened
    waits: bool
    """Whether an admin has something to decide."""
    sentence: str
    diff: list[Json] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Comparison:
    tools: dict[str, KnownTool]
    """Every tool by name: the listed ones in the server's order, then the gone ones."""
    changes: list[Change]
    ignored: bool = False
    """An automatic listing came back empty while tools are in use, and was not believed."""


def compare(
    known: Iterable[KnownTool],
    listed: Iterable[Definition],
    *,
    first: bool,
    automatic: bool,
    hold_changes: bool,
    same_source: bool = False,
) -> Comparison:
    """With `same_source` the server has changed nothing, and only Patchbay's reading of it can differ."""
    before = {tool.name: tool for tool in known}
    definitions = {definition.name: definition for definition in listed}
    if automatic and not definitions and any(tool.on and tool.state != ToolState.GONE for tool in before.values()):
        return Comparison(before, [], ignored=True)
    steps = [
        _listed_again(before[name], definition, hold_changes, same_source)
        if name in before
        else _arrived(definition, first)
        for name, definition in definitions.items()
    ]
    steps += [_dropped(tool) for name, tool in before.items() if name not in definitions]
    return Comparison({tool.name: tool for tool, _ in steps}, [change for _, change in steps if change])


def confirm(tool: KnownTool) -> KnownTool:
    """Accept what the server now says of a paused tool. Any other tool is returned as it is."""
    if tool.state != ToolState.PAUSED or tool.pending is None:
        return tool
    accepted = _accept(tool, tool.pending)
    if Kind(accepted.kind).rank > Kind(tool.kind).rank:
        return replace(accepted, risk=higher_risk(tool.risk, default_risk(accepted.kind)))
    return accepted


def is_unknown_tool(
    tool_name: str, *, rpc_code: int | None = None, rpc_message: str = "", result: Json | None = None
) -> bool:
    """Whether an answer says that the server has no such tool, as opposed to merely holding those words."""
    if rpc_code is not None:
        # The code also stands for bad arguments, so the message has to be about the tool itself.
        name = rf"""(?:['"`]?{re.escape(tool_name)}['"`]? )?"""
        about_tool = rf"(?:MCP error -\d+: )?(?:unknown tool\b|no such tool\b|tool {name}(?:not found|does not exist))"
        return rpc_code in (-32602, -32601) and bool(re.match(about_tool, rpc_message.strip(), re.IGNORECASE))
    match result:
        case {"isError": True, "content": [{"type": "text", "text": str(text)}]}:
            missing = f"Tool {tool_name} not found"
            return text.strip() in (f"Unknown tool: {tool_name}", missing, f"MCP error -32602: {missing}")
    return False


_Step = tuple[KnownTool, Change | None]


def _arrived(definition: Definition, first: bool) -> _Step:
    tool = KnownTool(definition, definition.kind, default_risk(definition.kind))
    if first:
        return tool, None
    sentence = f"{tool.name} is new. It stays off until someone switches it on."
    return replace(tool, state=ToolState.NEW), Change(tool.name, Happened.NEW, True, sentence)


def _dropped(tool: KnownTool) -> _Step:
    if tool.state == ToolState.GONE:
        return tool, None
    change = Change(tool.name, Happened.GONE, tool.on, f"The server no longer lists {tool.name}.")
    return replace(tool, state=ToolState.GONE, pending=None), change


def _returned(tool: KnownTool, listed: Definition) -> _Step:
    risk = higher_risk(tool.risk, default_risk(listed.kind))
    back = KnownTool(listed, _kind_kept(tool, listed), risk, state=ToolState.NEW, needs_own_key=tool.needs_own_key)
    back = replace(back, fixed=tool.fixed)
    sentence = f"{tool.name} is listed again. It stays off until someone switches it on."
    return back, Change(tool.name, Happened.RETURNED, True, sentence, differences(tool.definition, listed))


def _fixed_changed(tool: KnownTool, listed: Definition, names: list[str]) -> _Step:
    """Even a tool that is off: whoever turned it on would take the argument for fixed."""
    sentence = (
        f"The server dropped or changed {', '.join(names)}, which an admin fixed in {tool.name}. "
        "It is paused until an admin confirms the change."
    )
    change = Change(tool.name, Happened.FIXED_CHANGED, tool.on, sentence, differences(tool.definition, listed))
    return replace(tool, state=ToolState.PAUSED, pending=listed), change


def _listed_again(tool: KnownTool, listed: Definition, hold_changes: bool, same_source: bool) -> _Step:
    is_gone = tool.state == ToolState.GONE
    if not is_gone and listed.digest == (tool.pending or tool.definition).digest:
        return tool, None
    if broken := broken_by(tool.fixed, tool.definition.input_schema, listed.input_schema):
        if is_gone:
            tool = replace(tool, on=False, marked_read=False, kind=_kind_kept(tool, tool.definition))
        return _fixed_changed(tool, listed, broken)
    if is_gone:
        return _returned(tool, listed)
    if tool.pending and listed.digest == tool.definition.digest:
        sentence = f"{tool.name} is as it was before, so it is no longer paused."
        change = Change(tool.name, Happened.CHANGED_BACK, False, sentence, differences(tool.pending, listed))
        return replace(tool, state=ToolState.OK, pending=None), change

    diff = differences(tool.definition, listed)
    alike = (listed.kind, listed.hintless, _target(listed)) == (
        tool.definition.kind,
        tool.definition.hintless,
        _target(tool.definition),
    )
    if same_source and alike and not tool.pending:
        sentence = f"Patchbay now reads {tool.name} differently. Its document is the same."
        return replace(tool, definition=listed), Change(tool.name, Happened.CHANGED, False, sentence, diff)
    accepted = _accept(tool, listed)
    code, sentence = _describe(tool, accepted, diff)
    held = (hold_changes and _reworded(tool, listed)) or _target(tool.definition) != _target(listed)
    if tool.on and held and code in (Happened.CHANGED, Happened.KIND_CHANGED):
        code = Happened.HELD
    if tool.on and code not in (Happened.CHANGED, Happened.KIND_CHANGED):
        change = Change(tool.name, code, True, f"{sentence} It is paused until an admin confirms the change.", diff)
        return replace(tool, state=ToolState.PAUSED, pending=listed), change
    if not tool.on and accepted.kind != tool.kind:
        accepted = replace(accepted, risk=default_risk(accepted.kind))
    return accepted, Change(tool.name, code, False, sentence, diff)


def _describe(tool: KnownTool, accepted: KnownTool, diff: list[Json]) -> tuple[Happened, str]:
    changed = f"The server changed {tool.name}: {', '.join(part['label'] for part in diff)}."
    if tool.marked_read and not accepted.marked_read:
        return Happened.MARK_LAPSED, f"{changed} Its mark as a read no longer holds."
    if accepted.kind == tool.kind:
        return Happened.CHANGED, changed
    sentence = f"The server now says that {tool.name} {_DOES[accepted.kind]}."
    if accepted.definition.hintless:
        sentence = f"The server no longer says what {tool.name} does, so it counts as a write."
    if tool.on and accepted.kind.rank > Kind(tool.kind).rank:
        return Happened.DOES_MORE, sentence
    if tool.on and accepted.kind == Kind.READ:
        return Happened.NOW_READS, f"{sentence} Its calls would stop waiting for approval."
    return Happened.KIND_CHANGED, sentence


def _accept(tool: KnownTool, listed: Definition) -> KnownTool:
    marked = tool.marked_read and _untitled(tool.definition).digest == _untitled(listed).digest
    state = ToolState.OK if tool.state == ToolState.PAUSED else tool.state
    kind = Kind.READ if marked else _kind_kept(tool, listed)
    return replace(tool, definition=listed, pending=None, kind=kind, marked_read=marked, state=state)


def _kind_kept(tool: KnownTool, listed: Definition) -> Kind:
    """A read that an admin made a write stays one."""
    made_a_write = tool.kind == Kind.WRITE and tool.definition.kind == Kind.READ
    return Kind.WRITE if made_a_write and listed.kind == Kind.READ else listed.kind


def _target(definition: Definition) -> list[str | None]:
    """With another method or path it is another operation under the same name, and nobody chose that one."""
    return [(definition.route or {}).get(part) for part in ("method", "path")]


def _untitled(definition: Definition) -> Definition:
    hints = {key: value for key, value in definition.annotations.items() if key in HINTS}
    return replace(definition, title="", annotations=hints)


def _reworded(tool: KnownTool, listed: Definition) -> bool:
    """Whether anything but the hints changed. Titles count, because a model reads them too."""
    old, new = (
        replace(each, annotations={"title": each.annotations.get("title")}) for each in (tool.definition, listed)
    )
    return old.digest != new.digest
