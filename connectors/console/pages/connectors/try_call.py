"""Makes a real call through the broker, as the person who is signed in."""

from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from audit.ids import new_id
from connectors.broker import runs
from connectors.broker.access import Access
from connectors.broker.calls.dispatch import NOBODY, Listener
from connectors.broker.calls.intent import CallRequest
from connectors.broker.calls.pipeline import place_call
from connectors.broker.calls.reports import REDACTION_FAILED, Report
from connectors.broker.calls.stored import read_call
from connectors.broker.models import UNFINISHED, Call
from connectors.broker.names import full_name
from connectors.broker.runtime.db_threads import release_connection
from connectors.console.pages.connectors.schema_form import SchemaForm
from connectors.console.pages.connectors.server_text import result_parts
from connectors.console.pages.connectors.shaping import field_key
from connectors.registry.kinds import KIND_RANK, ToolState
from connectors.registry.models import Connector, Tool
from connectors.upstream import loop
from people import page_urls
from people.errors import Conflict, Forbidden
from people.middleware import PageRequest
from people.models import Agent
from people.offload import wait_unpacked
from people.principal import Principal


class CallChoices:
    """The tools and agents that can be tried, and the pair that was picked."""

    def __init__(self, connector: Connector, picked: QueryDict) -> None:
        self.connector, self.picked = connector, picked
        held = (
            connector.tools.filter(on=True, toolsets__gifts__isnull=False)
            .values_list("name", "kind", "state")
            .distinct()
        )
        self.tools = sorted(held, key=lambda each: (each[2] != ToolState.OK, KIND_RANK[each[1]], each[0]))
        names = [name for name, *_ in self.tools]
        name = picked.get("tool") if picked.get("tool") in names else next(iter(names), "")
        self.tool = Tool.objects.filter(connector=connector, name=name).first()
        self.agents = list(Agent.objects.filter(toolsets__tools=self.tool).distinct().order_by("name")) if name else []
        named = [agent for agent in self.agents if agent.slug == picked.get("agent")]
        self.agent = next(iter(named or self.agents), None)
        self.attempt = new_id()
        """Sent back with the form, so that sending it twice makes one call."""

    @property
    def version(self) -> str:
        """The form's fields go by position, so they move when an argument is fixed or set free."""
        return self.tool.digest + "".join(map(field_key, sorted(self.tool.fixed_arguments))) if self.tool else ""

    def form(self, data: QueryDict | None = None) -> SchemaForm:
        return SchemaForm(data, schema=self.tool.shown["input_schema"] if self.tool else {})


@dataclass(frozen=True)
class TriedCall:
    status: str
    message: str
    fix_url: str = ""
    details: str = ""
    call_id: str = ""
    approval_url: str = ""
    parts: list[dict[str, str]] = field(default_factory=list)
    withheld: bool = False
    result: dict[str, Any] | None = None

    @classmethod
    def of(cls, report: Report) -> "TriedCall":
        approval_url = page_urls.approval(report.approval["id"]) if report.approval else ""
        report.result = wait_unpacked(report.result)
        parts = result_parts(report.result or {})
        withheld = report.held_back or report.code == REDACTION_FAILED
        return cls(
            report.status,
            report.message,
            report.fix_url,
            report.details,
            report.id,
            approval_url,
            parts,
            withheld,
            report.result,
        )

    @property
    def waits(self) -> bool:
        return self.status in UNFINISHED


def answer_to(
    trial: CallChoices, arguments: dict[str, Any], request: PageRequest, listener: Listener = NOBODY
) -> TriedCall:
    tool, agent, picked, by = trial.tool, trial.agent, trial.picked, request.principal
    shown = (picked.get("tool"), picked.get("agent"), picked.get("digest"))
    # What was typed for one tool must never be sent to another.
    if not tool or not agent or shown != (tool.name, agent.slug, trial.version):
        raise Conflict("The tool or its agent changed while this page was open. Nothing was sent: check and try again.")
    try:
        run = runs.open_run(agent.slug, by=by, session=request.session).run
    except Forbidden as refusal:
        return TriedCall("refused", refusal.message, refusal.extra.get("fix_url") or "")
    call = CallRequest(full_name(trial.connector.slug, tool.name), arguments, picked.get("attempt", "")[:100])
    release_connection()
    size = sum(len(str(value)) for value in picked.values())
    answer = TriedCall.of(loop.run(place_call(run.pk, Access.of(by), call, size=size, listener=listener)))
    if not answer.waits:
        runs.end_run(run.pk, Access.of(by), by=by)
    return answer


def read_answer(call_id: str, by: Principal) -> TriedCall:
    return TriedCall.of(read_call(Call.objects.fetch(pk=call_id).pk, Access.of(by))[1])
