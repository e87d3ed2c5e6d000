"""An API's method table: the part of its Discovery document that judging, listing and calling need.

It is plain JSON, stored with the connector, so every process judges a call by the same table and none fetches it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from connectors.upstream.google.scopes import Bundle
from connectors.upstream.source import Json

Kind = Literal["read", "write", "destructive"]

# A read-only scope is no sign of a read: Google lists them for watches, which send data out, and for copies.
_POSTS_THAT_READ = re.compile(
    r"calendar\.freebusy\.query|drive\.files\.download|driveactivity\.activity\.query"
    r"|sheets\.spreadsheets\.(getByDataFilter|values\.batchGetByDataFilter|developerMetadata\.search)"
)
_DESTROYS = re.compile(r"(batch)?(delete|clear|remove|purge|empty|obliterate|destroy|trash|wipe|transfer)", re.I)
# These hand over mail that has not even arrived yet.
_HANDS_OVER = re.compile(
    r"gmail\.users\.settings\.(updateAutoForwarding|(delegates|filters|forwardingAddresses)\.create)"
)
_WIDE = re.compile("/auth/(cloud-platform|drive)")


def destroys(action: str) -> bool:
    return bool(_DESTROYS.match(action))


@dataclass(frozen=True, eq=False)
class Method:
    api: str
    id: str
    verb: str
    url: str
    """A template, such as `https://www.googleapis.com/drive/v3/files/{fileId}`."""
    description: str
    parameters: dict[str, Json]
    """By argument name: Google's `name` for it, its `location`, whether it is `required`, and its `schema`."""
    body: str
    """The name of the body's schema, if it takes one."""
    scopes: list[str]
    schemas: dict[str, Json] = field(repr=False)

    @cached_property
    def kind(self) -> Kind:
        if self.verb == "GET" or _POSTS_THAT_READ.fullmatch(self.id):
            return "read"
        if self.verb == "DELETE" or destroys(self.id.rpartition(".")[2]) or _HANDS_OVER.fullmatch(self.id):
            return "destructive"
        return "write"


@dataclass(frozen=True)
class Api:
    name: str
    version: str
    title: str
    digest: str
    """Of the table. Two tables are equal when their digests are."""
    table: Json = field(compare=False, repr=False)

    def to_json(self) -> Json:
        return {name: getattr(self, name) for name in ("name", "version", "title", "digest", "table")}

    @classmethod
    def from_json(cls, stored: Json) -> "Api":
        return cls(**stored)

    @cached_property
    def methods(self) -> list[Method]:
        return [Method(api=self.name, schemas=self.table["schemas"], **method) for method in self.table["methods"]]

    @cached_property
    def bundle(self) -> Bundle:
        """Few scopes that cover the methods. One that could also write is asked for only if the API is writable."""
        reads = [method.scopes for method in self.methods if method.kind == "read"]
        read = _cover([[scope for scope in scopes if re.search("read[-._]?only", scope)] for scopes in reads])
        rest = [it.scopes for it in self.methods if it.kind != "read" or read.isdisjoint(it.scopes)]
        return Bundle(read, _cover(rest))


def _cover(choices: list[list[str]]) -> frozenset[str]:
    """A scope of all of Drive or of the whole Cloud platform is taken only where a method has no other kind."""
    left = [[scope for scope in scopes if not _WIDE.search(scope)] or scopes for scopes in choices if scopes]
    chosen = set()
    while left:
        best = Counter(scope for scopes in left for scope in sorted(scopes)).most_common(1)[0][0]
        chosen.add(best)
        left = [scopes for scopes in left if best not in scopes]
    return frozenset(chosen)


def reachable(schemas: dict[str, Json], roots: Iterable[str]) -> dict[str, Json]:
    """The schemas that a body refers to, nearest first. Schemas may refer to themselves."""
    names = list(dict.fromkeys(roots))
    found = {name: schemas[name] for name in names}
    for name in names:
        for other in _references(schemas[name]):
            if other not in found:
                found[other] = schemas[other]
                names.append(other)
    return found


def _references(schema: Json) -> Iterator[str]:
    if "$ref" in schema:
        yield schema["$ref"].removeprefix("#/$defs/")
    for part in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")):
        if part:
            yield from _references(part)
