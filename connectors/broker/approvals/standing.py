"""Standing approvals. One is given on a card, so that its giver has seen a real call of the tool."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from audit.types import Actor, EventType
from connectors.broker.calls.dispatch import Dispatch
from connectors.broker.gate.approval import binding, has_standing_approval, may_stand
from connectors.broker.gate.checks import decide
from connectors.broker.gate.facts import Moment
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.gate.target import at_each_account
from connectors.broker.mcp.auth import DOOR
from connectors.broker.models import Approval, Origin, Run, StandingApproval
from connectors.broker.names import full_name
from people.changes import changing, record
from people.errors import Invalid
from people.principal import Principal

LONGEST = timedelta(days=30)


def standing_approvals_of(by: Principal) -> QuerySet[StandingApproval]:
    standing = StandingApproval.objects.including("agent", "tool__connector")
    return standing.filter(person=by.person, expires_at__gt=timezone.now())


def is_on_offer(approval: Approval) -> bool:
    """Not for an MCP client's call: its conversation stays in review mode, so one would never cover the next."""
    run, about = snapshot().run(approval.run_id), approval.call.about
    tool = run.agent.tools_by_name.get(full_name(about["connector"], about["tool"]))
    if tool is None or tool.kind != about["kind"]:
        return False
    return "rules" not in about and may_stand(run, tool) and Actor(*about["actor"]).door != DOOR


def still_covers(standing: StandingApproval) -> bool:
    """False once the tool, its address, its key or the agent's approvers are not what they were when it was given."""
    ask = Run(
        agent_id=standing.agent_id, person_id=standing.person_id, origin=Origin.ASK, expires_at=standing.expires_at
    )
    run = snapshot().describe_run(ask)
    tool = run.agent.tools_by_name.get(full_name(standing.tool.connector.slug, standing.tool.name))
    moment = Moment(timezone.now(), calls_this_hour=defaultdict(int), calls_today=defaultdict(int))
    ways = at_each_account(run, tool) if tool else []
    return any(has_standing_approval(run, way, decide(run, way, moment), moment) for way in ways)


def give_standing_approval(dispatch: Dispatch, duration: timedelta, *, by: Principal) -> None:
    person, run, tool = by.require_session("give a standing approval"), dispatch.run, dispatch.tool
    if not may_stand(run, tool):
        message = "A standing approval covers only a write that you asked for and that needs nobody else's approval."
        raise Invalid.field("standing_hours", message)
    if held_by := dispatch.decision.ruling.held_by:
        message = f"The rule “{held_by[0].name}” asks for approval of each such call, so none can be given ahead."
        raise Invalid.field("standing_hours", message)
    if duration > LONGEST:
        raise Invalid.field("standing_hours", f"A standing approval lasts at most {LONGEST.days} days.")
    with changing(by):
        standing, _ = StandingApproval.objects.update_or_create(
            person=person,
            agent_id=run.agent.id,
            tool_id=tool.id,
            defaults={"binding": binding(tool, dispatch.decision), "expires_at": timezone.now() + duration},
        )
        _record(standing, by, after={"expires_at": standing.expires_at})


def withdraw_standing_approval(standing_id: str, *, by: Principal) -> None:
    with changing(by):
        standing = StandingApproval.objects.fetch(pk=standing_id, person=by.person)
        _record(standing, by, before={"expires_at": standing.expires_at}, after=None)
        standing.delete()


def _record(standing: StandingApproval, by: Principal, **change: object) -> None:
    record(
        EventType.STANDING_APPROVAL_CHANGED,
        by,
        person=standing.person.email,
        agent=standing.agent.slug,
        connector=standing.tool.connector.slug,
        tool=standing.tool.name,
        **change,
    )
