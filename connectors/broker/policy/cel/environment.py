"""What a rule can read and call. The checker, the gate and the editor's reference all go by these tables."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from connectors.broker.gate.reading import Reading
from connectors.broker.models import Origin
from connectors.registry.kinds import Kind
from connectors.toolsets.rules import Label
from people.levels import Risk

if TYPE_CHECKING:
    from connectors.broker.gate.facts import RunFacts, ToolFacts

BOOLEAN, NUMBER, TEXT, LIST, MAP, ANY = "true or false", "a number", "text", "a list", "a map", "anything"
ARGUMENTS = "arguments"


class Subject(NamedTuple):
    """A call, less its arguments."""

    run: "RunFacts"
    tool: "ToolFacts"
    team_names: Mapping[str, str]
    read: Reading | None
    """None where no one conversation is meant, as in a list of tools."""


class Variable(NamedTuple):
    type: str
    meaning: str
    read: Callable[[Subject], Any]
    """Gives a tuple for a list, so that answers can be kept by the values read. None is not known yet."""
    choices: tuple[str, ...] = ()
    lower_case: bool = False


def _teams(it: Subject) -> tuple[str, ...]:
    return tuple(sorted(it.team_names.get(pk, "") for pk in it.run.person.team_ids)) if it.run.person else ()


def _read(it: Subject) -> tuple[str, ...] | None:
    """What is unknown may have come from any of the agent's connectors."""
    if it.read is None:
        return None
    held = (*it.run.agent.tools, *it.run.agent.materials.values()) if it.read.unknown else ()
    return tuple(sorted({*it.read.slugs, *(tool.connector.slug for tool in held)}))


VARIABLES = {
    "tool": Variable(
        TEXT, "The tool's name on its server, or resources/read, prompts/get and the like.", lambda it: it.tool.name
    ),
    "kind": Variable(TEXT, "The tool's kind.", lambda it: str(it.tool.kind), tuple(Kind.values)),
    "risk": Variable(TEXT, "The tool's risk.", lambda it: str(it.tool.risk), tuple(Risk.values)),
    "connector": Variable(
        TEXT, "The connector's slug, such as acme-crm.", lambda it: it.tool.connector.slug, lower_case=True
    ),
    "agent": Variable(
        TEXT, "The agent's slug, such as sales-assistant.", lambda it: it.run.agent.slug, lower_case=True
    ),
    "person.email": Variable(
        TEXT,
        "Whom the run acts for, in lower case. Empty when it acts for no one person.",
        lambda it: it.run.person.email if it.run.person else "",
        lower_case=True,
    ),
    "person.teams": Variable(LIST, "The names of their teams.", _teams),
    "person.roles": Variable(
        LIST,
        "Their roles, in lower case.",
        lambda it: tuple(sorted(it.run.person.roles)) if it.run.person else (),
        lower_case=True,
    ),
    "person.admin": Variable(
        BOOLEAN, "Whether they are an admin.", lambda it: bool(it.run.person and it.run.person.admin)
    ),
    "run.origin": Variable(TEXT, "What started the run.", lambda it: str(it.run.origin), tuple(Origin.values)),
    "run.asked": Variable(BOOLEAN, "Whether a person asked. False for a trigger.", lambda it: it.run.asked),
    "run.front_end": Variable(
        TEXT,
        "The name of the front end that vouched for the person, or empty.",
        lambda it: it.run.opener.name if it.run.by_front_end else "",
    ),
    "conversation.read": Variable(
        LIST, "The slugs of the connectors read before this call, and (webhook) for a payload.", _read, lower_case=True
    ),
    "conversation.label": Variable(
        TEXT,
        "The strictest label of what was read before this call. Empty when nothing was.",
        lambda it: None if it.read is None else it.read.label,
        (*Label.values, ""),
    ),
}
GROUPS = ("person", "run", "conversation")


class Signature(NamedTuple):
    takes: tuple[str, ...]
    """For a method, what it is called on comes first."""
    gives: str


FUNCTIONS = {
    "has": Signature((ANY,), BOOLEAN),
    "size": Signature((ANY,), NUMBER),
    "int": Signature((ANY,), NUMBER),
    "double": Signature((ANY,), NUMBER),
    "string": Signature((ANY,), TEXT),
    "type": Signature((ANY,), ANY),
    "timestamp": Signature((TEXT,), ANY),
    "duration": Signature((TEXT,), ANY),
}
METHODS = {
    "size": Signature((ANY,), NUMBER),
    **dict.fromkeys(("contains", "startsWith", "endsWith", "matches"), Signature((TEXT, TEXT), BOOLEAN)),
    **dict.fromkeys(("lowerAscii", "trim"), Signature((TEXT,), TEXT)),
}
LOOPS = {"exists": BOOLEAN, "all": BOOLEAN, "exists_one": BOOLEAN, "filter": LIST, "map": LIST}
