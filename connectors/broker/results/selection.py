"""Picks from a JSON value with JMESPath. A short expression can double its work at each step, so work is counted."""

from typing import Any

import jmespath
from jmespath import exceptions, functions
from jmespath.visitor import TreeInterpreter

from people.errors import Invalid
from people.packed import dump

_MOST_STEPS = 1_500_000
_MOST_BYTES = 48 * 2**20
"""Of all that it builds on the way, and of its answer."""
_BYTES_PER_ITEM = 8


def select(expression: str, value: Any) -> str:
    """The answer, as JSON."""
    interpreter = _Interpreter()
    try:
        picked = interpreter.visit(jmespath.compile(expression).parsed, value)
        interpreter.budget.spend_on(picked)
        return dump(picked).decode()
    except exceptions.JMESPathTypeError as error:
        # Its own words would quote the whole value.
        fault = f"{error.function_name}() takes {' or '.join(error.expected_types)} there."
    except exceptions.JMESPathError as error:
        fault = str(error)[:300]
    except RecursionError:
        fault = "It nests too deeply."
    except (TypeError, ValueError, ArithmeticError):
        fault = "It compares text with a number, takes steps of 0, or gives what JSON cannot hold."
    raise Invalid.field("select", f"That is not a selection that JMESPath can make. {fault}", code="invalid_selection")


class TooCostlyError(Exception):
    pass


class _Budget:
    def __init__(self) -> None:
        self._bytes = _MOST_BYTES

    def spend(self, size: int) -> None:
        self._bytes -= size
        if self._bytes < 0:
            raise TooCostlyError

    def spend_on(self, value: Any) -> None:
        """Before it is written out. A part that it holds many times is measured once."""
        self.spend(_written_size(value, {}))


def _written_size(value: Any, known: dict[int, int]) -> int:
    if not isinstance(value, dict | list):
        return len(value) + 3 if isinstance(value, str) else value.bit_length() // 3 + 2 if type(value) is int else 6
    if id(value) not in known:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        known[id(value)] = 2 + sum(_written_size(part, known) for part in parts)
    return known[id(value)]


class _Functions(functions.Functions):
    def __init__(self, budget: _Budget) -> None:
        self._budget = budget

    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        match function_name, resolved_args:
            case "to_string", [value]:
                self._budget.spend_on(value)
            case "join", [str(between), list(parts)]:
                self._budget.spend(sum(len(between) + len(part) for part in parts if isinstance(part, str)))
            case (("keys" | "values" | "merge" | "reverse" | "sort"), _):
                self._budget.spend(_BYTES_PER_ITEM * _items_in(resolved_args))
        return super().call_function(function_name, resolved_args)


def _items_in(values: list[Any]) -> int:
    return sum(len(it) if isinstance(it, list | dict | str) else 1 for it in values)


class _Interpreter(TreeInterpreter):
    def __init__(self) -> None:
        self.budget, self._steps = _Budget(), _MOST_STEPS
        super().__init__(jmespath.Options(custom_functions=_Functions(self.budget)))

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        self._take(1)
        return super().visit(node, *args)

    def _take(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise TooCostlyError

    def visit_flatten(self, node: Any, value: Any) -> Any:
        base = self.visit(node["children"][0], value)
        if isinstance(base, list):
            self._take(len(base))
            self.budget.spend(_BYTES_PER_ITEM * sum(len(it) if isinstance(it, list) else 1 for it in base))
        of_the_base: Any = {**node, "children": [{"type": "current", "children": []}]}
        return super().visit_flatten(of_the_base, base)

    def visit_slice(self, node: Any, value: Any) -> Any:
        part = super().visit_slice(node, value)
        self.budget.spend(_BYTES_PER_ITEM * len(part or ()))
        return part
