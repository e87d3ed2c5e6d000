"""Requests, answers and routes of the fake Google."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qs

Json = dict[str, Any]


@dataclass
class FakeRequest:
    verb: str
    url: str
    """As Google would have seen it: host and path, still percent-encoded, without the query."""
    queries: dict[str, list[str]]
    headers: dict[str, str]
    body: bytes
    email: str = ""
    """Whose token it carried."""
    scopes: frozenset[str] = frozenset()

    def get(self, name: str, default: str = "") -> str:
        return self.queries.get(name, [default])[0]

    @property
    def json(self) -> Json:
        return dict(json.loads(self.body or b"{}"))

    @property
    def form(self) -> dict[str, list[str]]:
        return parse_qs(self.body.decode(errors="replace"))


class FakeAnswer(NamedTuple):
    status: int
    body: bytes = b""
    media_type: str = "application/json; charset=UTF-8"
    headers: tuple[tuple[str, str], ...] = ()


def as_json(document: Json, status: int = 200) -> FakeAnswer:
    return FakeAnswer(status, json.dumps(document).encode())


class RefusalError(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        errors = [{"domain": "global", "reason": reason, "message": message}]
        self.answer = as_json({"error": {"code": status, "message": message, "errors": errors}}, status)


def not_found(what: str = "Requested entity was not found.") -> RefusalError:
    return RefusalError(404, "notFound", what)


@dataclass
class FakeAccount:
    email: str
    subject: str
    zone: str = "Europe/London"
    files: dict[str, Json] = field(default_factory=dict)
    """Drive's metadata, with the content under `_bytes`, `_cells` (by tab) or `_tabs`."""
    drives: list[Json] = field(default_factory=list)
    mail: dict[str, Json] = field(default_factory=dict)
    events: dict[str, Json] = field(default_factory=dict)
    tasks: list[Json] = field(default_factory=list)


Handler = Callable[..., Json | FakeAnswer]


@dataclass
class FakeService:
    name: str
    root: str
    reads: str
    """The scopes, without their prefix, of which a read needs one. Those for writing also do."""
    writes: str
    routes: list[tuple[str, re.Pattern[str], Handler]] = field(default_factory=list)

    def route(self, verb: str, path: str, *, root: str = "") -> Callable[[Handler], Handler]:
        """The handler gets the account, the request and each `*` of the path."""

        def add(handler: Handler) -> Handler:
            pattern = re.escape((root or self.root) + path).replace(r"\*", "([^/:]+)")
            self.routes.append((verb, re.compile(pattern), handler))
            return handler

        return add


def paged(request: FakeRequest, items: list[Json], key: str, size_name: str) -> Json:
    start = int(request.get("pageToken", "page-0").removeprefix("page-"))
    end = start + int(request.get(size_name, "100"))
    return {key: items[start:end], **({"nextPageToken": f"page-{end}"} if end < len(items) else {})}


def read_mask(fields: str) -> Json:
    """`a,b(c)` as a tree: `{"a": {}, "b": {"c": {}}}`."""
    path: list[Json] = [{}]
    for name, mark in re.findall(r"([^,()]*)([,()]|$)", fields):
        node = path[-1]
        for step in filter(None, name.strip().split("/")):
            node = node.setdefault(step, {})
        path = [*path, node] if mark == "(" else path[:-1] if mark == ")" else path
    return path[0]


def masked(value: Any, mask: Json) -> Any:
    """Only the fields that were asked for, and never the fake's own, which start with an underscore."""
    if isinstance(value, list):
        return [masked(item, mask) for item in value]
    if not isinstance(value, dict):
        return value
    wanted = [name for name in value if not name.startswith("_") and (not mask or name in mask or "*" in mask)]
    return {name: masked(value[name], mask.get(name, {})) for name in wanted}
