"""Tokens of all three kinds. A new one is shown in the answer to its form, and is stored nowhere."""

import json
import shlex
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Q
from django.http import HttpResponse
from django.utils import timezone

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.fields import RadioCards
from connectors.console.pages.pagination import paginate
from connectors.console.pages.people.agents import AgentView
from connectors.console.pages.people.fields import agents_field, name_field, offer
from people import access
from people.actions import tokens
from people.models import Agent, Scope, Token, TokenKind
from people.principal import Principal

_LIFETIMES = {"7": "In 7 days", "30": "In 30 days", "90": "In 90 days", "365": "In a year", "never": "Never"}


class TokenForm(forms.Form):
    creates = True
    name = name_field("Where it will be used, so that you know which one to revoke.")
    expires_at = forms.ChoiceField(label="Expires", choices=_LIFETIMES.items(), initial="90")

    def clean_expires_at(self) -> datetime | None:
        days = self.cleaned_data["expires_at"]
        return None if days == "never" else timezone.now() + timedelta(days=int(days))


class OwnTokenForm(TokenForm):
    scope = forms.ChoiceField(
        label="What it may do",
        choices=[(Scope.ASK, "Ask agents"), (Scope.MANAGE, "Manage Patchbay")],
        initial=Scope.ASK,
        widget=RadioCards(
            {
                Scope.ASK: "For an agent or a script that uses tools in your name.",
                Scope.MANAGE: "For your own scripts that read or change settings, as far as you may. "
                "Never give it to an agent.",
            }
        ),
    )
    agents = agents_field(
        label="Only these agents", required=False, help_text="Tick none to allow every agent that you may ask."
    )

    field_order = ["name", "scope", "agents"]

    def __init__(self, *, by: Principal, **options: Any) -> None:
        super().__init__(**options)
        offer(self, "agents", access.visible_agents(by))


class FrontEndForm(TokenForm):
    name = name_field("People see this name when they decide whether it may use their own keys.")
    agents = agents_field(label="Agents it may ask")

    field_order = ["name", "agents"]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        offer(self, "agents", Agent.objects.all())


class TokenPage(FormPage):
    template_name = "console/people/token_new.html"
    submit_label = "Make token"

    def reveal(self, new: tokens.NewToken) -> HttpResponse:
        return self.render(new=new, export=f"export PATCHBAY_TOKEN={new.text}")


class NewOwnToken(TokenPage):
    form_class = OwnTokenForm
    title, cancel_url = "Make a token", "/profile/tokens"
    purpose = "A program that holds it acts as you. It can never approve a call or make another token."

    def get_form_kwargs(self) -> dict[str, Any]:
        named = Agent.objects.filter(slug=self.request.GET.get("agent", ""))
        return {"by": self.by, "initial": {"agents": list(named)}}

    def save(self, form: forms.Form) -> HttpResponse:
        order = form.cleaned_data
        scope = order.pop("scope")
        if scope != Scope.ASK:
            del order["agents"]
        return self.reveal(tokens.create_person_token(by=self.by, scopes=[scope], **order))


class NewAgentToken(AgentView, TokenPage):
    form_class = TokenForm
    title = "Make a token for this agent"

    def load(self) -> None:
        super().load()
        self.by.require_admin("make an agent's token")
        self.purpose = (
            f"It lets {self.agent} run with nobody asking, on a schedule or from a webhook. Such runs use the "
            "company's keys without naming a person, so whoever holds it sees all that those keys see."
        )
        self.cancel_url = f"{self.address}/code"

    def save(self, form: forms.Form) -> HttpResponse:
        return self.reveal(tokens.create_agent_token(agent=self.agent, by=self.by, **form.cleaned_data))


class NewFrontEndToken(TokenPage):
    form_class = FrontEndForm
    title, cancel_url = "Add a front end", "/tokens"
    purpose = "A front end, such as a chat bot, can ask agents in anyone's name. Add only one that you trust."

    def load(self) -> None:
        self.by.require_admin("add a front end")

    def save(self, form: forms.Form) -> HttpResponse:
        return self.reveal(tokens.create_front_end_token(by=self.by, **form.cleaned_data))


class AllTokens(PageView):
    template_name = "console/people/tokens.html"
    fragments = ("results",)

    def load(self) -> None:
        self.by.require_admin("see everybody's tokens")

    def get_context(self) -> dict[str, Any]:
        matching = Q()
        for field in ("name", "hint", "person__name", "person__email", "agent__name"):
            matching |= Q(**{f"{field}__icontains": self.query})
        found = access.visible_tokens(self.by).filter(matching)
        if (kind := self.request.GET.get("kind")) in TokenKind.values:
            found = found.filter(kind=kind)
        return {"page": paginate(self.request, found.order_by("-pk")), "now": timezone.now()}


class OwnTokens(PageView):
    template_name = "console/people/profile_tokens.html"

    def get_context(self) -> dict[str, Any]:
        own = access.visible_tokens(self.by).filter(person=self.person)
        return {"page": paginate(self.request, own.order_by("-pk")), "now": timezone.now()}


class AgentCode(AgentView):
    template_name = "console/people/agent_code.html"
    managers_only = False

    def get_context(self) -> dict[str, Any]:
        own = access.visible_tokens(self.by).filter(agent=self.agent)
        slug = self.agent.slug
        return {
            "agent": self.agent,
            "page": paginate(self.request, own.order_by("-pk")),
            "now": timezone.now(),
            "open_run": "RUN=$(" + _curl("runs", {"agent": slug}) + " | jq -r .id)",
            "list_tools": _curl("runs/$RUN/tools"),
            "call_tool": _curl("runs/$RUN/calls", {"tool": "NAME_FROM_THE_LIST", "arguments": {}}),
            "open_trigger": _curl("runs", {"agent": slug, "origin": "schedule"}),
        }


def _curl(route: str, body: dict[str, Any] | None = None) -> str:
    parts = [f'curl -sS "{settings.PUBLIC_URL}/api/{route}"', '-H "Authorization: Bearer $PATCHBAY_TOKEN"']
    if body:
        parts += ['-H "Content-Type: application/json"', f"-d {shlex.quote(json.dumps(body))}"]
    return " \\\n  ".join(parts)


class RevokeToken(ActionView):
    def act(self) -> None:
        token = Token.objects.fetch(pk=self.kwargs["id"])
        tokens.revoke_token(token, by=self.by)
        self.say(f"Revoked {token}. It no longer works.")


class MarkLocal(ActionView):
    local = True

    def act(self) -> None:
        token = tokens.mark_local(Token.objects.fetch(pk=self.kwargs["id"]), self.local, by=self.by)
        self.say(f"{token} is {'now' if self.local else 'no longer'} served sensitive tools.")
