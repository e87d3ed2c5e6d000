"""Reads a whole document. This takes a while, so a thread does it, or for a large one a side process."""

import hashlib
import json
import re
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from connectors.upstream.openapi.configuration import MAX_TOOLS, DocumentOutline, Importing, choices_for, taken_by
from connectors.upstream.openapi.document import Document, UnusableError, line, mapping, prose
from connectors.upstream.openapi.operations import Operation, read_operations
from connectors.upstream.openapi.parser import DocumentError
from connectors.upstream.openapi.security import requirements, sign_ins
from connectors.upstream.openapi.servers import servers_of
from connectors.upstream.openapi.tools import ToolMaker
from connectors.upstream.payload import side_process_errors
from connectors.upstream.source import Endpoint, Json
from people import offload
from people.fair import FairThreads
from people.packed import LARGE_BYTES

T = TypeVar("T")

# A parsed document takes many times its size in memory, so few are read at once.
_readers = FairThreads("openapi", size=2, share=1, idle_seconds=30)

# Not every GET is harmless: some log out, or revoke the key. Only these are called unasked.
_ABOUT_THE_CALLER = re.compile(r".*/(me|myself|whoami|user|account|profile|auth\.test)(\.json)?/?", re.I)
_LISTS = re.compile(r"(list|returns? a list|get all)(?![a-z])", re.I)
_TRIALS_CONSIDERED = 20
_GRACE_SECONDS = 30


@dataclass(slots=True)
class Imported:
    outline: DocumentOutline
    tools: list[Json] = field(default_factory=list)
    routes: dict[str, Json] = field(default_factory=dict)
    left_out: list[tuple[str, str]] = field(default_factory=list)
    trial: Json | None = None
    """The route of a read that takes no arguments, with which to try the key."""
    trial_is_open: bool = False
    """The document says that this read takes no key."""


def start_reading(read: Callable[..., T], content: bytes, *args: Any, seconds: float) -> Future[T]:
    """`read` is one of the two functions below, and `seconds` the limit that it keeps by itself."""

    def wait() -> T:
        if len(content) <= LARGE_BYTES:
            return read(content, *args)
        with side_process_errors():
            return offload.submit(read, content, *args, seconds=seconds + _GRACE_SECONDS).result()

    return _readers.submit(wait)


def outline_document(content: bytes, url: str, max_bytes: int, seconds: float) -> DocumentOutline:
    document = Document(content, max_bytes, seconds)
    return _outline(document, read_operations(document)[0], content, url)


def import_document(content: bytes, endpoint: Endpoint) -> Imported:
    wanted: Importing = endpoint.configuration
    document = Document(content, wanted.max_bytes, endpoint.limits.listing_seconds)
    operations, unread = read_operations(document, wanted.in_use.union(wanted.picked or ()))
    imported = Imported(_outline(document, operations, content, wanted.url), left_out=unread)
    maker = ToolMaker(document, imported.outline.about["servers"], endpoint.address, taken_by(endpoint))
    for operation in _chosen(operations, imported, wanted):
        document.check_time()
        try:
            tool, imported.routes[operation.name] = maker.make(operation)
            imported.tools.append(tool)
        except UnusableError as error:
            imported.left_out.append((operation.name, str(error)))
    if trial := _trial(document, operations, maker, wanted.test_operation):
        operation, imported.trial = trial
        imported.trial_is_open = bool(imported.outline.about["sign_ins"]) and _is_open(document, operation)
        imported.outline.about["test_read"] = json.dumps(imported.trial | {"open": imported.trial_is_open})
    return imported


def _outline(document: Document, operations: list[Operation], content: bytes, url: str) -> DocumentOutline:
    info, servers = mapping(document.root.get("info")), servers_of(document, url)
    about = {
        "title": line(info.get("title"), 80),
        "version": line(info.get("version"), 40),
        "openapi": document.version,
        "servers": servers,
        "sign_ins": sign_ins(document, operations, next(iter(servers), "")),
        "outside_references": document.outside_references()[:20],
    }
    listed = [
        {
            "name": operation.name,
            "id": line(operation.node.get("operationId")),
            "method": operation.method,
            "path": line(operation.path, 2000),
            "summary": _summary(operation),
            "tags": operation.tags,
        }
        for operation in operations
    ]
    return DocumentOutline(hashlib.sha256(content).hexdigest(), about, listed)


def _summary(operation: Operation) -> str:
    return line(prose(operation.node.get("summary") or operation.node.get("description")), 160)


def _chosen(operations: list[Operation], imported: Imported, wanted: Importing) -> list[Operation]:
    if wanted.picked is not None:
        picked, choices = set(wanted.picked), [choices_for(each) for each in imported.outline.operations]
        operations = [operation for operation, its in zip(operations, choices, strict=True) if its & picked]
        unknown = sorted(picked.difference(*choices))
        imported.left_out += [(choice, "It was picked, but the document has no such operation.") for choice in unknown]
    if (excess := len(operations) - MAX_TOOLS) <= 0:
        return operations
    dropped = {each.name for each in [each for each in operations if each.name not in wanted.in_use][-excess:]}
    reason = f"A connector holds at most {MAX_TOOLS} tools. Pick the operations that you need."
    imported.left_out += [(each.name, reason) for each in operations if each.name in dropped]
    return [each for each in operations if each.name not in dropped]


def _is_open(document: Document, operation: Operation) -> bool:
    return not all(requirements(document, operation) or [{}])


def _trial(
    document: Document, operations: list[Operation], maker: ToolMaker, named: str
) -> tuple[Operation, Json] | None:
    reads = [each for each in operations if each.method == "GET" and "{" not in each.path]
    if named:
        candidates = [each for each in reads if named in (each.name, each.request_line)]
    else:
        candidates = [each for each in reads if _ABOUT_THE_CALLER.fullmatch(each.path)]
        candidates += [each for each in reads if _LISTS.match(_summary(each)) or re.match("[Ll]ist", each.name)]
        # One that is open to anyone says nothing about the key.
        candidates.sort(key=lambda each: _is_open(document, each))
    for operation in candidates[:_TRIALS_CONSIDERED]:
        with suppress(UnusableError):
            tool, route = maker.make(operation)
            if "required" not in tool["inputSchema"] and tool["annotations"].get("readOnlyHint"):
                return operation, route
    if named:
        raise DocumentError(f"The test operation, {named}, must be a GET of this document that needs no arguments.")
    return None
