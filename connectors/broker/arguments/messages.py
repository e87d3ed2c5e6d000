"""Says what is wrong with each field, briefly, and never repeats a value."""

import difflib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from jsonschema_rs import ValidationError

from connectors.registry.schemas.invisible import visible
from connectors.registry.schemas.shapes import Path, Shape
from connectors.registry.schemas.tree import shorten

_MAX_OPTIONS = 8


def field_name(path: Path) -> str:
    name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
    return shorten(visible(name), 100) or "arguments"


def undeclared(path: Path, shape: Shape) -> tuple[Path, str]:
    return path, f"Not a known field. {_suggestion(str(path[-1]), sorted(shape.names), 'Known fields:')}".strip()


def explain(error: ValidationError, top: Shape) -> Iterator[tuple[Path, str]]:
    path: Path = tuple(error.instance_path)
    details = error.kind.as_dict()
    match error.kind.name:
        case "required":
            yield (*path, details["property"]), "Required."
        case "additionalProperties" | "unevaluatedProperties":
            for step in path:
                top = top.child(step)
            yield from (undeclared((*path, name), top) for name in details["unexpected"])
        case "type":
            yield path, _must_be(details["types"])
        case "enum":
            yield path, f"Not an allowed value. {_suggestion(error.instance, details['options'], 'Use one of')}"
        case "anyOf" | "oneOf" if (branches := getattr(error.kind, "context", None)) and all(branches):
            yield from _explain_alternatives(path, branches, top)
        case _:
            message = shorten(visible(error.message), 160)
            yield path, f"{message[:1].upper()}{message[1:]}."


def _explain_alternatives(path: Path, branches: list[list[ValidationError]], top: Shape) -> Iterator[tuple[Path, str]]:
    """The faults of the alternative that the caller most likely meant."""
    own = [[error for error in errors if tuple(error.instance_path) == path] for errors in branches]
    types = [[name for error in errors for name in error.kind.as_dict().get("types", ())] for errors in own]
    candidates = [errors for errors, wanted in zip(branches, types, strict=True) if not wanted]
    if not candidates:
        yield path, _must_be(name for wanted in types for name in wanted)
        return
    fixed = [error for errors in own for error in errors if error.kind.name == "const"]
    if len(fixed) == len(candidates):
        options = [error.kind.value for error in fixed]
        yield path, f"Not an allowed value. {_suggestion(fixed[0].instance, options, 'Use one of')}"
        return
    nearest = min(candidates, key=lambda errors: sum(5 if e.kind.name in ("const", "enum") else 1 for e in errors))
    for error in nearest:
        yield from explain(error, top)


def _must_be(types: Iterable[str]) -> str:
    return f"Must be of type {' or '.join(sorted(set(types), key=lambda name: (name == 'null', name)))}."


def _suggestion(given: Any, options: list[Any], lead: str) -> str:
    if isinstance(given, str):
        texts = {option[:100].lower(): option for option in islice(options, 1000) if isinstance(option, str)}
        for near in difflib.get_close_matches(given[:100].lower(), texts, n=1):
            if texts[near] != given:
                return f"Did you mean {_quoted(texts[near])}?"
    listed = ", ".join(map(_quoted, options[:_MAX_OPTIONS]))
    return f"{lead} {listed}{', …' if len(options) > _MAX_OPTIONS else '.'}" if options else ""


def _quoted(value: Any) -> str:
    return shorten(visible(json.dumps(value, ensure_ascii=False, default=str)), 60)
