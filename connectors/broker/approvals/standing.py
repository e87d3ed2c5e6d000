"""Giving, showing and ending standing approvals. Whether one covers a call is the gate's to say."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from audit.models import Event
from audit.text import printable
from audit.types import EventType
from connectors.broker.arguments.bounds import ArgumentBounds
from connectors.broker.calls import pin
from connectors.broker.gate.approval import needs_approval
from connectors.broker.gate.checks import Check, Decision, decide
from connectors.broker.gate.facts import Moment, RunFacts, StandingFacts, ToolFacts
from connectors.broker.gate.snapshot import describe_standing, snapshot
from connectors.broker.gate.standing import binding_for, why_never, why_no_say, why_outside
from connectors.broker.gate.target import at_each_account
from connectors.broker.models import Approval, Covers, Origin, Run, StandingApproval
from connectors.broker.names import full_name
from connectors.broker.policy.cel.parser import tidy
from connectors.broker.policy.cel.typecheck import near_miss
from connectors.broker.policy.verdicts import NO_RULING
from connectors.registry.kinds import Kind
from connectors.registry.models import Connector
from people import notices, page_urls, validators
from people.changes import changing, record
from people.errors import Conflict, Forbidden, Invalid, NotFound
from people.models import Agent, Person
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from vault.sealing import Keyring

MOST_CALLS_PER_DAY = 1_000_000
MOST_PER_PERSON = 200
LONGEST_BY_THE_HOUR = timedelta(days=30)

_LONGEST_WARNING = timedelta(days=3)


@dataclass(frozen=True)
class Terms:
    expires_at: datetime
    calls_per_day: int | None = None
    """None for one that is given by the hour: of a write that its giver asked for, with nothing else named."""
    bounds: ArgumentBounds = field(default_factory=ArgumentBounds)
    after_reading: Sequence[Connector] = ()
    after_webhooks: bool = False


def give(
    agent: Agent, connector: Connector, names: Iterable[str], covers: str, terms: Terms, *, by: Principal
) -> StandingApproval:
    giver = by.require_session("give a standing approval")
    with changing(by):
        run = _run_for(agent.pk, covers, giver)
        _require_say(run, covers, giver)
        held = {tool.name: tool for tool in _tools_for(run, covers) if tool.connector.id == connector.pk}
        seen = []
        for name in dict.fromkeys(names):
            if name not in held:
                lacking = f"{agent.name} has no tool “{printable(name, 128)}” of {connector.name} for such calls."
                raise Invalid.field("tools", lacking + near_miss(name, held))
            for way in _ways(run, held[name], covers):
                decision = decide(run, way, Moment.unspent(timezone.now()), ruling=NO_RULING)
                if covers != Covers.APPROVER and (refusal := decision.results[Check.KEY]) and not way.target:
                    raise Invalid.field("tools", refusal.message)
                seen.append((way, decision))
        if not seen:
            raise Invalid.field("tools", "Name at least one tool that you can use.")
        return _save(run, seen, covers, terms, giver, by)


def give_from_call(run: RunFacts, tool: ToolFacts, decision: Decision, terms: Terms, *, by: Principal) -> None:
    """For the very tool, key and account that the card showed."""
    giver = by.require_session("give a standing approval")
    place = place_of(run, giver)
    if terms.calls_per_day is None and (place != Covers.ME or tool.kind != Kind.WRITE or run.agent.names_approvers):
        message = "standing_hours is only for a write that you asked for and that needs nobody else's approval."
        raise Invalid.field("standing_hours", message)
    if held_by := decision.ruling.held_by:
        message = f"The rule “{held_by[0].name}” asks for approval of each such call, so none can be given ahead."
        raise Invalid.field("tools" if terms.calls_per_day else "standing_hours", message)
    _require_say(run, place, giver)
    _save(run, [(tool, decision)], place, terms, giver, by)


def place_of(run: RunFacts, person: Person) -> Covers:
    return Covers.TRIGGERS if run.asker is None else Covers.ME if run.asker.id == person.pk else Covers.APPROVER


def offer_on(approval: Approval, person: Person) -> tuple[RunFacts, ToolFacts] | None:
    """The run and the tool of a waiting call, if this person could approve more like it ahead."""
    run, about = snapshot().run(approval.run_id), approval.call.about
    tool = run.agent.tools_by_name.get(full_name(about["connector"], about["tool"]))
    if tool is None or tool.kind != about["kind"] or "rules" in about or approval.reading.sensitive:
        return None
    barred = why_never(tool) or why_no_say(run, place_of(run, person), person.pk, admin=person.is_admin)
    return (run, tool) if run.tenant.standing_days and not barred else None


def places_for(agent: Agent, person: Person) -> list[Covers]:
    """What this person may approve ahead."""
    return [it for it in Covers if not why_no_say(_run_for(agent.pk, it, person), it, person.pk, admin=person.is_admin)]


def tools_on_offer(agent: Agent, covers: str, person: Person) -> list[ToolFacts]:
    """Those whose calls may wait, and can be approved ahead."""
    run = _run_for(agent.pk, covers, person)
    return [it for it in _tools_for(run, covers) if (it.outside or needs_approval(run, it)) and not why_never(it)]


def _run_for(agent_id: str, covers: str, giver: Person) -> RunFacts:
    """A run like those that it is for. None is opened."""
    run = Run(agent_id=agent_id, person_id=giver.pk, origin=Origin.ASK, expires_at=datetime.max.replace(tzinfo=UTC))
    if covers == Covers.TRIGGERS:
        run.origin, run.person_id = Origin.SCHEDULE, snapshot().agent(agent_id).sole_subject(timezone.now())
    return snapshot().describe_run(run)


def _tools_for(run: RunFacts, covers: str) -> list[ToolFacts]:
    """An asker is shown no tool of a toolset that is not for them."""
    tools, moment = [tool for tool in run.agent.tools if tool.on], Moment.unspent(timezone.now())
    if covers != Covers.ME:
        return tools
    return [tool for tool in tools if not decide(run, tool, moment, ruling=NO_RULING).results[Check.TOOLSET]]


def _ways(run: RunFacts, tool: ToolFacts, covers: str) -> list[ToolFacts]:
    return at_each_account(run, tool) if covers == Covers.ME else [tool]


def _require_say(run: RunFacts, covers: str, giver: Person) -> None:
    present = snapshot().person(giver.pk)
    if reason := why_no_say(run, covers, giver.pk, admin=present.admin) or ("" if present.active else "You have left."):
        raise Forbidden(reason, code="not_yours_to_approve")


def _save(
    run: RunFacts, seen: list[tuple[ToolFacts, Decision]], covers: str, terms: Terms, giver: Person, by: Principal
) -> StandingApproval:
    """Giving the same again renews it, so that a repeated request cannot double the count."""
    bounds = terms.bounds._replace(when=tidy(terms.bounds.when))
    _check(run, [tool for tool, _ in seen], replace(terms, bounds=bounds))
    bindings = defaultdict(set)
    for tool, decision in seen:
        bindings[tool.name].add(binding_for(covers, tool, decision))
    scope = {"person": giver, "agent_id": run.agent.id, "connector_id": seen[0][0].connector.id, "covers": covers}
    read = sorted({connector.pk for connector in terms.after_reading})
    alike = (
        it
        for it in in_force().filter(**scope, calls_per_day__isnull=terms.calls_per_day is None)
        if (it.tools.keys(), it.after_reading, it.after_webhooks) == (bindings.keys(), read, terms.after_webhooks)
        and bounds_of(describe_standing(it), run.tenant.keyring) == bounds
        and not _covers_more(it, run, bindings)
    )
    standing = next(alike, None) or StandingApproval(**scope, after_reading=read, after_webhooks=terms.after_webhooks)
    before = _describe(standing) if standing.tools else None
    if before is None and in_force().filter(person=giver).count() >= MOST_PER_PERSON:
        raise Conflict(f"You can have {MOST_PER_PERSON} standing approvals. Withdraw some.", code="too_many")
    standing.tools = {name: sorted(its) for name, its in bindings.items()}
    standing.when, standing.calls_per_day = bounds.when, terms.calls_per_day
    standing.expires_at, standing.warned = terms.expires_at, False
    standing.given_at = timezone.now()
    if bounds.limits is not None:
        standing.sealed_limits = run.tenant.keyring.seal(json.dumps(bounds.limits).encode(), "standing", standing.pk)
    standing.save()
    notices.withdraw(_topic(standing.pk))
    limited = None if bounds.limits is None else sorted(bounds.limits)
    _record(standing, by, "renewed" if before else "given", before, _describe(standing) | {"arguments": limited})
    return standing


def _covers_more(standing: StandingApproval, run: RunFacts, bindings: Mapping[str, set[str]]) -> bool:
    """One that also covers another of the giver's accounts is left as it is: nobody has decided on that account."""
    moment = Moment.unspent(timezone.now())
    return any(
        binding_for(standing.covers, way, decide(run, way, moment, ruling=NO_RULING)) in set(its) - bindings[name]
        for name, its in standing.tools.items()
        for way in _ways(run, run.agent.tools_by_name[full_name(standing.connector.slug, name)], standing.covers)
    )


