"""A person's repeats and a team's schedules.

A repeat uses its person's keys, so only their own session sets one. A team's uses the company's with no acting-for,
so that is an admin's work.
"""

from datetime import time
from typing import Any, TypedDict, Unpack

from django.contrib.sessions.backends.base import SessionBase
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.types import EventType
from audit.writer import digest
from connectors.assistant.chats.access import owned_by, require_model
from connectors.assistant.chats.actions import begin
from connectors.assistant.chats.lifecycle import add_chat, add_turn, clean_question
from connectors.assistant.chats.seals import question_of, seal_question
from connectors.assistant.models import UNDER_WAY, Chat, Rhythm, Schedule, Turn
from connectors.assistant.triggers.notices import tell_owners, topic_of
from connectors.assistant.triggers.timetable import clean_time_zone, in_words, next_due
from connectors.assistant.turns.jobs import start
from connectors.broker.runs import open_inner_run
from people import notices, page_urls, validators
from people.access import askable_agents
from people.actions.common import fresh
from people.changes import changing, record_change
from people.errors import Conflict, Problem
from people.models import Agent
from people.models.tenant import TenantQuerySet
from people.principal import Principal
from vault.sealing import load_keyring

MOST_EACH = 25


class Plan(TypedDict):
    name: str
    question: str
    rhythm: str
    weekday: int
    at: time
    time_zone: str


def visible_schedules(by: Principal) -> TenantQuerySet[Schedule]:
    return Schedule.objects.including("agent").filter(Q(person=None) if by.trusted else owned_by(by))


def add_repeat(agent: Agent, *, by: Principal, **plan: Unpack[Plan]) -> Schedule:
    person = by.require_session("set a repeat")
    with changing(by):
        _require_room(Schedule.objects.filter(person=person), f"You can have at most {MOST_EACH} repeats.")
        require_model(agent := Agent.objects.fetch(pk=agent.pk, pk__in=askable_agents(person)))
        return _save(Schedule(agent=agent, person=person), plan, by)


def add_team_schedule(agent: Agent, *, by: Principal, **plan: Unpack[Plan]) -> Schedule:
    with changing(by):
        by.require_admin("add a schedule")
        require_model(agent := fresh(agent))
        _require_room(agent.schedules.filter(person=None), f"An agent can have at most {MOST_EACH} schedules.")
        return _save(Schedule(agent=agent), plan, by)


def change_schedule(schedule: Schedule, *, by: Principal, **plan: Unpack[Plan]) -> Schedule:
    with changing(by):
        return _save(visible_schedules(by).fetch(pk=schedule.pk), plan, by)


def set_paused(schedule: Schedule, paused: bool, *, by: Principal) -> None:
    """Patchbay and its operator may pause any. Only its owner lifts a pause."""
    with changing(by):
        schedule = fresh(schedule) if by.trusted and paused else visible_schedules(by).fetch(pk=schedule.pk)
        before = _describe(schedule)
        _set_due(schedule, paused=paused)
        schedule.save()
        _record(schedule, before, _describe(schedule), by)


def delete_schedule(schedule: Schedule, *, by: Principal) -> None:
    """The conversations that it began stay for their thirty days."""
    with changing(by):
        remove_schedule(visible_schedules(by).fetch(pk=schedule.pk), by)


def remove_schedule(schedule: Schedule, by: Principal) -> None:
    """A step of another action, which has checked permission."""
    _record(schedule, _describe(schedule), {}, by)
    notices.withdraw(topic_of(schedule))
    schedule.delete()


def run_now(schedule: Schedule, *, by: Principal, session: SessionBase | None = None) -> Chat:
    """Whoever runs a team's schedule by hand is asking: it is their conversation, with their keys and approvals."""
    with changing(by):
        schedule = visible_schedules(by).fetch(pk=schedule.pk)
        if schedule.person_id is None:
            return begin(schedule.agent, question_of(schedule, load_keyring()), by=by, session=session)
        if _is_busy(schedule):
            raise Conflict("Its last run has not ended. Wait for that, or open it and press Stop.", code="busy")
        return _begin(schedule, by)


def run_if_due(schedule_id: str, *, by: Principal) -> None:
    """Times that were missed, or that passed while its last run went on, make one run between them."""
    with changing(by):
        schedule = Schedule.objects.including("agent", "person").filter(pk=schedule_id).first()
        if not (schedule and schedule.due_at and schedule.due_at <= timezone.now()) or _is_busy(schedule):
            return
        opener = Principal.of_person(schedule.person, "task") if schedule.person else by
        try:
            with changing(by):
                _begin(schedule, opener)
        except Problem as problem:
            set_paused(schedule, True, by=by)
            title = f"“{schedule.name}” could not start, and is paused"
            tell_owners(schedule, title, page_urls.schedule(schedule.pk), problem.message)
        else:
            _set_due(schedule, paused=False)
            schedule.save()


def timing_of(schedule: Schedule) -> str:
    return in_words(schedule.rhythm, schedule.weekday, schedule.at, schedule.time_zone)


def _begin(schedule: Schedule, by: Principal) -> Chat:
    require_model(schedule.agent)
    run = open_inner_run(schedule.agent, schedule.origin, by=by)
    chat = add_chat(run, schedule.name, schedule)
    start(add_turn(chat, run, question_of(schedule, load_keyring())))
    return chat


def _is_busy(schedule: Schedule) -> bool:
    return Turn.objects.filter(chat__schedule=schedule, origin=schedule.origin, state__in=UNDER_WAY).exists()


def _require_room(others: QuerySet[Schedule], limit: str) -> None:
    if others.count() >= MOST_EACH:
        raise Conflict(f"{limit} Delete one first.", code="too_many_schedules")


def _save(schedule: Schedule, plan: Plan, by: Principal) -> Schedule:
    before = {} if schedule._state.adding else _describe(schedule)
    schedule.name = validators.line("name", plan["name"])
    schedule.sealed_question = seal_question(clean_question(plan["question"]), schedule.pk, load_keyring())
    schedule.rhythm = validators.choice("rhythm", plan["rhythm"], Rhythm.values)
    validators.within("weekday", plan["weekday"], 0, 6)
    schedule.weekday, schedule.at = plan["weekday"], time(plan["at"].hour, plan["at"].minute)
    schedule.time_zone = clean_time_zone(plan["time_zone"])
    _set_due(schedule, paused=before.get("paused", False))
    schedule.save()
    _record(schedule, before, _describe(schedule), by)
    return schedule


def _set_due(schedule: Schedule, *, paused: bool) -> None:
    timing = schedule.rhythm, schedule.weekday, schedule.at, schedule.time_zone
    schedule.due_at = None if paused else next_due(*timing, timezone.now())


def _describe(schedule: Schedule) -> dict[str, Any]:
    """What a person asks, and what they call it, is theirs: the audit log shows only that it changed."""
    words = digest(schedule.agent.organisation_id, [schedule.name, question_of(schedule, load_keyring())])
    return {"when": timing_of(schedule), "paused": schedule.due_at is None, "words_digest": words}


def _record(schedule: Schedule, before: dict[str, Any], after: dict[str, Any], by: Principal) -> None:
    whose: dict[str, Any] = {"person": schedule.person.email} if schedule.person else {"name": schedule.name}
    about = {"schedule": schedule.pk, "origin": schedule.origin.value, "agent": schedule.agent.slug, **whose}
    record_change(EventType.SCHEDULE_CHANGED, by, before, after, **about)
