"""Asking for access, and answering.

Whoever asks learns only what a refused call would tell them: a tool that does not exist is asked for like any other.
"""

import re
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.text import printable
from audit.types import EventType
from connectors.broker.access_requests.remedies import Lack, Remedy, lack_of, remedies_for
from connectors.broker.names import full_name
from people import notices, page_urls
from people.actions.common import fresh
from people.changes import changing, record
from people.errors import Conflict, Forbidden, Invalid, NotFound
from people.models import AccessRequest, Agent, Notice, Person
from people.principal import Principal
from people.scope import all_tenants

LONGEST_WORDS = 500
MOST_OPEN = 20
KEPT_FOR = timedelta(days=30)

_PLAIN_NAME = re.compile(r"_?([^_.]+)__(.+)")
State = AccessRequest.State


def open_requests() -> QuerySet[AccessRequest]:
    return AccessRequest.objects.including("person", "agent").filter(state=State.OPEN)


def canonical_name(tool: str) -> str:
    """From its spelling alone, so that the answer does not tell whether there is such a tool."""
    tool = tool.strip()
    plain = _PLAIN_NAME.fullmatch(tool)
    return printable(full_name(*plain.groups()) if plain else tool, 250)


def ask(agent: Agent, tool: str, reason: str, *, by: Principal) -> AccessRequest:
    """A repeat only brings the reason up to date."""
    person, tool, reason = by.require_session("ask for access"), canonical_name(tool), _words("reason", reason)
    if not reason:
        raise Invalid.field("reason", "Say what you need it for.")
    with changing(by):
        agent, own = fresh(agent), open_requests().filter(person=person)
        if (lack := lack_of(person, agent, tool)).refusal is None:
            raise Conflict("You have this access already.", code="already_has_access")
        request = own.filter(agent=agent, tool=tool).first()
        if request is None:
            if own.count() >= MOST_OPEN:
                raise Conflict(f"You have {MOST_OPEN} requests waiting. Ask again once some are answered.")
            request = AccessRequest(person=person, agent=agent, tool=tool, reason=reason)
            _send_on(request, lack)
        elif request.reason == reason:
            return request
        else:
            request.reason = reason
            request.save(update_fields=["reason"])
            Notice.objects.filter(topic=request.topic).update(body=_quoted(request))
        _record(EventType.ACCESS_REQUESTED, request, by, reason=reason)
    return request


def visible_request(id: str, *, by: Principal) -> AccessRequest:
    request = AccessRequest.objects.including("person", "agent").fetch(pk=id)
    if request.person != by.person and not by.manages(request.agent.team_id):
        raise NotFound("There is no such access request.")
    return request


def choices(request: AccessRequest, lack: Lack, *, by: Principal) -> list[Remedy]:
    """The changes that `by` can make to meet it."""
    if not by.manages(request.agent.team_id):
        return []
    return [it for it in remedies_for(request.person, request.agent, request.tool, lack) if it.is_open_to(by)]


def grant(
    request: AccessRequest, key: str, note: str = "", *, by: Principal, understood: bool = False, **terms: Any
) -> AccessRequest:
    """Makes one change. If it takes another, the request stays open and goes to whoever can make that one."""
    with changing(by):
        request, open_to_them = _to_answer(request, by)
        who, note = by.person or by.actor.name, _words("note", note)
        remedy = next((it for it in open_to_them if it.key == key), None)
        if remedy is None:
            raise Conflict("That change no longer fits, so nothing was done. Choose again.", code="changed_since_shown")
        remedy.act(by=by, understood=understood, **{name: terms.get(name, it) for name, it in remedy.terms.items()})
        if (lack := lack_for(request)).refusal:
            _send_on(request, lack)
            if note:
                title = f"Your request for {request.wanted} needs one more change"
                body, link = _with_note(f"{who} made the first.", note), page_urls.access_request(request.pk)
                notices.notify([request.person], "access_answered", title, body=body, link=link)
        else:
            _grant(request, lack, by, f"{who} gave you access.", note)
    return request


def decline(request: AccessRequest, note: str = "", *, by: Principal) -> None:
    with changing(by):
        request, note = _to_answer(request, by)[0], _words("note", note)
        _close(request, State.DECLINED, f"{by.person or by.actor.name} declined.", note)
        _record(EventType.ACCESS_DECLINED, request, by, note=note)


def organisations_to_review() -> set[str]:
    due = Q(state=State.OPEN) | Q(answered_at__lte=timezone.now() - KEPT_FOR)
    with all_tenants():
        return set(AccessRequest.objects.filter(due).values_list("organisation_id", flat=True))


