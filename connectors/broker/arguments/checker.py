"""Checks a call's arguments against the tool's uncut schema, and mends small slips."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from jsonschema_rs import ValidationError

from connectors.broker.arguments import messages
from connectors.broker.arguments.repairs import repaired
from connectors.registry.schemas.compiler import compile_schema
from connectors.registry.schemas.cost import MAX_VISITS, Effort
from connectors.registry.schemas.portable import aliases_for
from connectors.registry.schemas.shapes import Path, SchemaOutline
from connectors.registry.schemas.tree import Json

MAX_FIELDS = 5
_CANNOT_CLEAR = "A null cannot clear a field that takes none. Leave out what you do not mean to send."
_VISITS_FOR_FULL_HELP = 10_000
"""Past this much work nothing is mended, and the validator stops at its first fault."""


class CheckedArguments(NamedTuple):
    arguments: Json
    """What to send: the very object that came in, or a mended copy."""
    problem: str
    """Empty when the arguments fit. Like `fields` it may quote names that were sent, so it is for the caller alone."""
    fields: dict[str, str]
    overruled: tuple[str, ...] = ()
    """The fixed arguments for which the caller sent another value."""


class _TooCostlyError(Exception):
    pass


class ArgumentChecker:
    """Compile once and keep. Raises `SchemaError` for a schema that `read_listing` would not have kept."""

    def __init__(self, schema: Json, *, keep_nulls: bool = False) -> None:
        self._keep_nulls = keep_nulls
        compiled = compile_schema(schema)
        self._validator = compiled.validator
        outline = SchemaOutline(compiled.schema)
        self.shape = outline.top
        self._effort = Effort(outline)
        self.aliases = aliases_for(self.shape.names, self.shape.declares)
        """By an argument's own name, the one that models are shown."""
        self.own_names = {alias: name for name, alias in self.aliases.items()}

    @property
    def is_quick(self) -> bool:
        """Whether a check takes microseconds whatever the arguments, and so may run on the event loop."""
        return self._effort.always_small

    def check(self, arguments: Json) -> CheckedArguments:
        if self.own_names and (used := [name for name in arguments if name in self.own_names]):
            if twice := [alias for alias in used if self.own_names[alias] in arguments]:
                said = "Given twice, under this name and the server's own. Send only one."
                return _refusal(arguments, dict.fromkeys(twice[:MAX_FIELDS], said))
            arguments = {self.own_names.get(name, name): value for name, value in arguments.items()}
        try:
            visits = 0 if self._effort.always_small else self._effort.visits(arguments)
            if self._fits(arguments, visits):
                return CheckedArguments(arguments, "", {})
            return self._mend_or_refuse(arguments, visits or self._effort.visits(arguments))
        except (_TooCostlyError, RecursionError):
            return _refusal(arguments, {"arguments": "Too large or too deeply nested to check against this schema."})
        except ValueError:
            return _refusal(arguments, {"arguments": "Not valid JSON: there is broken text or too much nesting."})

    def _fits(self, arguments: Json, visits: float) -> bool:
        if visits > MAX_VISITS:
            raise _TooCostlyError
        return self._validator.is_valid(arguments) and not any(self.shape.undeclared(arguments))

    def _mend_or_refuse(self, arguments: Json, visits: float) -> CheckedArguments:
        if visits > _VISITS_FOR_FULL_HELP:
            return _refusal(arguments, self._fields(arguments, visits))
        attempts = []
        for eager in (False, True):
            mended = repaired(arguments, self.shape, eager=eager, keep_nulls=self._keep_nulls)
            visits = self._effort.visits(mended)
            if self._fits(mended, 0 if self._effort.always_small else visits):
                return CheckedArguments(mended, "", {})
            attempts.append((mended, visits))
        # Faults are read from the carefully mended copy, so the caller hears only of those that it has to fix.
        refusal = _refusal(arguments, self._fields(*attempts[0]))
        if self._keep_nulls and attempts[0][0] != repaired(arguments, self.shape, eager=False, keep_nulls=False):
            return refusal._replace(problem=f"{refusal.problem} {_CANNOT_CLEAR}")
        return refusal

    def _fields(self, arguments: Json, visits: float) -> dict[str, str]:
        fields: dict[str, str] = {}
        for path, message in islice(self._faults(arguments, visits), 4 * MAX_FIELDS):
            fields.setdefault(messages.field_name(path), message)
        return dict(islice(fields.items(), MAX_FIELDS)) or {"arguments": "They do not fit."}

    def _faults(self, arguments: Json, visits: float) -> Iterator[tuple[Path, str]]:
        for path, shape in islice(self.shape.undeclared(arguments), MAX_FIELDS - 2):
            yield messages.undeclared(path, shape)
        if visits <= _VISITS_FOR_FULL_HELP:
            for error in self._validator.iter_errors(arguments):
                yield from messages.explain(error, self.shape)
            return
        try:
            self._validator.validate(arguments)
        except ValidationError as first:
            yield from messages.explain(first, self.shape)


def _refusal(arguments: Json, fields: dict[str, str]) -> CheckedArguments:
    faults = " ".join(f"{name}: {message}" for name, message in fields.items())
    return CheckedArguments(arguments, f"The arguments do not fit the tool. {faults}", fields)
