"""Reads the active organisation's rules."""

import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from connectors.broker.models import Effect, Rule
from connectors.broker.policy.cel.conditions import condition_of
from connectors.broker.policy.cel.parser import ConditionError
from connectors.broker.policy.rulebook import CompiledRule, Rulebook
from connectors.broker.policy.verdicts import NO_RULING, Cited, Ruling
from people.models import Team

if TYPE_CHECKING:
    from connectors.broker.gate.facts import RunFacts, ToolFacts

_SURVEY_SECONDS = 1.0


def load_rulebook() -> Rulebook | None:
    rules = list(Rule.objects.filter(enabled=True))
    return rulebook_of(rules) if rules else None


def rulebook_of(rules: Iterable[Rule]) -> Rulebook:
    return Rulebook(map(_entry, rules), team_names())


def team_names() -> dict[str, str]:
    return dict(Team.objects.values_list("pk", "name"))


def _entry(rule: Rule) -> CompiledRule:
    cited = Cited(rule.pk, rule.name, rule.effect == Effect.DENY)
    try:
        return CompiledRule(cited, condition_of(rule.when))
    except ConditionError:
        return CompiledRule(cited, None)


def foresight() -> Callable[["RunFacts", "ToolFacts"], Ruling]:
    """For a list of many tools or people. Once its time is spent it rules nothing out; calls are always ruled on."""
    until = time.thread_time() + _SURVEY_SECONDS

    def foresee(run: "RunFacts", tool: "ToolFacts") -> Ruling:
        return run.rules.foresee(run, tool) if run.rules and time.thread_time() < until else NO_RULING

    return foresee
