"""Opening, handing on and ending runs."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audit import writer
from audit.rows import Row
from audit.types import EventType
from audit.writer import digest
from connectors.broker.access import RUN_TOKEN_PREFIX, Access, refuse_if
from connectors.broker.calls.expiry import lapse_waiting_calls
from connectors.broker.gate.checks import acts_for_asker, run_is_open, stays_local
from connectors.broker.gate.facts import Moment, RunFacts
from connectors.broker.gate.model_routing import can_be_pinned
from connectors.broker.gate.reading import NOTHING, WEBHOOK
from connectors.broker.gate.snapshot import Snapshot, snapshot
from connectors.broker.models import TRIGGERS, Call, Conversation, Origin, Reader, Run
from connectors.broker.store.batch import CallBatch
from people.changes import changing
from people.errors import Forbidden, Invalid, Problem
from people.models import Agent, HandOff, Person, Revision, Scope, Token, TokenAgent, TokenKind
from people.models.token import hash_token, new_token
from people.principal import Principal
from people.scope import tenant_scope


class Opened(NamedTuple):
    run: Run
    token: str


class RunRequest(NamedTuple):
    agent_slug: str
    origin: str = ""
    conversation: str = ""
    person_email: str = ""
    reader: str = Reader.PROGRAM


def open_run(agent_slug: str, *, by: Principal, session: SessionBase | None = None, **asked: str) -> Opened:
    """`session` is the browser session of a signed-in opener, with which the run will end."""
    [opened] = open_runs([RunRequest(agent_slug, **asked)], by=by, session=session)
    if isinstance(opened, Problem):
        raise opened
    return opened


def open_runs(
    requests: Sequence[RunRequest], *, by: Principal, session: SessionBase | None = None
) -> list[Opened | Problem]:
    """Each is judged by itself, and all are stored in the same few queries."""

    @cache
    def parties(slug: str, email: str) -> tuple[Agent, Person | None]:
        agent = _agent(slug)
        _require_reach(by.token, agent)
        return agent, _asker(by, email)

    answers: list[Opened | Problem] = []
    events = []
    keys = {it.conversation: digest(by.organisation.pk, it.conversation) for it in requests if it.conversation}
    with changing(by):
        facts, now = snapshot(), timezone.now()
        conversations = {it.key: it for it in Conversation.objects.filter(key__in=keys.values(), key__gt="")}
        for request in requests:
            try:
                origin = _origin(request.origin, by)
                agent, asker = parties(request.agent_slug, request.person_email)
                key = keys.get(request.conversation, "")
                conversation = conversations.get(key) or Conversation(key=key)
                run = Run(
                    organisation_id=by.organisation.pk,
                    agent=agent,
                    person_id=asker.pk if asker else facts.agent(agent.pk).sole_subject(now),
                    origin=origin,
                    reader=request.reader,
                    conversation=conversation,
                    opener_token=by.token,
                    expires_at=now + timedelta(seconds=settings.RUN_SECONDS),
                )
                if by.token is None:
                    _tie_to_session(run, by, session)
                opened, event = _admit(run, by, facts, pinned=conversation.pinned)
            except Problem as problem:
                answers.append(problem)
            else:
                conversations[key or conversation.pk] = conversation
                answers.append(opened)
                events.append(event)
        if events:
            Conversation.objects.bulk_create(it for it in conversations.values() if it._state.adding)
            Run.objects.bulk_create(it.run for it in answers if isinstance(it, Opened))
            writer.write(events)
    return answers


def _origin(origin: str, by: Principal) -> str:
    is_trigger = by.token is not None and by.token.kind == TokenKind.AGENT
    origin = origin or (Origin.SCHEDULE if is_trigger else Origin.ASK)
    if is_trigger and origin not in TRIGGERS:
        raise Forbidden("An agent's token opens only schedule, webhook and data_change runs.", code="trigger_only")
    if origin in TRIGGERS and not is_trigger:
        raise Forbidden(f"Only an agent's own token opens a {origin} run.", code="agent_token_required")
    return origin


def resume_run(agent_slug: str, *, by: Principal) -> str:
    """The id of a token's present run with the agent, for a client that cannot say where a conversation begins.

    All such runs of one person and agent share a conversation, so that no new token or client leaves review mode.
    """
    with tenant_scope(by.organisation.pk):
        agent = _agent(agent_slug)
        now, asker = timezone.now(), by.person.pk if by.person else None
        key = client_conversation_key(agent, asker)
        patience = agent.approval_seconds if asker else agent.trigger_approval_seconds
        run = Run(agent=agent, opener_token=by.token, person_id=asker or snapshot().agent(agent.pk).sole_subject(now))
        fit = Run.objects.filter(agent=agent, opener_token=by.token, person_id=run.person_id, conversation__key=key)
        present = fit.filter(ended_at=None, handed_on_from="", expires_at__gt=now + _margin(patience))
        ids = present.order_by("-pk").values_list("pk", flat=True)
        if found := ids.first():
            return found
        with changing(by):
            if found := ids.first():
                return found
            run.origin = Origin.ASK if asker else Origin.SCHEDULE
            run.reader = Reader.CLIENT
            run.conversation = Conversation.objects.get_or_create(key=key)[0]
            run.expires_at = now + timedelta(seconds=settings.RUN_SECONDS)
            return _start(run, by, pinned=run.conversation.pinned).run.pk


def client_conversation_key(agent: Agent, asker_id: str | None) -> str:
    # A list, so that no key that an opener can send has the same digest.
    return digest(agent.organisation_id, ["resumed", agent.pk, asker_id])


def open_reviewed_run(agent: Agent, origin: Origin, *, by: Principal, reader: Reader = Reader.PROGRAM) -> Opened:
    """A trigger that begins with outsider text. The caller has checked that `by` may start the agent."""
    with changing(by):
        run = Run(
            agent=agent,
            person_id=snapshot().agent(agent.pk).sole_subject(timezone.now()),
            origin=origin,
            reader=reader,
            conversation=Conversation.objects.create(read=NOTHING.plus(WEBHOOK).to_json()),
            opener_token=by.token,
            expires_at=timezone.now() + timedelta(seconds=settings.RUN_SECONDS),
        )
        return _start(run, by, pinned=False)


def open_inner_run(
    agent: Agent,
    origin: str,
    *,
    by: Principal,
    conversation: Conversation | None = None,
    session: SessionBase | None = None,
) -> Run:
    """For an agent that Patchbay runs itself. The caller has checked that `by` may start it, in that conversation.

    A repeat is its person's own ask, made ahead, and so outlives the session in which they set it.
    """
    with changing(by):
        run = Run(
            agent=agent,
            origin=origin,
            reader=Reader.PATCHBAY,
            conversation=conversation or Conversation.objects.create(),
            expires_at=timezone.now() + timedelta(seconds=settings.RUN_SECONDS),
        )
        if not run.asked:
            run.person_id = snapshot().agent(agent.pk).sole_subject(timezone.now())
        elif origin == Origin.REPEAT and by.person:
            run.person_id, run.opener_password = by.person.pk, snapshot().person(by.person.pk).password_digest
        else:
            _tie_to_session(run, by, session)
            run.person = by.person
        return _start(run, by, pinned=run.conversation.pinned).run


def take_over_run(run_id: str, *, by: Principal) -> Opened | None:
    """Makes `by` the opener of a trigger that is still open, with a new token that shuts the last holder out."""
    with changing(by):
        run = Run.objects.including("conversation").filter(pk=run_id, origin__in=TRIGGERS, ended_at=None).first()
        if run is None:
            return None
        token, moment = new_token(RUN_TOKEN_PREFIX), Moment(timezone.now(), pinned=run.conversation.pinned)
        run.token_hash, run.opener_token = hash_token(token), by.token
        if run_is_open(snapshot().run(run_id), moment) or stays_local(snapshot().describe_run(run), moment):
            return None
        run.save(update_fields=["token_hash", "opener_token"])
        Revision.advance([run.organisation_id], [Run._meta.db_table])
        return Opened(run, token)


def renewal_time(run: RunFacts) -> datetime:
    """When `resume_run` starts giving a new run. This one stays open for the approvals that wait in it."""
    return run.expires_at - _margin(run.agent.approval_seconds if run.asked else run.agent.trigger_approval_seconds)


def _margin(approval_seconds: int) -> timedelta:
    return timedelta(seconds=min(approval_seconds, settings.RUN_SECONDS / 2))


def hand_off(run_id: str, agent_slug: str, access: Access, *, by: Principal, reader: Reader = Reader.PROGRAM) -> Opened:
    with changing(by):
        facts = snapshot().run(run_id)
        access.actor_in(facts)
        moment = CallBatch([facts]).moment(facts)
        refuse_if(run_is_open(facts, moment) or acts_for_asker(facts), facts)
        parent, agent = Run.objects.including("opener_token").fetch(pk=run_id), _agent(agent_slug)
        if not HandOff.objects.filter(agent_id=parent.agent_id, target=agent).exists():
            raise Forbidden(f"{facts.agent.name} may not hand work on to {agent.name}.", code="handoff_not_allowed")
        _require_reach(parent.opener_token, agent)
        kept = ("person_id", "origin", "conversation_id", "opener_token", "opener_session", "opener_password")
        run = Run(agent=agent, handed_on_from=parent.pk, expires_at=parent.expires_at, reader=reader)
        run.answers_to_hosted = facts.answers_to_hosted or not can_be_pinned(facts)
        for name in kept:
            setattr(run, name, getattr(parent, name))
        return _start(run, by, pinned=moment.pinned)


def end_run(run_id: str, access: Access, *, by: Principal) -> None:
    with changing(by):
        access.actor_in(snapshot().run(run_id))
        end_runs(Run.objects.filter(pk=run_id), by=by)


def end_runs(runs: QuerySet[Run], *, by: Principal) -> None:
    """Ends the runs and their waiting approvals. Calls already sent finish."""
    with changing(by):
        still_open = runs.filter(ended_at=None, expires_at__gt=timezone.now())
        ended = partial(writer.event, EventType.RUN_ENDED, by.organisation.pk, by.actor)
        named = still_open.values_list("pk", "agent__slug", "person__email")
        writer.write([ended(run=id, agent=agent, person=person or "") for id, agent, person in named])
        # From the calls that wait, which are few, however many the runs have made.
        theirs = Exists(runs.filter(pk=OuterRef("run_id")))
        lapse_waiting_calls(Call.objects.filter(theirs), "run_ended", by=by)
        still_open.update(ended_at=timezone.now())


def session_digest(session: SessionBase) -> str:
    return hash_token(session.session_key or "")


def reaches(token: Token, agent: Agent) -> bool:
    if token.kind == TokenKind.AGENT:
        return token.agent_id == agent.pk
    if token.kind == TokenKind.VOUCH or token.named_agents_only:
        return TokenAgent.objects.filter(token=token, agent=agent).exists()
    return True


def _agent(slug: str) -> Agent:
    return Agent.objects.fetch(slug=slug.strip().lower())


def _require_reach(token: Token | None, agent: Agent) -> None:
    if token is None:
        return
    if token.kind == TokenKind.PERSON and Scope.ASK not in token.scopes:
        raise Forbidden("This token lacks the ask scope.", code="scope_required")
    if not reaches(token, agent):
        raise Forbidden(f"The opener's token is not for {agent.name}.", code="agent_not_allowed")


def _asker(by: Principal, email: str) -> Person | None:
    if by.token is None or by.token.kind != TokenKind.VOUCH:
        if email:
            raise Forbidden("Only a front end's token may name the person who asks.", code="front_end_only")
        return by.person
    person = Person.objects.filter(Person.ACTIVE, email=email.strip().lower()).first()
    if person is None:
        cause = "Nobody in this organisation has that email." if email else "A front end must say who is asking."
        raise Invalid.field("person", cause)
    return person


def _tie_to_session(run: Run, by: Principal, session: SessionBase | None) -> None:
    person = by.require_session("open a run without a token")
    if session is None or not session.session_key:
        raise Forbidden("Sign in again to open a run.", code="session_required")
    run.opener_session = session_digest(session)
    run.opener_password = snapshot().person(person.pk).password_digest
    run.expires_at = min(run.expires_at, session.get_expiry_date())


def _start(run: Run, by: Principal, *, pinned: bool) -> Opened:
    opened, event = _admit(run, by, snapshot(), pinned=pinned)
    run.save(force_insert=True)
    writer.write([event])
    return opened


def _admit(run: Run, by: Principal, present: Snapshot, *, pinned: bool) -> tuple[Opened, Row]:
    """Gives a run that may be opened its token, and its event. It stores neither."""
    token = new_token(RUN_TOKEN_PREFIX)
    run.token_hash = hash_token(token)
    facts, moment = present.describe_run(run), Moment(timezone.now(), pinned=pinned)
    refuse_if(run_is_open(facts, moment) or acts_for_asker(facts) or stays_local(facts, moment), facts)
    return Opened(run, token), writer.event(
        EventType.RUN_OPENED,
        by.organisation.pk,
        by.actor,
        run=run.pk,
        agent=facts.agent.slug,
        person=facts.person.email if facts.person else "",
        origin=run.origin,
        asked=run.asked,
        front_end=facts.opener.name if facts.by_front_end else None,
        handed_on_from=run.handed_on_from or None,
    )
