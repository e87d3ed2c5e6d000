"""What a side process does with a large call: it parses the request, and checks the arguments."""

import json
from functools import lru_cache
from typing import Any

from audit.text import canonical
from connectors.broker.arguments.checker import ArgumentChecker, CheckedArguments
from connectors.broker.arguments.fixed import FixedArguments
from connectors.broker.arguments.repairs import edits
from connectors.registry.schemas.tree import Json
from people.api.parsing import parse
from people.packed import pack


def parse_message(body: bytes, max_depth: int) -> Any:
    """An MCP message or a batch, with the arguments of tool calls packed."""
    sent = parse(body, max_depth)
    for message in sent if isinstance(sent, list) else [sent]:
        match message:
            case {"method": "tools/call", "params": {"arguments": dict(arguments)} as params}:
                params["arguments"] = pack(arguments)
    return sent


def check(
    arguments: Json, definition: str | None, fixed: FixedArguments | None, email: str, organisation_id: str
) -> tuple[CheckedArguments, bytes]:
    """Also gives the text to digest. With no definition there is no such tool, and nothing to check."""
    if definition is None:
        checked = CheckedArguments(arguments, "", {})
    else:
        checker = _checker(definition)
        checked = fixed.check(checker, arguments, email) if fixed else checker.check(arguments)
    return checked, canonical(organisation_id, checked.arguments)


@lru_cache(maxsize=16)
def _checker(definition: str) -> ArgumentChecker:
    tool = json.loads(definition)
    return ArgumentChecker(tool["input_schema"], keep_nulls=edits(tool))
