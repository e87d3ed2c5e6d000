"""The tools that a model is shown: the run's offer or the three that search it, and the built-in ones."""

from collections.abc import Collection

from connectors.assistant.llm.context import tokens_in
from connectors.assistant.turns.access import TurnAccess
from connectors.broker import offer
from connectors.broker.calls import reading_on
from connectors.broker.mcp import search_first
from connectors.broker.results.uncut import READ_TOOL
from connectors.broker.search.rank import best_first
from connectors.upstream.source import Json
from people.errors import Invalid

HAND_OFF = "hand_off"
"""No connector's tool can have this name, which lacks both a double underscore and a digest."""

_HINTED_TOOLS_SHOWN = 20
_MOST_TOOLS = 128
"""OpenAI refuses a request with more."""


def definitions(
    standing: TurnAccess, hinted: Collection[str], question: str, room: int | None, *, may_hand_on: bool, has_cuts: bool
) -> list[Json]:
    """`hinted` holds the names of systems, whose tools come first. It may compute for a while.

    Tools that are too many, or take more than `room` tokens, are searched for instead.
    """

    def fits(shown: list[Json]) -> bool:
        return len(shown) <= _MOST_TOOLS and (room is None or tokens_in(shown) <= room)

    tools = standing.offer.tools
    first = [tool for tool in tools if tool.connector.name in hinted]
    built_in = [_hand_off(standing.colleagues)] if may_hand_on and standing.colleagues else []
    if has_cuts or reading_on.is_offered(standing.run, tools):
        built_in.append(_function(READ_TOOL, reading_on.DESCRIPTION, reading_on.SCHEMA))
    if not search_first.applies(standing.run.agent.discovery, len(tools)):
        in_order = [*first, *(tool for tool in tools if tool.connector.name not in hinted)]
        if fits(listed := [*(offer.describe(tool, "openai") for tool in in_order), *built_in]):
            return listed
    if len(first) > _HINTED_TOOLS_SHOWN:
        first = best_first(first, question[:1000])[:_HINTED_TOOLS_SHOWN]
    likely = [offer.describe(tool, "openai") for tool in first]
    fixed = [_function(it["name"], it["description"], it["inputSchema"]) for it in search_first.definitions(tools)]
    while likely and not fits([*likely, *fixed, *built_in]):
        likely.pop()
    return [*likely, *fixed, *built_in]


def hand_off_request(arguments: Json, standing: TurnAccess) -> tuple[str, str]:
    """The other agent's slug, and its task."""
    slug, task = str(arguments.get("agent")).strip().lower(), arguments.get("task")
    if slug not in standing.colleagues:
        raise Invalid(f"Work can be handed on only to: {', '.join(standing.colleagues) or 'nobody'}.")
    if not (isinstance(task, str) and task.strip()):
        raise Invalid("A hand-off needs a task, in words.")
    return slug, task


def _hand_off(colleagues: dict[str, str]) -> Json:
    named = "; ".join(f"{slug} is {name}" for slug, name in colleagues.items())
    properties = {
        "agent": {"type": "string", "enum": list(colleagues), "description": named},
        "task": {"type": "string", "description": "All that it needs to know. It cannot see this conversation."},
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return _function(HAND_OFF, "Gives a task to another agent, which has other tools, and returns its answer.", schema)


def _function(name: str, description: str, schema: Json) -> Json:
    return offer.vendor_tool("openai", name=name, description=description, input_schema=schema)
