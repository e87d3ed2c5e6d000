"""Writing, changing and deleting rules."""

from typing import Any, TypedDict, Unpack

from django.db.models import QuerySet

from audit.types import EventType
from connectors.broker.models import Effect, Rule
from connectors.broker.policy import names
from connectors.broker.policy.cel.conditions import MAX_ORDINARY_STEPS, Condition, condition_of
from connectors.broker.policy.cel.parser import ConditionError, tidy
from people import validators
from people.actions.common import fresh
from people.changes import changing, record_change
from people.errors import Conflict, Invalid
from people.models import Team
from people.principal import Principal

MAX_RULES = 100


class RuleChanges(TypedDict, total=False):
    name: str
    when: str
    effect: str
    enabled: bool


def rules_for(by: Principal) -> QuerySet[Rule]:
    by.require_admin("see the rules")
    return Rule.objects.all()


def rule_for(rule_id: str, by: Principal) -> Rule:
    rule = Rule.objects.fetch(pk=rule_id)
    by.require_admin("see the rules")
    return rule


def checked(when: str) -> Condition:
    """`when` is already tidy."""
    try:
        return condition_of(when)
    except ConditionError as error:
        line, column = error.position(when)
        problem = Invalid.field("when", f"Line {line}, column {column}: {error.reason}", code="invalid_rule")
        problem.extra.update(line=line, column=column)
        raise problem from None


def create_rule(*, by: Principal, **fields: Unpack[RuleChanges]) -> Rule:
    by.require_admin("add a rule")
    _check_ahead(fields)
    with changing(by):
        if Rule.objects.count() >= MAX_RULES:
            raise Conflict(f"There can be at most {MAX_RULES} rules. Delete or join some.", code="too_many_rules")
        return _save(Rule(), {}, fields, by)


def change_rule(rule: Rule, /, *, by: Principal, **changes: Unpack[RuleChanges]) -> Rule:
    by.require_admin("change a rule")
    _check_ahead(changes)
    with changing(by):
        rule = fresh(rule)
        return _save(rule, _describe(rule), changes, by)


def delete_rule(rule: Rule, /, *, by: Principal) -> None:
    by.require_admin("delete a rule")
    with changing(by):
        rule = fresh(rule)
        record_change(EventType.RULE_CHANGED, by, _describe(rule), {}, name=rule.name)
        rule.delete()


def follow_rename(variable: str, old: str, new: str | None, by: Principal, *, shared: bool = False) -> None:
    """A step of another action. Rules go on binding the same people, or the rename or deletion is refused.

    `shared` says that something else has the old name or the new one, so that no rewriting could tell them apart.
    """
    for rule in Rule.objects.all():
        try:
            condition_of(rule.when)
        except ConditionError:
            continue  # It denies every call, whatever anyone is called.
        if rule.enabled and new and variable != names.EMAIL and names.patterns_differ(rule.when, variable, old, new):
            raise _in_the_way(rule, f"has a pattern that tells “{old}” from “{new}”")
        if new is None or shared:
            if rule.enabled and names.names(rule.when, variable, old):
                raise _in_the_way(rule, f"names “{old}”{', and a namesake keeps it from following' if new else ''}")
            continue
        when = names.respelled(rule.when, variable, {old.casefold(): new})
        if when != rule.when:
            try:
                _save(rule, _describe(rule), {"when": when}, by)
            except Invalid:
                raise _in_the_way(rule, f"would be too long with “{new}” in it") from None


def team_left_behind(rule: Rule, when: str) -> Team | None:
    """The team with people that this condition swaps for one with nobody, as one from before a rename would."""
    try:
        condition_of(rule.when), condition_of(when := tidy(when))
    except ConditionError:
        return None
    had, has = (names.named_in(it, names.TEAMS) for it in (rule.when, when))
    peopled = {team.name.casefold(): team for team in Team.objects.filter(memberships__isnull=False).distinct()}
    left = sorted((had - has) & peopled.keys())
    return peopled[left[0]] if left and has - had - peopled.keys() else None


def _in_the_way(rule: Rule, why: str) -> Conflict:
    return Conflict(f"The rule “{rule.name}” {why}. Change that rule first.", code="named_by_rule")


def _check_ahead(changes: RuleChanges) -> None:
    """Before the organisation's lock is taken, since calls wait for that."""
    if "when" in changes:
        changes["when"] = tidy(changes["when"])
        checked(changes["when"])


def _save(rule: Rule, before: dict[str, Any], changes: RuleChanges, by: Principal) -> Rule:
    others = list(Rule.objects.exclude(pk=rule.pk))
    rule.name = validators.line("name", changes.get("name", rule.name))
    if rule.name.casefold() in (other.name.casefold() for other in others):
        raise Invalid.field("name", f"There is already a rule called “{rule.name}”.", code="name_taken")
    rule.effect = validators.choice("effect", changes.get("effect", rule.effect), Effect.values)
    rule.when, rule.enabled = changes.get("when", rule.when), changes.get("enabled", rule.enabled)
    if "when" in changes:
        # A team's name in other letter case would bind nobody.
        teams = {name.casefold(): name for name in Team.objects.values_list("name", flat=True)}
        rule.when = names.respelled(rule.when, names.TEAMS, teams)
    if rule.enabled:
        rule.steps = round(checked(rule.when).ordinary_steps)
        if rule.steps + sum(other.steps for other in others if other.enabled) > MAX_ORDINARY_STEPS:
            message = "With this one, the rules could take too long on an ordinary call. Use fewer loops and patterns."
            raise Invalid.field("when", message, code="invalid_rule")
    rule.save()
    record_change(EventType.RULE_CHANGED, by, before, _describe(rule), name=rule.name)
    return rule


def _describe(rule: Rule) -> dict[str, Any]:
    return {"name": rule.name, "when": rule.when, "effect": rule.effect, "enabled": rule.enabled}
