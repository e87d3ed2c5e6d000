"""A condition that has been checked and compiled."""

from functools import lru_cache
from typing import TYPE_CHECKING

from connectors.broker.policy.cel import cost, parser, runtime
from connectors.broker.policy.cel.cost import Size
from connectors.broker.policy.cel.parser import ConditionError
from connectors.broker.policy.cel.typecheck import TypeChecker

if TYPE_CHECKING:
    from cel import Context

MAX_ORDINARY_STEPS = 20_000
"""On an ordinary call: for one condition, and for all of an organisation's together."""
_ORDINARY = Size(16, 8)
TOO_COSTLY = "This could take too long on an ordinary call. Use fewer loops, or in patterns [a-z0-9] for \\w."


class Condition:
    """Raises `ConditionError` for one that cannot be used."""

    def __init__(self, source: str) -> None:
        tree = parser.read(source)
        self._program = runtime.compiled(source)
        self.survey = TypeChecker(tree)
        if self.survey.matches:
            self._program = runtime.compiled(runtime.with_kept_patterns(source, self.survey.matches))
        self.steps = lru_cache(maxsize=32)(lambda facts, arguments: cost.steps(tree, facts, arguments))
        self.ordinary_steps: float = self.steps(_ORDINARY, _ORDINARY)
        if self.ordinary_steps > MAX_ORDINARY_STEPS:
            raise ConditionError(TOO_COSTLY)
        for pattern in (call.parts[1] for call in self.survey.matches):
            if not runtime.is_a_pattern(pattern):
                reason = "This is not a valid regular expression. Look-arounds and back-references cannot be used."
                raise ConditionError(reason, pattern.at)

    def answer(self, context: "Context") -> bool | str:
        """Whether it holds, or why that cannot be said. The reason is kept in the record, so it quotes no value."""
        try:
            result = self._program.execute(context)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in the interpreter is no `Exception`.
            return self._reason(error)
        return result if isinstance(result, bool) else "its result is neither true nor false"

    def _reason(self, error: BaseException) -> str:
        if isinstance(error, KeyError) and error.args and error.args[0] in self.survey.fields:
            return f"it reads {error.args[0]!r}, which the call does not have"
        if isinstance(error, LookupError):
            return "it reads something that the call does not have"
        if isinstance(error, ArithmeticError):
            return "a number is out of range, or is divided by zero"
        return "a value is not of the type that it expects"


@lru_cache(maxsize=512)
def condition_of(source: str) -> Condition:
    """Kept, since an organisation's rules are loaded again after any change in it."""
    return Condition(source)