def _check(run: RunFacts, tools: list[ToolFacts], terms: Terms) -> None:
    by_the_hour, now, days = terms.calls_per_day is None, timezone.now(), run.tenant.standing_days
    if not days:
        raise Forbidden("This organisation has switched standing approvals off.", code="standing_approvals_off")
    if not now < terms.expires_at <= now + timedelta(days=days):
        message = f"A standing approval must end in the future, and within {days} days."
        raise Invalid.field("standing_hours" if by_the_hour else "expires_at", message)
    validators.within("calls_per_day", terms.calls_per_day, 1, MOST_CALLS_PER_DAY)
    if never := next(filter(None, map(why_never, tools)), ""):
        raise Invalid.field("standing_hours" if by_the_hour else "tools", f"{never}.")
    terms.bounds.check({tool.name: tool.checker.shape for tool in tools})


def bounds_of(standing: StandingFacts, keyring: Keyring) -> ArgumentBounds:
    sealed = standing.sealed_limits
    return ArgumentBounds(json.loads(keyring.open(sealed, "standing", standing.id)) if sealed else None, standing.when)


def in_force() -> QuerySet[StandingApproval]:
    standing = StandingApproval.objects.including("agent", "connector", "person__user")
    return standing.filter(expires_at__gt=timezone.now())


