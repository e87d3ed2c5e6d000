"""A tool of the Google source, and helpers for writing its JSON schema."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property

import jsonschema_rs

from connectors.upstream.google.discovery.table import Kind
from connectors.upstream.google.errors import GoogleInvalid
from connectors.upstream.google.session import GoogleSession
from connectors.upstream.source import Json

Run = Callable[[GoogleSession, Json], Awaitable[Json]]

TEXT: Json = {"type": "string"}
TEXTS: Json = {"type": "array", "items": TEXT}
FLAG: Json = {"type": "boolean"}
OFFSET: Json = {"type": "integer", "minimum": 0}

_ONE_ACCOUNT = {**TEXT, "description": "One alias"}
_ANY_ACCOUNTS = {"type": ["string", "array"], "items": TEXT, "description": "Alias, list or *"}


def text(description: str) -> Json:
    return {**TEXT, "description": description}


def one_of(*values: str) -> Json:
    return {**TEXT, "enum": list(values)}


def page_size(most: int) -> Json:
    return {"type": "integer", "minimum": 1, "maximum": most}


def record(properties: Json, *required: str) -> Json:
    needed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}


def with_account(schema: Json, kind: Kind) -> Json:
    account = _ANY_ACCOUNTS if kind == "read" else _ONE_ACCOUNT
    return {**schema, "properties": {**schema["properties"], "account": account}}


def listed(name: str, description: str, schema: Json, kind: Kind) -> Json:
    hints = {"readOnlyHint": True} if kind == "read" else {"destructiveHint": kind == "destructive"}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


def check(validator: jsonschema_rs.Validator, arguments: Json) -> None:
    try:
        json.dumps(arguments, ensure_ascii=False).encode()
        validator.validate(arguments)
    except jsonschema_rs.ValidationError as error:
        place = ".".join(map(str, error.instance_path)) or "the arguments"
        sentence = "".join(c for c in f"Check {place}: {error.message}"[:300] if c.isprintable())
        raise GoogleInvalid(f"{sentence}.") from None
    except (ValueError, RecursionError):
        raise GoogleInvalid("The arguments hold text that is not valid Unicode, or are nested too deeply.") from None


@dataclass(frozen=True)
class GoogleTool:
    name: str
    description: str
    service: str
    kind: Kind
    scopes: frozenset[str]
    """Any one of them is enough."""
    schema: Json
    run: Run
    recipients: Callable[[Json], list[str]]
    """Whom the arguments would reach. It raises `OutboundRefused` when they do not say."""
    safe: bool = False
    """A write that only adds, and tells nobody."""

    @property
    def definition(self) -> Json:
        return listed(self.name, self.description, with_account(self.schema, self.kind), self.kind)

    @cached_property
    def validator(self) -> jsonschema_rs.Validator:
        return jsonschema_rs.Draft202012Validator(self.schema)


@dataclass
class ToolShelf:
    """Collects one service's curated tools. A function's name and docstring are its tool's."""

    service: str
    read_scopes: frozenset[str]
    write_scopes: frozenset[str]
    tools: list[GoogleTool] = field(default_factory=list)

    def tool(
        self,
        kind: Kind,
        schema: Json,
        *,
        safe: bool = False,
        recipients: Callable[[Json], list[str]] = lambda arguments: [],
    ) -> Callable[[Run], Run]:
        def add(run: Run) -> Run:
            scopes = self.read_scopes if kind == "read" else self.write_scopes
            description = " ".join((run.__doc__ or "").split())
            self.tools.append(
                GoogleTool(run.__name__, description, self.service, kind, scopes, schema, run, recipients, safe)
            )
            return run

        return add
