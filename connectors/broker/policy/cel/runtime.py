"""The one place that uses the CEL library. It is imported on first use: it takes 16 MB."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from connectors.broker.policy.cel.parser import ConditionError, Node

if TYPE_CHECKING:
    from cel import Context, Program

_COMPLAINT = re.compile(r"ERROR: <input>:(\d+):(\d+): (?:Syntax error: )?(.{0,120})")
_KEPT_MATCHES = "_search"
"""As long as `matches`, so that nothing after it moves."""


@lru_cache(maxsize=128)
def _pattern(pattern: str) -> SchemaValidator:
    """The same linear-time engine as the library's."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


_EXTENSIONS: dict[str, Callable[..., Any]] = {
    "lowerAscii": lambda text: _text(text).encode().lower().decode(),
    "trim": lambda text: _text(text).strip(),
    _KEPT_MATCHES: lambda text, pattern: _pattern(pattern).isinstance_python(_text(text)),
}


def compiled(source: str) -> "Program":
    import cel

    try:
        return cel.compile(source)
    except ValueError as error:
        found = _COMPLAINT.search(str(error).replace(source, "", 1))
        if found is None:
            raise ConditionError("This is not valid CEL.") from None
        before = sum(len(line) + 1 for line in source.split("\n")[: int(found[1]) - 1])
        hint = r' Write a backslash as \\, or put r before the text: r"\d".' if "\\" in found[3] else ""
        at = min(before + max(int(found[2]) - 1, 0), len(source))
        raise ConditionError(f"This is not valid CEL: {found[3]}.{hint}", at) from None


def context(variables: Mapping[str, Any]) -> "Context":
    """Raises `ValueError` for a value that CEL cannot hold."""
    import cel

    return cel.Context(dict(variables), _EXTENSIONS)


def text_of(literal: Node) -> str:
    if "\\" not in literal.text and literal.text[0] not in "rR" and literal.text[:3] not in ('"""', "'''"):
        return literal.text[1:-1]
    return str(compiled(literal.text).execute())


def is_a_pattern(literal: Node) -> bool:
    try:
        _pattern(text_of(literal))
    except SchemaError:
        return False
    return True


def with_kept_patterns(source: str, matches: Iterable[Node]) -> str:
    """The library builds a pattern anew for each match, and its own `matches` cannot be replaced, so it is renamed."""
    for call in matches:
        source = source[: call.at] + _KEPT_MATCHES + source[call.at + len(call.text) :]
    return source
