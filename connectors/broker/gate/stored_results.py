"""Whether a run may still be given the result of an earlier call. Pure, like the gate."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from connectors.broker.gate.checks import Check, Refusal, decide
from connectors.broker.gate.facts import Moment, RunFacts, ToolFacts
from connectors.broker.names import full_name
from connectors.broker.policy.verdicts import NO_RULING

_REACH = (Check.GIVEN, Check.ASKER, Check.TOOLSET, Check.MODEL, Check.DELEGATION)


def tool_of(run: RunFacts, about: Mapping[str, Any]) -> ToolFacts | None:
    name = full_name(about["connector"], about["tool"])
    return run.agent.tools_by_name.get(name) or run.agent.materials.get(name)


def why_not_given(run: RunFacts, about: Mapping[str, Any], hourly_counter: str, now: datetime) -> Refusal | None:
    """The toolset, delegation and clearance must still admit the run. Limits and pauses bind only what is sent."""
    tool = tool_of(run, about)
    if tool and not hourly_counter.startswith(tool.connector.id):
        tool = None  # Another connector has taken the name.
    tools = [tool]
    if tool and tool.is_open_ended:
        did_the_job_of = [tool_of(run, {**about, "tool": name}) for name in about.get("overlaps", ())]
        tools = [replace(tool, risk=about["risk"]), *did_the_job_of]
    unspent = Moment.unspent(now)
    decisions = (decide(run, it, unspent, ruling=NO_RULING) for it in tools)
    return next(filter(None, (it.results.get(check) for it in decisions for check in _REACH)), None)
