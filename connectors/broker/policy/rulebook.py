"""Applies an organisation's rules to a call: first without its arguments, which settles most rules, then with them."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from connectors.broker.gate.reading import NOTHING, Reading
from connectors.broker.policy.cel.conditions import BROKEN_TEXT, TOO_LARGE, Condition
from connectors.broker.policy.cel.cost import MAX_STEPS, STEPS_TO_HAND_OVER, Size, bulk_of, is_broken
from connectors.broker.policy.cel.environment import ARGUMENTS, VARIABLES, Subject
from connectors.broker.policy.verdicts import Cited, Ruling

if TYPE_CHECKING:
    from connectors.broker.gate.facts import RunFacts, ToolFacts

_QUICK_STEPS = 5000
Values = tuple[Any, ...]


class NotQuickError(Exception):
    pass


class CompiledRule(NamedTuple):
    rule: Cited
    condition: Condition | None
    """None for a saved condition that no longer passes the checks. It denies everything until it is mended."""


class _Outlook(NamedTuple):
    """How things stand before the arguments are looked at."""

    ruling: Ruling
    open: tuple[tuple[Cited, Condition], ...] = ()
    facts: Size = Size()


class Rulebook:
    def __init__(self, entries: Iterable[CompiledRule], team_names: Mapping[str, str]) -> None:
        self._entries = sorted(entries, key=lambda entry: (not entry.rule.denies, entry.rule.id))
        self._team_names = team_names
        self._conditions = [entry.condition for entry in self._entries if entry.condition]
        self.reads = sorted({name for condition in self._conditions for name in condition.survey.variables})
        self._readers = [VARIABLES[name].read for name in self.reads]
        self.reads_conversation = any(name.startswith("conversation.") for name in self.reads)

    def reads_any(self, arguments: Collection[str]) -> bool:
        return any(
            None in it.survey.arguments or it.survey.arguments.intersection(arguments) for it in self._conditions
        )

    def foresee(self, run: "RunFacts", tool: "ToolFacts", read: Reading | None = None) -> Ruling:
        """What holds whatever the arguments and, without `read`, whatever the conversation has read."""
        return _outlook(self, self._values(run, tool, read)).ruling

    def rule_on(
        self,
        run: "RunFacts",
        tool: "ToolFacts",
        arguments: dict[str, Any],
        read: Reading = NOTHING,
        *,
        quickly: bool = False,
    ) -> Ruling:
        """`quickly` is for the event loop: it raises `NotQuickError` rather than risk more than a few milliseconds."""
        values = self._values(run, tool, read)
        if quickly and _steps_to_look_ahead(self, values) > _QUICK_STEPS:
            raise NotQuickError
        outlook = _outlook(self, values)
        ruling = self._settle(outlook, values, arguments, quickly) if outlook.open else outlook.ruling
        for other in tool.overlaps:
            ruling = _also_bound(ruling, self.foresee(run, other, read), other.name, outlook.ruling.undecided)
        return ruling

    def _values(self, run: "RunFacts", tool: "ToolFacts", read: Reading | None) -> Values:
        subject = Subject(run, tool, self._team_names, read)
        return tuple([reader(subject) for reader in self._readers])

    def _variables(self, values: Values) -> dict[str, Any]:
        named = zip(self.reads, values, strict=True)
        return {path: list(it) if type(it) is tuple else it for path, it in named if it is not None}

    def _look_ahead(self, values: Values) -> _Outlook:
        # Here `arguments` is an error. CEL lets && and || overrule one only where no value could change the answer.
        variables, facts = self._variables(values), bulk_of(values).rounded_up()
        held, left_open, spent = [], [], 0.0
        for rule, condition in self._entries:
            if condition is None:
                return _Outlook(Ruling(rule, "its condition is no longer valid"))
            spent += condition.steps(facts, Size())
            if spent > MAX_STEPS:
                return _Outlook(Ruling(rule, TOO_LARGE))
            answer = condition.answer(variables)
            if isinstance(answer, str) and (
                condition.survey.arguments or condition.survey.variables.keys() - variables
            ):
                left_open.append((rule, condition))
            elif denial := _denial(rule, answer):
                return _Outlook(denial)
            elif answer:
                held.append(rule)
        ruling = Ruling(held_by=tuple(held), undecided=tuple(rule for rule, _ in left_open))
        return _Outlook(ruling, tuple(left_open), facts)

    def _settle(self, outlook: _Outlook, values: Values, arguments: dict[str, Any], quickly: bool) -> Ruling:
        """Only arguments that a rule names are weighed and handed over, so a large one beside them costs nothing."""
        named = {name for _, condition in outlook.open for name in condition.survey.arguments}
        shown = arguments if None in named else {name: arguments[name] for name in named if name and name in arguments}
        whole = bulk_of([shown])
        spent = whole.weight * STEPS_TO_HAND_OVER
        bulk = whole.rounded_up()
        costs = [condition.steps(outlook.facts, bulk) for _, condition in outlook.open]
        if quickly and spent + sum(costs) > _QUICK_STEPS:
            raise NotQuickError
        if spent <= MAX_STEPS < spent + sum(costs):
            costs = [it.steps(outlook.facts, _bulk_read_by(it, shown, whole)) for _, it in outlook.open]
        if spent + sum(costs) > MAX_STEPS:
            return Ruling(outlook.open[costs.index(max(costs))][0], TOO_LARGE)
        if is_broken(shown):
            return Ruling(outlook.open[0][0], BROKEN_TEXT)
        variables = self._variables(values) | {ARGUMENTS: shown}
        held = list(outlook.ruling.held_by)
        for rule, condition in outlook.open:
            answer = condition.answer(variables)
            if denial := _denial(rule, answer):
                return denial
            if answer:
                held.append(rule)
        return Ruling(held_by=tuple(held))


def _also_bound(ruling: Ruling, others: Ruling, name: str, settled: tuple[Cited, ...]) -> Ruling:
    """An open-ended tool obeys the rules for a tool whose job it does. One that needs its arguments applies."""
    if ruling.denied_by or others.denied_by:
        return ruling if ruling.denied_by else others
    unsettled = [rule for rule in others.undecided if rule not in settled]
    if denying := next((rule for rule in unsettled if rule.denies), None):
        return Ruling(denying, f"it reads the arguments of {name}, so use that tool")
    return Ruling(held_by=tuple(dict.fromkeys([*ruling.held_by, *others.held_by, *unsettled])))


def _bulk_read_by(condition: Condition, shown: dict[str, Any], whole: Size) -> Size:
    """A closer bound than the bulk of all that any rule reads."""
    names = condition.survey.arguments
    return whole if None in names else bulk_of(shown[name] for name in names if name and name in shown)


def _denial(rule: Cited, answer: bool | str) -> Ruling | None:
    if isinstance(answer, str):
        return Ruling(rule, answer)
    return Ruling(rule) if answer and rule.denies else None


@lru_cache(maxsize=16_384)
def _outlook(book: Rulebook, values: Values) -> _Outlook:
    return book._look_ahead(values)


@lru_cache(maxsize=4096)
def _steps_to_look_ahead(book: Rulebook, values: Values) -> float:
    facts = bulk_of(values).rounded_up()
    return sum(condition.steps(facts, Size()) for condition in book._conditions)
