"""Parses the body that places a call. It needs no settings, so a side process can do it for a large one."""

from typing import Any

from people.api.parsing import parse_object
from people.errors import Invalid


def tool_and_arguments(body: bytes, max_depth: int) -> tuple[str, dict[str, Any]]:
    sent = parse_object(body, max_depth)
    tool, arguments = sent.pop("tool", None), sent.pop("arguments", None)
    if not isinstance(tool, str) or not tool.strip():
        raise Invalid.field("tool", "Give the tool's name in `tool`.")
    if sent:
        raise Invalid.field(next(iter(sent))[:80], "A call has only the fields `tool` and `arguments`.")
    if isinstance(arguments, str):
        try:
            arguments = parse_object(arguments, max_depth, "`arguments`") if arguments.strip() else None
        except Invalid as error:
            raise _invalid_arguments(error.message) from None
    if not isinstance(arguments, dict | None):
        raise _invalid_arguments("`arguments` must be a JSON object, or a string that holds one.")
    return tool.strip(), arguments or {}


def _invalid_arguments(message: str) -> Invalid:
    problem = Invalid.field("arguments", message, code="invalid_arguments")
    problem.status = 422
    return problem
