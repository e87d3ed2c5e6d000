"""Turns a checked tree into a function of its variables."""

from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter
from typing import Any

from connectors.broker.policy.cel import values
from connectors.broker.policy.cel.environment import LOOPS, VARIABLES
from connectors.broker.policy.cel.parser import ConditionError, Node, path_of, text_of
from connectors.broker.policy.cel.values import FAULTS, only

Variables = Mapping[str, Any]
"""By their whole names, such as `person.email`. Reading one that is left out is a fault."""
Program = Callable[[Variables], Any]
_CONSTANTS = {"true": True, "false": False, "null": None, **values.TYPES}


def program_of(node: Node) -> Program:
    if node.kind == "number":
        return _constant(_number(node))
    if node.kind == "operator" and node.text == "-" and len(node.parts) == 1 and node.parts[0].kind == "number":
        return _constant(_number(node.parts[0], "-"))
    if node.kind == "text":
        return _constant(text_of(node))
    if node.kind == "name" and node.text in _CONSTANTS:
        return _constant(_CONSTANTS[node.text])
    if node.kind == "name" or path_of(node) in VARIABLES:
        return itemgetter(path_of(node))
    if node.kind == "field" or (node.kind, node.text) == ("function", "has"):
        return _field(node)
    if node.kind == "method" and node.text in LOOPS:
        return _loop(node)
    return _operation(node, [program_of(part) for part in node.parts])


def _constant(value: Any) -> Program:
    return lambda _: value


def _number(node: Node, sign: str = "") -> int | float:
    digits = node.text.rstrip("uU")
    try:
        if "x" not in digits and not digits.isdigit():
            return float(sign + node.text)
        number = int(sign + digits, 16 if "x" in digits else 10)
        return values.whole(number) if digits == node.text else values.unsigned(number)
    except FAULTS:
        raise ConditionError("This number is out of range.", node.at) from None


def _field(node: Node) -> Program:
    field = node if node.kind == "field" else node.parts[0]
    if field.kind != "field":
        raise ConditionError('Write has(arguments.name), or "name" in arguments.', node.at)
    holder, name = program_of(field.parts[0]), field.text
    if field is node:
        return lambda variables: only(dict, holder(variables))[name]
    return lambda variables: name in only(dict, holder(variables))


def _operation(node: Node, parts: list[Program]) -> Program:
    if node.kind == "list":
        return lambda variables: [part(variables) for part in parts]
    if node.kind == "map":
        keys, held = parts[::2], parts[1::2]
        return lambda variables: values.map_of([it(variables) for it in keys], [it(variables) for it in held])
    if node.text in ("&&", "||"):
        decisive = node.text == "||"
        return lambda variables: _settle(decisive, parts, lambda part: part(variables))
    first, last = parts[0], parts[-1]
    if node.text == "?":
        return lambda variables: (parts[1] if only(bool, first(variables)) else last)(variables)
    if len(parts) == 1:
        unary = values.UNARY[node.text]
        return lambda variables: unary(first(variables))
    binary = values.BINARY[node.text]
    return lambda variables: binary(first(variables), last(variables))


def _settle(decisive: bool, items: Iterable[Any], test: Callable[[Any], Any]) -> bool:
    """One decisive answer, such as a true in a row of ||, overrules a fault on either side of it."""
    fault: Exception | None = None
    for item in items:
        try:
            if bool(only(bool, test(item))) is decisive:
                return decisive
        except FAULTS as error:
            fault = fault or error
    if fault:
        try:
            raise fault
        finally:
            fault = None  # Its traceback holds this frame, and so the call's arguments.
    return not decisive


def _loop(node: Node) -> Program:
    over, name, body, kind = program_of(node.parts[0]), node.parts[1].text, program_of(node.parts[2]), node.text

    def run(variables: Variables) -> Any:
        items, inner = values.items_of(over(variables)), dict(variables)

        def turn(item: Any) -> Any:
            inner[name] = item
            return body(inner)

        if kind in ("exists", "all"):
            return _settle(kind == "exists", items, turn)
        if kind == "map":
            return [turn(item) for item in items]
        kept = [item for item in items if only(bool, turn(item))]
        return kept if kind == "filter" else len(kept) == 1

    return run