def visible_to(by: Principal) -> QuerySet[StandingApproval]:
    by.require_manage_scope()
    return in_force() if by.is_admin else in_force().filter(person=by.person)


def one_visible_to(by: Principal, standing_id: str) -> StandingApproval:
    if found := visible_to(by).filter(pk=standing_id).first():
        return found
    raise NotFound("There is no such standing approval. It may have ended, or been withdrawn.")


@dataclass(frozen=True)
class Shown:
    standing: StandingApproval
    bounds: ArgumentBounds
    after_reading: list[Connector]
    suspended: list[str]
    """Why, for each tool that it does not cover as things stand."""

    @property
    def sentence(self) -> str:
        return str(self.bounds)


def shown(rows: Sequence[StandingApproval]) -> list[Shown]:
    keyring = snapshot().tenant.keyring
    connectors = Connector.objects.in_bulk({pk for it in rows for pk in it.after_reading})
    return [
        Shown(
            it,
            bounds_of(describe_standing(it), keyring),
            sorted((connectors[pk] for pk in it.after_reading if pk in connectors), key=lambda each: each.slug),
            _suspended(it),
        )
        for it in rows
    ]


def without_sensitive_values(rows: Sequence[Shown]) -> list[Shown]:
    """For a token, as with a card: the values came from a call's arguments."""
    named = [{(it.standing.connector.slug, name) for name in it.standing.tools} for it in rows]
    marked = pin.marked_now({name for names in named for name in names})
    return [
        replace(it, bounds=it.bounds.without_values()) if names & marked else it
        for it, names in zip(rows, named, strict=True)
    ]


def _suspended(standing: StandingApproval) -> list[str]:
    run, facts = _run_for(standing.agent_id, standing.covers, standing.person), describe_standing(standing)
    moment, reasons = Moment.unspent(timezone.now()), []
    for name in standing.tools:
        tool = run.agent.tools_by_name.get(full_name(standing.connector.slug, name))
        ways = _ways(run, tool, standing.covers) if tool else []
        misses = [why_outside(facts, run, way, decide(run, way, moment), moment) for way in ways]
        if all(misses):
            reasons.append(f"{name}: {misses[0] if misses else 'the agent cannot use it now'}.")
    return reasons


def calls_under(standing: StandingApproval) -> QuerySet[Event]:
    events = Event.objects.of(standing.organisation_id).filter(pk__gt=standing.pk, type=EventType.CALLED)
    return events.filter(agent=standing.agent.slug, tool__in=standing.tools, data__approved_ahead__has_key=standing.pk)


def withdraw(standing_id: str, *, by: Principal, only_own: bool = False) -> None:
    with changing(by):
        rows = StandingApproval.objects.including("agent", "connector", "person")
        standing = (rows if by.is_admin and not only_own else rows.filter(person=by.person)).fetch(pk=standing_id)
        _end(standing, by, "withdrawn", f"{by.actor.name} withdrew it." if standing.person != by.person else "")


