"""A person's repeats, an agent's schedules, and what came of them."""

from datetime import time
from typing import Any

from django import forms
from django.db.models import Max, QuerySet
from django.http import HttpRequest

from connectors.assistant.chats.access import agents_to_ask, readable_chats
from connectors.assistant.chats.seals import question_of, transcript_of
from connectors.assistant.models import Chat, Rhythm, Schedule, Turn
from connectors.assistant.triggers import schedules
from connectors.assistant.triggers.timetable import WEEKDAYS, time_zones
from connectors.broker.models import Origin
from connectors.console.pages.ask.chats import with_titles
from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.pagination import newest_first
from connectors.console.pages.people.agents import AgentView
from people import page_urls
from people.models import Agent
from vault.sealing import load_keyring


class PlanForm(forms.Form):
    name = forms.CharField(help_text="Notices show it, and it is not sealed as the question is.")
    question = forms.CharField(
        widget=forms.Textarea({"rows": 4}), help_text="Each run starts afresh, and remembers none before it."
    )
    rhythm = forms.ChoiceField(label="How often", choices=Rhythm.choices, initial=Rhythm.WEEKDAYS)
    weekday = forms.TypedChoiceField(label="On", choices=list(enumerate(WEEKDAYS)), coerce=int)
    at = forms.TimeField(
        initial=time(9),
        widget=forms.TimeInput({"type": "time"}, "%H:%M"),
        help_text="For every hour, only the minutes count.",
    )
    time_zone = forms.CharField(initial="UTC", widget=forms.TextInput({"list": "time-zones", "autocomplete": "off"}))


class RepeatForm(PlanForm):
    creates = True
    agent = forms.ModelChoiceField(Agent.objects.none(), to_field_name="slug", empty_label=None)
    field_order = ["agent"]

    def __init__(self, agents: QuerySet[Agent], **options: Any) -> None:
        super().__init__(**options)
        self.fields["agent"].queryset = agents  # type: ignore[attr-defined]


def _listed(found: QuerySet[Schedule]) -> list[tuple[Schedule, str]]:
    return [(schedule, schedules.timing_of(schedule)) for schedule in found.order_by("name", "pk")]


def _results(request: HttpRequest, chats: QuerySet[Chat]) -> dict[str, Any]:
    page, keyring = newest_first(request, chats, size=20), load_keyring()
    latest = Turn.objects.filter(chat__in=page.rows).order_by().values("chat").annotate(last=Max("pk")).values("last")
    endings = {
        turn.chat_id: (turn.state, transcript_of(turn, keyring).work.shortfall)
        for turn in Turn.objects.filter(pk__in=latest)
    }
    results = [(chat, title, *endings[chat.pk]) for chat, title in with_titles(page.rows) if chat.pk in endings]
    return {"page": page, "results": results}


def _list_of(schedule: Schedule) -> str:
    return "/ask/repeats" if schedule.person_id else f"{page_urls.agent(schedule.agent.slug)}/schedules"


class Repeats(PageView):
    template_name = "console/ask/repeats.html"

    def get_context(self) -> dict[str, Any]:
        chats = readable_chats(self.by).filter(person=self.person, origin=Origin.REPEAT)
        theirs = schedules.visible_schedules(self.by).filter(person=self.person)
        return {"schedules": _listed(theirs), **_results(self.request, chats)}


class TeamSchedules(AgentView):
    template_name = "console/ask/schedules.html"

    def load(self) -> None:
        super().load()
        self.by.require_admin("see an agent's schedules")

    def get_context(self) -> dict[str, Any]:
        chats = readable_chats(self.by).filter(person=None, agent=self.agent)
        its = self.agent.schedules.filter(person=None)
        return {"agent": self.agent, "schedules": _listed(its), **_results(self.request, chats)}


class PlanPage(FormPage):
    template_name = "console/ask/plan.html"
    form_class: type[PlanForm] = PlanForm

    def get_context(self) -> dict[str, Any]:
        return {"time_zones": time_zones().values()}


class NewRepeat(PlanPage):
    form_class = RepeatForm
    title, submit_label, cancel_url = "Add a repeat", "Add repeat", "/ask/repeats"
    purpose = "An agent answers the same question for you again and again, with your keys. Your Inbox tells you when."

    def get_form_kwargs(self) -> dict[str, Any]:
        initial = {}
        if chat := readable_chats(self.by).filter(pk=self.request.GET.get("like", ""), person=self.person).first():
            [(_, title)] = with_titles([chat])
            question = transcript_of(chat.turns.earliest("pk"), load_keyring()).work.question
            # A name is not sealed, and a pinned conversation's title may quote a sensitive result.
            initial = {
                "agent": chat.agent.slug,
                "name": "" if chat.conversation.pinned else title,
                "question": question,
            }
        return {"agents": agents_to_ask(self.person), "initial": initial}

    def save(self, form: RepeatForm) -> str:
        schedule = schedules.add_repeat(by=self.by, **form.cleaned_data)
        self.say(f"Added “{schedule.name}”.")
        return _list_of(schedule)


class NewTeamSchedule(PlanPage):
    title, submit_label = "Add a schedule", "Add schedule"
    purpose = (
        "Nobody is asking, so the agent uses the company's keys with no acting-for, and sees all that they see. "
        "Only admins can read its answers."
    )

    def load(self) -> None:
        self.agent = Agent.objects.fetch(slug=self.kwargs["slug"])
        self.by.require_admin("add a schedule")
        self.cancel_url = f"{page_urls.agent(self.agent.slug)}/schedules"

    def save(self, form: PlanForm) -> str:
        schedule = schedules.add_team_schedule(self.agent, by=self.by, **form.cleaned_data)
        self.say(f"Added “{schedule.name}”.")
        return _list_of(schedule)


class OneSchedule(PageView):
    def load(self) -> None:
        self.schedule = schedules.visible_schedules(self.by).fetch(pk=self.kwargs["schedule_id"])


class EditSchedule(OneSchedule, PlanPage):
    saves_under_lock = True

    def get_form_kwargs(self) -> dict[str, Any]:
        schedule = self.schedule
        self.title, self.purpose, self.cancel_url = schedule.name, f"Put to {schedule.agent}.", _list_of(schedule)
        initial = {name: getattr(schedule, name) for name in ("name", "rhythm", "weekday", "at", "time_zone")}
        return {"initial": {**initial, "question": question_of(schedule, load_keyring())}}

    def save(self, form: PlanForm) -> str:
        schedule = schedules.change_schedule(self.schedule, by=self.by, **form.cleaned_data)
        self.say(f"Saved “{schedule.name}”.")
        return _list_of(schedule)


class RunNow(OneSchedule, ActionView):
    def act(self) -> str:
        chat = schedules.run_now(self.schedule, by=self.by, session=self.request.session)
        if self.schedule.person_id is None:
            self.say(f"You asked the question of “{self.schedule.name}” yourself. Only you can read this conversation.")
        return page_urls.chat(chat.pk)


class PauseSchedule(OneSchedule, ActionView):
    def act(self) -> str:
        paused = "resume" not in self.request.POST
        schedules.set_paused(self.schedule, paused, by=self.by)
        self.say(f"{'Paused' if paused else 'Resumed'} “{self.schedule.name}”.")
        return _list_of(self.schedule)


class DeleteSchedule(OneSchedule, ActionView):
    def act(self) -> str:
        schedules.delete_schedule(self.schedule, by=self.by)
        self.say(f"Deleted “{self.schedule.name}”.")
        return _list_of(self.schedule)
