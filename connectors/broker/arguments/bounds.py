"""What a standing approval asks of a call's arguments: a limit on each, a condition in CEL, or both."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from audit.text import printable
from connectors.broker.approvals.argument_display import pieces
from connectors.broker.policy.cel import cost, parser
from connectors.broker.policy.cel.conditions import ArgumentCondition, UnanswerableError
from connectors.broker.policy.cel.environment import ARGUMENTS, LOOPS
from connectors.broker.policy.cel.evaluator import program_of
from connectors.broker.policy.cel.parser import ConditionError, Node, text_of
from connectors.broker.policy.cel.typecheck import near_miss
from connectors.broker.policy.cel.values import Uint
from connectors.broker.policy.rulebook import NotQuickError
from connectors.registry.schemas.shapes import Shape
from people.errors import Invalid

IS, AT_MOST, ANYTHING = "is", "at_most", "anything"
Limits = dict[str, Any]
"""By argument: `{"is": value}`, `{"at_most": number}` or `"anything"`."""

_LARGEST_LIMITS = 64_000
_QUICK_STEPS = 5000
_LONGEST_SHOWN = 80
_HIDDEN = "[hidden]"

_condition = lru_cache(maxsize=512)(ArgumentCondition)


class ArgumentBounds(NamedTuple):
    limits: Limits | None = None
    """With any, a call may have no argument that they do not name."""
    when: str = ""

    def unmet(self, arguments: dict[str, Any], *, quickly: bool = False) -> str:
        """Why the arguments are outside the bounds, or nothing. It is stored unsealed, so it quotes no value."""
        if self.limits is not None and (outside := next(_outside(self.limits, arguments), "")):
            return outside
        if not self.when:
            return ""
        try:
            condition = _condition(self.when)
            if quickly and condition.steps(cost.Size(), cost.bulk_of([arguments]).rounded_up()) > _QUICK_STEPS:
                raise NotQuickError
            return "" if condition.holds(arguments) else "the arguments do not meet its condition"
        except (UnanswerableError, ConditionError) as error:
            return f"its condition could not be checked, as {error}"

    def check(self, shapes: Mapping[str, Shape]) -> None:
        """Refuses bounds that are wrong for these tools. A mistyped name would otherwise limit nothing."""
        if len(json.dumps(self.limits)) > _LARGEST_LIMITS:
            raise Invalid.field("arguments", "These values are too long to keep. Allow anything for the longest.")
        for name, limit in (self.limits or {}).items():
            _check_limit(name, limit, shapes)
        if not self.when:
            return
        try:
            _condition(self.when)
            _shapes_at(parser.read(self.when), {ARGUMENTS: list(shapes.values())})
        except ConditionError as error:
            line, column = error.position(self.when)
            problem = Invalid.field("when", f"Line {line}, column {column}: {error.reason}", code="invalid_condition")
            problem.extra.update(line=line, column=column)
            raise problem from None

    def without_values(self) -> "ArgumentBounds":
        if self.limits is None:
            return self
        return self._replace(
            limits={name: it if it == ANYTHING else dict.fromkeys(it, _HIDDEN) for name, it in self.limits.items()}
        )

    def __str__(self) -> str:
        if self.limits is None:
            return f"Only when {_shown(self.when, None)} holds." if self.when else "With any arguments."
        parts = [f"{_shown(name)} is {_in_words(limit)}" for name, limit in self.limits.items()]
        parts += [f"{_shown(self.when, None)} holds"] if self.when else []
        parts += ["there is no other argument" if self.limits else "there are no arguments"]
        return f"Only when {', '.join(parts[:-1])}{' and ' if parts[:-1] else ''}{parts[-1]}."


def is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def value_in_words(value: Any) -> str:
    return f"“{_shown(value)}”" if isinstance(value, str) else _shown(json.dumps(value, ensure_ascii=False))


def _in_words(limit: Any) -> str:
    if limit == ANYTHING:
        return ANYTHING
    return value_in_words(limit[IS]) if IS in limit else f"at most {limit[AT_MOST]}"


def _shown(text: str, longest: int | None = _LONGEST_SHOWN) -> str:
    return "".join(piece.shown for piece in pieces(text[:longest])) + ("…" if text[:longest] != text else "")


def _outside(limits: Limits, arguments: dict[str, Any]) -> Iterator[str]:
    for name, limit in limits.items():
        if limit == ANYTHING:
            continue
        if name not in arguments:
            yield f"the call leaves out {_named(name)}, which it limits"
        elif IS in limit and not _same(arguments[name], limit[IS]):
            yield f"{_named(name)} is not the value that it allows"
        elif AT_MOST in limit and not (is_number(arguments[name]) and arguments[name] <= limit[AT_MOST]):
            yield f"{_named(name)} is not within the most that it allows"
        elif AT_MOST in limit and arguments[name] < 0 <= limit[AT_MOST]:
            # To many tools -1 is "no limit", and a negative amount goes the other way.
            yield f"{_named(name)} is below zero"
    yield from (f"it does not allow the argument {_named(name)}" for name in arguments if name not in limits)


def _named(name: str) -> str:
    return printable(name, 60)


def _same(one: Any, other: Any) -> bool:
    """As JSON has it: Python takes true for 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(value, other[name]) for name, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def _check_limit(name: str, limit: Any, shapes: Mapping[str, Shape]) -> None:
    kinds = list(limit) if isinstance(limit, dict) else None
    if not (limit == ANYTHING or kinds == [IS] or (kinds == [AT_MOST] and is_number(limit[AT_MOST]))):
        wanted = '{"is": value}, {"at_most": number} or "anything"'
        raise Invalid.field("arguments", f"The limit on {_named(name)} must be {wanted}.")
    lacking = [tool for tool, shape in shapes.items() if shape.closed and not shape.declares(name)]
    if len(lacking) == len(shapes) or (lacking and limit != ANYTHING):
        hint = near_miss(name, shapes[lacking[0]].names)
        raise Invalid.field("arguments", f"{lacking[0]} has no argument called {_named(name)}.{hint}")


