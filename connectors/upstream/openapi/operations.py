"""A document's operations, each with a name that does not depend on their order."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass

from connectors.upstream.openapi.document import Document, UnusableError, line, mapping, sequence, text
from connectors.upstream.openapi.parser import DocumentError
from connectors.upstream.source import Json

METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace")
MAX_OPERATIONS = 50_000
_MAX_NAME = 128
_NOT_A_TOPIC = re.compile(r"|api|rest|v?\d[\d.-]*|.*\{.*")


@dataclass(slots=True)
class Operation:
    method: str
    path: str
    node: Json
    shared: Json
    """The path's own entry, with the parameters and servers that its operations have in common."""
    name: str = ""

    @property
    def request_line(self) -> str:
        return f"{self.method} {line(self.path, 2000)}"

    @property
    def tags(self) -> list[str]:
        """Where the document gives none, the path's first telling segment."""
        given = [tag for tag in (line(tag, 80) for tag in sequence(self.node.get("tags"))[:10]) if tag]
        return given or [line(part, 80) for part in self.path.split("/") if not _NOT_A_TOPIC.fullmatch(part)][:1]


def read_operations(document: Document, known: Set[str] = frozenset()) -> tuple[list[Operation], list[tuple[str, str]]]:
    """The operations, and each path that cannot be read with the reason. `known` are names that are relied on."""
    operations, unread = [], []
    for path, entry in mapping(document.root.get("paths")).items():
        if path.startswith("x-"):
            continue
        try:
            shared = document.resolve(entry)
        except UnusableError as error:
            unread.append((line(path), str(error)))
            continue
        for method, node in shared.items():
            if method.lower() in METHODS:
                operations.append(Operation(method.upper(), "/" + path.strip().lstrip("/"), mapping(node), shared))
        for method in [*(["QUERY"] if "query" in shared else []), *mapping(shared.get("additionalOperations"))]:
            unread.append((line(f"{method} {path}"), f"Patchbay does not send {line(method, 40)} requests."))
        if len(operations) > MAX_OPERATIONS:
            raise DocumentError(f"The document has more than the limit of {MAX_OPERATIONS:,} operations.")
    for operation in operations:
        operation.name = _own_name(operation)
        if "$ref" in operation.node:
            with suppress(UnusableError):  # Making its tool fails in the same way, and gives the reason.
                operation.node = document.resolve(operation.node)
            if operation.name not in known:
                operation.name = _own_name(operation)
    # Every namesake is renamed, so that none can take over the switch and the approvals of another.
    _tell_apart(operations, lambda each: each.name if each.name == _from_path(each) else _with_path(each))
    _tell_apart(operations, lambda each: f"{each.name[: _MAX_NAME - 9]}_{_digest(each.request_line)}")
    return operations, unread


def _tell_apart(operations: list[Operation], rename: Callable[[Operation], str]) -> None:
    counts = Counter(operation.name for operation in operations)
    for operation in operations:
        if counts[operation.name] > 1:
            operation.name = rename(operation)


def _own_name(operation: Operation) -> str:
    return _as_name(text(operation.node.get("operationId"))) or _from_path(operation)


def _from_path(operation: Operation) -> str:
    return _as_name(f"{operation.method.lower()} {operation.path.replace('{', 'by ')}")


def _with_path(operation: Operation) -> str:
    return _as_name(f"{operation.name} {_from_path(operation)}")


def _as_name(words: str) -> str:
    plain = unicodedata.normalize("NFKD", words[:2000]).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", plain).strip("_.-")
    return name if len(name) <= _MAX_NAME else f"{name[: _MAX_NAME - 9]}_{_digest(name)}"


def _digest(words: str) -> str:
    return hashlib.sha256(words.encode()).hexdigest()[:8]
