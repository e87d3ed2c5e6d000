"""What was said and done in one turn. Plain values, which are stored sealed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from audit.ids import new_id
from connectors.broker.models import Status
from connectors.upstream.source import Json
from people.levels import Clearance

PENDING, STARTED, DROPPED = "pending", "started", "dropped"
"""A step's own statuses. Once its call is placed, it has the call's."""

_NEVER_SENT = (PENDING, Status.REFUSED, Status.REJECTED, Status.EXPIRED)
_KEY_REFUSED = ("upstream_error", "personal_key_rejected", "scope_missing")
"""With a link to the fix, these say that the system turned the key away, and so did nothing."""
_SHORTFALLS: dict[str, str] = {
    Status.EXPIRED: "Not approved in time",
    Status.REJECTED: "A call was rejected",
    Status.REFUSED: "A call was refused",
    Status.FAILED: "A call failed",
    Status.TOOL_ERROR: "A call failed",
}


@dataclass
class Step:
    """One thing that the model asked for: a tool call, a search for tools or a hand-off."""

    request_id: str
    name: str
    arguments: Json
    id: str = field(default_factory=new_id)
    status: str = PENDING
    title: str = ""
    details: str = ""
    connector: str = ""
    tool: str = ""
    call_id: str = ""
    code: str = ""
    message: str = ""
    fix_url: str = ""
    told: str = ""
    """What the model is given as its outcome."""
    writes: bool = False
    needs_key: bool = False
    was_cut: bool = False
    """The whole of its result was kept, for the model to read on in."""
    clearance: str = Clearance.INTERNAL
    """What a model needs in order to read its outcome."""
    handed: "Work | None" = None

    @property
    def is_open(self) -> bool:
        return self.status in (PENDING, STARTED, Status.WAITING)

    @property
    def was_sent(self) -> bool:
        return self.status not in _NEVER_SENT

    @property
    def key_was_refused(self) -> bool:
        return self.status in (Status.FAILED, Status.TOOL_ERROR) and self.code in _KEY_REFUSED and bool(self.fix_url)

    @property
    def may_have_written(self) -> bool:
        if self.handed:
            return any(step.may_have_written for step in self.handed.steps)
        return self.writes and self.was_sent and not self.key_was_refused

    def end(self, status: str, message: str) -> None:
        """In Patchbay's own words."""
        self.status, self.message, self.told = status, message, message


@dataclass
class Round:
    """One reply of the model."""

    message: Json
    model: str = ""
    pinned: bool = False
    steps: list[Step] = field(default_factory=list)

    @property
    def text(self) -> str:
        return str(self.message["content"] or "")


@dataclass
class Work:
    """One agent's part in a turn, within one run."""

    run_id: str
    agent: str
    question: str
    delivery: str | None = None
    """A webhook's payload, which is outsider text."""
    rounds: list[Round] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        return [step for round in self.rounds for step in round.steps]

    @property
    def answer(self) -> str:
        return self.rounds[-1].text if self.rounds and not self.rounds[-1].steps else ""

    def every_step(self) -> Iterator[Step]:
        """Those of the agents that it handed work on to as well."""
        for step in self.steps:
            yield step
            if step.handed:
                yield from step.handed.every_step()

    @property
    def shortfall(self) -> str:
        """What an answer had to do without, in fixed words. A fault that a later call made good does not count."""
        steps = list(self.every_step())
        if any(step.needs_key for step in steps):
            return "Needs your key"
        latest = {(step.connector, step.tool or step.name): step for step in steps}
        undone = [step for step in steps if step.status in (Status.EXPIRED, Status.REJECTED)]
        return next((_SHORTFALLS[it.status] for it in (*undone, *latest.values()) if it.status in _SHORTFALLS), "")

    @property
    def run_ids(self) -> list[str]:
        return [self.run_id, *(step.handed.run_id for step in self.every_step() if step.handed)]

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Work":
        def step_of(it: dict[str, Any]) -> Step:
            return Step(**{**it, "handed": it["handed"] and cls.of(it["handed"])})

        rounds = [Round(**{**it, "steps": list(map(step_of, it["steps"]))}) for it in stored["rounds"]]
        return cls(**{**stored, "rounds": rounds})


@dataclass
class Transcript:
    work: Work
    steps_left: int
    began_pinned: bool = False
    ending: str = ""
    """Why there is no answer, for the person."""
    fix_url: str = ""
    unfinished: str = ""
    """What the model had written when the turn ended."""

    def rewind(self, run_id: str, steps: int) -> None:
        """For trying again. What may have changed a system stays, so that the model knows not to do it twice."""
        rounds = self.work.rounds
        while rounds and not any(step.may_have_written for step in rounds[-1].steps):
            rounds.pop()
        for round in rounds:
            for place, step in enumerate(round.steps):
                if step.key_was_refused or (step.needs_key and not step.was_sent):
                    round.steps[place] = Step(step.request_id, step.name, step.arguments)
        for step in self.work.every_step():
            step.needs_key = False
        self.work.run_id, self.steps_left = run_id, steps
        self.ending = self.fix_url = self.unfinished = ""

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Transcript":
        return cls(**{**stored, "work": Work.of(stored["work"])})
