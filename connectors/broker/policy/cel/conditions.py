"""A condition that has been checked and compiled."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from connectors.broker.policy.cel import cost, parser, values
from connectors.broker.policy.cel.cost import Size
from connectors.broker.policy.cel.environment import ARGUMENTS
from connectors.broker.policy.cel.evaluator import Variables, program_of
from connectors.broker.policy.cel.parser import ConditionError, Node
from connectors.broker.policy.cel.typecheck import TypeChecker
from connectors.registry.schemas.tree import levels

MAX_ORDINARY_STEPS = 20_000
"""On an ordinary call: for one condition, and for all of an organisation's together."""
_ORDINARY = Size(16, 8)
TOO_COSTLY = "This could take too long on an ordinary call. Use fewer loops, or in patterns [a-z0-9] for \\w."
TOO_LARGE = "the call is too large to check against it"
BROKEN_TEXT = "the arguments hold broken text"
_LOOKALIKE = "the call has another spelling of a name that it reads"


class UnanswerableError(Exception):
    """A condition failed on a call. Its text says why, and quotes no value."""


class Condition:
    """Raises `ConditionError` for one that cannot be used."""

    def __init__(self, source: str) -> None:
        tree = parser.read(source)
        self.survey = TypeChecker(tree)
        self._program = program_of(tree)
        self.steps = lru_cache(maxsize=32)(lambda facts, arguments: cost.steps(tree, facts, arguments))
        self.ordinary_steps: float = self.steps(_ORDINARY, _ORDINARY)
        if self.ordinary_steps > MAX_ORDINARY_STEPS:
            raise ConditionError(TOO_COSTLY)
        for pattern in (call.parts[1] for call in self.survey.matches):
            try:
                values.searcher(parser.text_of(pattern))
            except ValueError:
                reason = "This is not a valid regular expression. Look-arounds and back-references cannot be used."
                raise ConditionError(reason, pattern.at) from None

    def answer(self, variables: Variables) -> bool | str:
        """Whether it holds, or why that cannot be said. The reason is kept in the audit log, so it quotes no value."""
        try:
            result = self._program(variables)
        except values.FAULTS as error:
            return self._reason(error)
        return result if isinstance(result, bool) else "its result is neither true nor false"

    def _reason(self, error: Exception) -> str:
        if isinstance(error, KeyError) and error.args and error.args[0] in self.survey.fields:
            return f"it reads {error.args[0]!r}, which the call does not have"
        if isinstance(error, LookupError):
            return "it reads something that the call does not have"
        if isinstance(error, ArithmeticError):
            return "a number is out of range, or is divided by zero"
        return "a value is not of the type that it expects"


class ArgumentCondition(Condition):
    """One that reads a call's arguments and nothing else.

    It lets calls through, so a value of another type or a name in another spelling is a fault, never a difference.
    """

    def __init__(self, source: str) -> None:
        super().__init__(source)
        for name, at in self.survey.variables.items():
            raise ConditionError(f"Only arguments can be read here, not {name}.", at)
        self._program = program_of(_strict(parser.read(source)))
        self._spellings = frozenset(map(_folded, self.survey.fields))

    def holds(self, arguments: dict[str, Any]) -> bool:
        """Raises `UnanswerableError` rather than guess. It may take a tenth of a second."""
        names = self.survey.arguments
        shown = {name: value for name, value in arguments.items() if None in names or name in names}
        bulk = cost.bulk_of([shown])
        if bulk.weight * cost.STEPS_TO_HAND_OVER + self.steps(Size(), bulk) > cost.MAX_STEPS:
            raise UnanswerableError(TOO_LARGE)
        inner = (name for level in levels(shown) for part in level if isinstance(part, dict) for name in part)
        if any(_folded(name) in self._spellings for name in {*arguments, *inner} - self.survey.fields):
            raise UnanswerableError(_LOOKALIKE)
        answer = BROKEN_TEXT if cost.is_broken(shown) else self.answer({ARGUMENTS: shown})
        if isinstance(answer, str):
            raise UnanswerableError(answer)
        return answer


def _strict(node: Node) -> Node:
    compares = node.kind == "operator" and node.text in ("==", "!=", "in")
    strictly = compares and "null" not in map(parser.path_of, node.parts)
    return replace(node, text=f"strictly {node.text}" if strictly else node.text, parts=tuple(map(_strict, node.parts)))


def _folded(name: str) -> str:
    return name.casefold().replace("_", "").replace("-", "")


@lru_cache(maxsize=512)
def condition_of(source: str) -> Condition:
    """Kept, since an organisation's rules are loaded again after any change in it."""
    return Condition(source)
