"""The list of rules, and the editor for one, with examples to start from."""

import json
from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest, HttpResponseBase

from connectors.broker.models import Effect
from connectors.broker.names import full_name
from connectors.broker.policy import actions
from connectors.broker.policy.cel import environment
from connectors.broker.policy.cel.parser import tidy
from connectors.broker.policy.trial import try_rule
from connectors.broker.policy.warnings import Cautions
from connectors.console.pages.base import ActionView, PageView
from connectors.console.pages.fields import RadioCards, SwitchField
from connectors.console.pages.problems import show_on_form
from connectors.registry.models import Tool
from people.errors import Problem
from people.models import Agent
from people.presses import repeatable

_CODE = {"class": "font-monospace", "spellcheck": "false", "autocapitalize": "off"}
_SUGGESTED_TOOLS = 500


class Example(NamedTuple):
    name: str
    effect: str
    when: str


EXAMPLES = (
    Example("No large discounts", "deny", "has(arguments.discount) && arguments.discount > 20"),
    Example("Exports need approval", "approve", 'tool.startsWith("export")'),
    Example("Triggers only read", "deny", '!run.asked && kind != "read"'),
    Example("Only finance deletes", "deny", 'kind == "destructive" && !("finance" in person.roles)'),
    Example(
        "Mail stays in the company",
        "deny",
        'tool == "send_email"\n&& !arguments.to.all(to, to.lowerAscii().endsWith("@example.com"))',
    ),
    Example("Payroll files need approval", "approve", 'tool == "resources/read" && arguments.uri.contains("payroll")'),
)


class RuleForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Shown to whoever the rule stops, and kept in the audit log.")
    when = forms.CharField(
        label="Condition",
        widget=forms.Textarea({"rows": 5, **_CODE}),
        help_text="In CEL. A rule that fails denies the call, so ask has(arguments.x) if x may be absent.",
    )
    effect = forms.ChoiceField(
        label="When it holds",
        choices=Effect.choices,
        initial=Effect.DENY,
        widget=RadioCards(
            {
                Effect.DENY: "The call is refused, whatever other rules say.",
                Effect.APPROVE: "The call waits for a person, even a read or one with a standing approval.",
            }
        ),
    )
    enabled = SwitchField(label="In force", initial=True)


class SampleForm(forms.Form):
    agent = forms.ChoiceField()
    tool = forms.CharField(max_length=250, widget=forms.TextInput({"list": "tool-names", "autocomplete": "off"}))
    person = forms.CharField(
        label="Asked by", max_length=254, required=False, help_text="An email. Leave it empty for a trigger."
    )
    arguments = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 3, **_CODE}), help_text='As JSON, such as {"discount": 25}.'
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["agent"].choices = list(Agent.objects.order_by("name").values_list("slug", "name"))  # type: ignore[attr-defined]

    def clean_arguments(self) -> dict[str, Any]:
        try:
            arguments = json.loads(tidy(self.cleaned_data["arguments"]) or "{}")
        except json.JSONDecodeError as error:
            raise forms.ValidationError(f"Not valid JSON at line {error.lineno}, column {error.colno}.") from None
        except (ValueError, RecursionError):
            raise forms.ValidationError("This is too deeply nested, or holds too long a number.") from None
        if not isinstance(arguments, dict):
            raise forms.ValidationError("Write the arguments as one object, in curly brackets.")
        return arguments


class Editor(PageView):
    template_name = "console/rules/editor.html"
    saves_under_lock = True

    def load(self) -> None:
        self.rule = actions.rule_for(self.kwargs["id"], self.by) if "id" in self.kwargs else None
        self.by.require_admin("write a rule")

    def get_context(self) -> dict[str, Any]:
        tools = Tool.objects.filter(toolsets__gifts__isnull=False).order_by("connector__slug", "name").distinct()
        typed = {name: self.request.POST[name] for name in SampleForm.base_fields if name in self.request.POST}
        return {
            "rule": self.rule,
            "sample": SampleForm(initial={"person": self.person.email, **typed}),
            "tools": [full_name(*names) for names in tools.values_list("connector__slug", "name")[:_SUGGESTED_TOOLS]],
            "examples": EXAMPLES,
            "variables": environment.VARIABLES,
            "functions": [*environment.FUNCTIONS],
            "methods": [*environment.METHODS],
            "loops": [*environment.LOOPS],
        }

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if self.rule:
            return self.render(form=RuleForm(initial=self._stored()), cautions=Cautions().about(self.rule.when))
        example = next((it._asdict() for it in EXAMPLES if it.name == request.GET.get("example")), {})
        return self.render(form=RuleForm(initial=example))

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        form = RuleForm(request.POST, initial=self._stored())
        return repeatable(self._try(form)) if "try" in request.POST else self.submit(form, self._save)

    def _stored(self) -> dict[str, Any]:
        return {name: getattr(self.rule, name) for name in RuleForm.base_fields} if self.rule else {}

    def _save(self, form: RuleForm) -> str:
        if self.rule:
            self.say(f"Saved {actions.change_rule(self.rule, by=self.by, **form.cleaned_data)}.")
        else:
            self.say(f"Added {actions.create_rule(by=self.by, **form.cleaned_data)}.")
        return "/rules"

    def _try(self, form: RuleForm) -> HttpResponseBase:
        form.fields["name"].required = False
        sample = SampleForm(self.request.POST)
        is_whole = form.is_valid() and sample.is_valid()
        form.fields["name"].required = True
        if not is_whole:
            return self.render(status=400, form=form, sample=sample)
        when, effect = form.cleaned_data["when"], form.cleaned_data["effect"]
        try:
            trial = try_rule(when=when, effect=effect, by=self.by, **sample.cleaned_data)
        except Problem as problem:
            show_on_form(form if problem.code == "invalid_rule" else sample, problem, self.by)
            return self.render(status=400, form=form, sample=sample)
        seen = {name: json.dumps(value, ensure_ascii=False) for name, value in trial.variables.items()}
        return self.render(form=form, sample=sample, trial=trial, seen=seen, cautions=Cautions().about(tidy(when)))


class RuleList(PageView):
    template_name = "console/rules/list.html"

    def load(self) -> None:
        self.rules = actions.rules_for(self.by)

    def get_context(self) -> dict[str, Any]:
        cautions = Cautions()
        return {"rules": [(rule, cautions.about(rule.when)) for rule in self.rules.order_by("name")]}


class DeleteRule(ActionView):
    def act(self) -> str:
        rule = actions.rule_for(self.kwargs["id"], self.by)
        actions.delete_rule(rule, by=self.by)
        self.say(f"Deleted {rule}.")
        return "/rules"