def review(*, by: Principal) -> None:
    """Brings open requests up to date with changes made elsewhere. It takes the lock only for one that is affected."""
    for seen in open_requests():
        if _has_moved(seen, lack_for(seen)):
            with changing(by):
                for request in open_requests().filter(pk=seen.pk):
                    if (lack := lack_for(request)).refusal is None:
                        _grant(request, lack, by, "You were given access in another way.")
                    elif _has_moved(request, lack):
                        _send_on(request, lack)
    if old := list(AccessRequest.objects.filter(answered_at__lte=timezone.now() - KEPT_FOR)):
        Notice.objects.filter(topic__in=[it.topic for it in old]).delete()
        AccessRequest.objects.filter(pk__in=[it.pk for it in old]).delete()


def drop_requests_of(person: Person) -> None:
    for request in AccessRequest.objects.filter(person=person):
        notices.withdraw(request.topic)
        request.delete()


def end_requests_for(agent: Agent, by: Principal) -> None:
    """The agent is about to be deleted, and its requests with it."""
    for request in AccessRequest.objects.including("person", "agent").filter(agent=agent):
        Notice.objects.filter(topic=request.topic).update(link="")
        if request.is_open:
            _close(request, State.DECLINED, f"{agent} was deleted.", linked=False)
            _record(EventType.ACCESS_DECLINED, request, by, note="The agent was deleted.")


def lack_for(request: AccessRequest) -> Lack:
    return lack_of(request.person, request.agent, request.tool)


def _has_moved(request: AccessRequest, lack: Lack) -> bool:
    """Also when no admin has its notice any more, unless there is no admin to tell."""
    if lack.refusal is None or lack.refusal.code != request.lacks:
        return True
    told = Notice.objects.filter(topic=request.topic, person__in=notices.admins())
    return not told.exists() and notices.admins().exists()


def _to_answer(request: AccessRequest, by: Principal) -> tuple[AccessRequest, list[Remedy]]:
    request = visible_request(request.pk, by=by)
    if not request.is_open:
        raise Conflict("This request has been answered already, so nothing was done.", code="already_answered")
    if (lack := lack_for(request)).refusal is None:
        raise Conflict(f"{request.person} has this access by now, so nothing was done.", code="already_has_access")
    open_to_them = choices(request, lack, by=by)
    if not (open_to_them or by.is_admin):
        raise Forbidden("Only someone who can give this access can answer.", code="admin_required")
    return request, open_to_them


def _send_on(request: AccessRequest, lack: Lack) -> None:
    """Tells those who can give what is lacking now, and nobody else."""
    request.lacks = lack.refusal.code if lack.refusal else ""
    request.save()
    remedies = remedies_for(request.person, request.agent, request.tool, lack)
    givers = [
        person
        for person in notices.managers(request.agent.team_id)
        if person.is_admin or any(it.is_open_to(Principal.of_person(person, "web")) for it in remedies)
    ]
    notices.withdraw(request.topic)
    link = page_urls.access_request(request.pk)
    notices.notify(givers, "access_requested", str(request), body=_quoted(request), link=link, topic=request.topic)


def _grant(request: AccessRequest, lack: Lack, by: Principal, answer: str, note: str = "") -> None:
    still = f" A call would still be refused: {lack.other.message}" if lack.other else ""
    _close(request, State.GRANTED, answer + still, note)
    _record(EventType.ACCESS_GRANTED, request, by, note=note)


def _close(request: AccessRequest, state: str, answer: str, note: str = "", *, linked: bool = True) -> None:
    request.state, request.answered_at = state, timezone.now()
    request.answer = _with_note(answer, note)
    request.save()
    notices.withdraw(request.topic)
    title = f"Your request for {request.wanted} was {state}"
    link = page_urls.access_request(request.pk) if linked else ""
    notices.notify([request.person], "access_answered", title, body=request.answer, link=link, topic=request.topic)


def _record(type: EventType, request: AccessRequest, by: Principal, **details: str) -> None:
    about = {"person": request.person.email, "agent": request.agent.slug, "tool": request.tool}
    record(type, by, request=request.pk, **about, **details)


def _with_note(answer: str, note: str) -> str:
    return f"{answer} Their note: “{note}”" if note else answer


def _quoted(request: AccessRequest) -> str:
    return f"Their reason: “{request.reason}”"


def _words(field: str, text: str) -> str:
    text = " ".join(text.split())
    if len(text) > LONGEST_WORDS:
        raise Invalid.field(field, f"Use at most {LONGEST_WORDS} characters.")
    return printable(text, LONGEST_WORDS)