def _shapes_at(node: Node, names: Mapping[str, Sequence[Shape]]) -> Sequence[Shape]:
    """What the tools' schemas say of the node's value, when it is a part of the arguments. Checks each name read."""
    if node.kind == "name":
        return names.get(node.text, ())
    if node.kind == "method" and node.text in LOOPS:
        over, item, body = node.parts
        found = _shapes_at(over, names)
        _shapes_at(body, {**names, item.text: [shape.child(0) for shape in found]})
        return found if node.text == "filter" else ()
    inner = [_shapes_at(part, names) for part in node.parts]
    if node.kind == "field":
        return _member(inner[0], node.text, node.at)
    if node.kind == "index" and (key := node.parts[1]).kind == "text":
        return _member(inner[0], text_of(key), key.at)
    if node.kind == "index" and node.parts[1].kind == "number":
        return [shape.child(0) for shape in inner[0] if shape.positions <= 1]
    if (node.kind, node.text) == ("operator", "in") and (key := node.parts[0]).kind == "text":
        _member(inner[1], text_of(key), key.at)
    if node.kind == "operator" and node.text in ("==", "!="):
        _check_value(inner[0], node.parts[1])
        _check_value(inner[1], node.parts[0])
    if (node.kind, node.text) == ("operator", "in") and node.parts[1].kind == "list":
        for item in node.parts[1].parts:
            _check_value(inner[0], item)
    return ()


def _check_value(shapes: Sequence[Shape], node: Node) -> None:
    """`status != "Closed"` would hold for every call, if the tool spells it "closed"."""
    if not shapes or not (node.kind in ("text", "number") or parser.path_of(node) in ("true", "false")):
        return
    value = program_of(node)({})
    value = int(value) if isinstance(value, Uint) else value
    if not any(not it.schemas or any(it.outline.admits(schema, value) for schema in it.schemas) for it in shapes):
        listed = [it for shape in shapes for schema in shape.nodes for it in schema.get("enum", ())]
        hint = near_miss(str(value), (it for it in listed if isinstance(it, str)))
        raise ConditionError(f"This argument is never {value_in_words(value)}.{hint or ' Check its type.'}", node.at)


def _member(shapes: Sequence[Shape], name: str, at: int) -> Sequence[Shape]:
    """Where no schema lists any names, there is nothing to hold a name against."""
    known = sorted({known for shape in shapes for known in shape.names})
    having = [shape for shape in shapes if shape.declares(name)]
    if known and not having:
        hint = near_miss(name, known) or f" There are: {printable(', '.join(known), 300)}."
        raise ConditionError(f"There is no argument called {_named(name)} here.{hint}", at)
    return [shape.child(name) for shape in having or shapes]
