"""The form that gives a standing approval, on a card or from an agent's page."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from connectors.broker.approvals.standing import MOST_CALLS_PER_DAY, Terms
from connectors.broker.arguments.bounds import ANYTHING, AT_MOST, IS, ArgumentBounds, Limits, is_number, value_in_words
from connectors.broker.gate.facts import AgentFacts, ToolFacts
from connectors.broker.gate.reading import NOTHING, Reading
from connectors.console.pages.activity.arguments import drawn_text
from connectors.console.pages.fields import CheckboxList
from connectors.registry.models import Connector

MOST_ARGUMENTS = 100

_LEFT_OUT = "left_out"
_WEEK = 7 * 24
_LIVES = {1: "An hour", 8: "8 hours", 24: "A day", _WEEK: "A week", 30 * 24: "30 days"}


class StandingForm(forms.Form):
    """With `shown`, a call's arguments, each tick starts at that value. Without, they are the tools' own."""

    creates = True

    calls_per_day = forms.IntegerField(label="Calls a day", initial=50, min_value=1, max_value=MOST_CALLS_PER_DAY)
    hours = forms.TypedChoiceField(label="For", coerce=int)
    after_reading = forms.MultipleChoiceField(
        label="Even after the conversation has read",
        required=False,
        widget=CheckboxList(),
        help_text="Once it reads anything else, calls wait again. The result of each call counts as read.",
    )
    after_webhooks = forms.BooleanField(label="Even after a webhook's payload", required=False)
    when = forms.CharField(
        label="Condition in CEL",
        required=False,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false", "class": "font-monospace"}),
        help_text='Such as arguments.to.endsWith("@acme.example"). It must hold as well as the ticks.',
    )

    def __init__(
        self,
        data: Any = None,
        files: Any = None,
        *,
        agent: AgentFacts,
        tools: Sequence[ToolFacts],
        days: int,
        shown: Mapping[str, Any] | None = None,
        read: Reading = NOTHING,
        for_triggers: bool = False,
    ) -> None:
        super().__init__(data, files)
        self._shown, self._tools = shown, tools
        lives = {hours: words for hours, words in _LIVES.items() if hours <= days * 24}
        lives.setdefault(days * 24, f"{days} days")
        ticked = {tools[0].connector.id, *read.connector_ids}
        self._connectors = Connector.objects.in_bulk(ticked | {tool.connector.id for tool in agent.tools})
        self._offer("hours", lives.items())
        self._offer(
            "after_reading", sorted(((pk, it.name) for pk, it in self._connectors.items()), key=lambda it: it[1])
        )
        self.initial = {"hours": min(_WEEK, days * 24), "after_reading": sorted(ticked), "after_webhooks": read.webhook}
        if not for_triggers:
            del self.fields["after_webhooks"]
        declared = sorted({name for tool in tools for name in tool.checker.shape.names})
        self._names = declared[:MOST_ARGUMENTS] if shown is None else list(shown)
        for number, name in enumerate(self._names):
            self._add_argument(number, name)

    def _offer(self, field: str, choices: Iterable[tuple[Any, str]]) -> None:
        self.fields[field].choices = list(choices)  # type: ignore[attr-defined]

    def _add_argument(self, number: int, name: str) -> None:
        choices, start, value = {ANYTHING: "Anything"}, ANYTHING, None
        if self._shown is not None:
            value, start = self._shown[name], IS
            numbers = {AT_MOST: "At most"} if is_number(value) else {}
            choices = {IS: "This value", **numbers, **choices}
        else:
            if all(tool.checker.shape.declares(name) for tool in self._tools):
                numbers = {AT_MOST: "At most"} if self._types_of(name) & {"integer", "number"} else {}
                choices |= {IS: "This value", **numbers}
            choices[_LEFT_OUT] = "Left out"
        self.fields[f"limit_{number}"] = forms.ChoiceField(
            label=name, choices=choices.items(), initial=start, widget=forms.RadioSelect
        )
        if AT_MOST in choices or (self._shown is None and IS in choices):
            self.fields[f"value_{number}"] = forms.CharField(label=name, required=False, initial=value)

    def _types_of(self, name: str) -> set[str]:
        given = [node.get("type", []) for tool in self._tools for node in tool.checker.shape.child(name).nodes]
        return {each for types in given for each in (types if isinstance(types, list) else [types])}

    @property
    def arguments(self) -> list[dict[str, Any]]:
        return [
            {
                "name": drawn_text(name),
                "shown": "" if self._shown is None else value_in_words(self._shown[name]),
                "limit": self[f"limit_{number}"],
                "value": self[f"value_{number}"] if f"value_{number}" in self.fields else None,
            }
            for number, name in enumerate(self._names)
        ]

    def clean(self) -> None:
        limits: Limits = {}
        for number, name in enumerate(self._names):
            tick, typed = (self.cleaned_data.get(f"{it}_{number}", "") for it in ("limit", "value"))
            if tick == AT_MOST and is_number(most := _parsed(typed)):
                limits[name] = {AT_MOST: most}
            elif tick == AT_MOST:
                self.add_error(f"value_{number}", "Give the largest number to allow, in digits.")
            elif self._shown is not None and tick == IS:
                limits[name] = {IS: self._shown[name]}
            elif tick == IS and typed:
                limits[name] = {IS: typed if "string" in self._types_of(name) else _parsed(typed)}
            elif tick == IS:
                self.add_error(f"value_{number}", "Give the value to allow.")
            elif tick == ANYTHING:
                limits[name] = ANYTHING
            if self._is_stray(tick, typed, name):
                self.add_error(f"value_{number}", "This would be ignored. Tick what it is for, or undo it.")
        unlimited = self._shown is None and limits == dict.fromkeys(self._names, ANYTHING)
        self._limits = None if unlimited else limits

    def _is_stray(self, tick: str, typed: str, name: str) -> bool:
        """Whoever typed a limit and left Anything ticked would think that it held."""
        if self._shown is None:
            return bool(typed) and tick in (ANYTHING, _LEFT_OUT)
        return bool(typed) and tick != AT_MOST and _parsed(typed) != self._shown[name]

    @property
    def terms(self) -> Terms:
        given = self.cleaned_data
        return Terms(
            timezone.now() + timedelta(hours=given["hours"]),
            given["calls_per_day"],
            ArgumentBounds(self._limits, given["when"]),
            [self._connectors[pk] for pk in given["after_reading"]],
            given.get("after_webhooks", False),
        )


def _parsed(typed: str) -> Any:
    try:
        value = json.loads(typed)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return typed
    return value