def end_those_that_cannot_stand(rows: QuerySet[StandingApproval], *, by: Principal) -> None:
    """For good, so that none comes back with its giver's old role or with the organisation's old setting."""
    with changing(by):
        # All are judged first, since each change drops the facts that are cached.
        found = [(it, _why_it_ends(it), timedelta(days=snapshot().tenant.standing_days)) for it in rows]
        for standing, reason, longest in found:
            latest = timezone.now() + longest
            if reason:
                _end(standing, by, "ended", reason)
            elif standing.expires_at > latest:
                before, standing.expires_at = _describe(standing), latest
                standing.save(update_fields=["expires_at"])
                _record(standing, by, "shortened", before, _describe(standing))


def _why_it_ends(standing: StandingApproval) -> str:
    giver = standing.person
    if not giver.is_active:
        return "You no longer have access."
    if not snapshot().tenant.standing_days:
        return "The organisation has switched standing approvals off."
    run = _run_for(standing.agent_id, standing.covers, giver)
    return why_no_say(run, standing.covers, giver.pk, admin=giver.is_admin)


def _end(standing: StandingApproval, by: Principal, change: str, reason: str) -> None:
    _record(standing, by, change, _describe(standing), None)
    notices.withdraw(_topic(standing.pk))
    if reason and standing.person.is_active:
        title = f"Your standing approval for {standing.agent} at {standing.connector} has ended"
        notices.notify([standing.person], "standing_approval", title, body=reason, link="/profile/approvals")
    standing.delete()


def tell_it_ran_out(run: RunFacts, standing_id: str) -> None:
    with tenant_scope(run.tenant.id):
        standing = StandingApproval.objects.including("agent", "connector", "person").get(pk=standing_id)
        body = f"Today's calls ({standing.calls_per_day:,}) are used up. Until midnight UTC, more wait for approval."
        _tell(standing, "has run out for today", body)


def organisations_with_any() -> set[str]:
    with all_tenants():
        return set(in_force().values_list("organisation_id", flat=True))


def sweep(*, by: Principal) -> None:
    """Warns of those about to end, and ends those whose giver has lost their say unannounced."""
    # Looked for without the organisation's lock, which calls need too.
    now, rows = timezone.now(), list(in_force())
    if lost := [it.pk for it in rows if _why_it_ends(it)]:
        end_those_that_cannot_stand(in_force().filter(pk__in=lost), by=by)
    if ending := [it.pk for it in rows if _is_due_a_warning(it, now)]:
        with changing(by):
            for standing in (it for it in in_force().filter(pk__in=ending) if _is_due_a_warning(it, now)):
                _tell(
                    standing, "ends soon", f"From {standing.expires_at:%F %R} UTC, its calls wait for approval again."
                )
                StandingApproval.objects.filter(pk=standing.pk).update(warned=True)


def _is_due_a_warning(standing: StandingApproval, now: datetime) -> bool:
    ahead = min((standing.expires_at - standing.given_at) / 4, _LONGEST_WARNING)
    return not standing.warned and standing.expires_at - ahead <= now


def _tell(standing: StandingApproval, news: str, body: str) -> None:
    people = [standing.person, *(notices.admins() if standing.calls_per_day else ())]
    title = f"{standing.person}'s standing approval for {standing.agent} at {standing.connector} {news}"
    link = page_urls.standing_approval(standing.pk)
    notices.notify(people, "standing_approval", title, body=body, link=link, topic=_topic(standing.pk))


def _topic(standing_id: str) -> str:
    return f"standing:{standing_id}"


def _describe(standing: StandingApproval) -> dict[str, object]:
    """The values that limits hold came from a call's arguments, so the audit log never has them."""
    read = Connector.objects.filter(pk__in=standing.after_reading).values_list("slug", flat=True)
    named = ("covers", "when", "calls_per_day", "after_webhooks", "expires_at")
    return {"tools": sorted(standing.tools), "after_reading": sorted(read)} | {
        it: getattr(standing, it) for it in named
    }


def _record(standing: StandingApproval, by: Principal, change: str, before: object, after: object) -> None:
    record(
        EventType.STANDING_APPROVAL_CHANGED,
        by,
        standing_approval=standing.pk,
        change=change,
        person=standing.person.email,
        agent=standing.agent.slug,
        connector=standing.connector.slug,
        tool=next(iter(standing.tools)) if len(standing.tools) == 1 else "",
        before=before,
        after=after,
    )
