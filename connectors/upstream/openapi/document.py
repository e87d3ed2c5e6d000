"""A parsed document, read leniently: real ones are seldom strictly valid."""

import json
import re
import time
from typing import Any
from urllib.parse import unquote

from connectors.upstream.errors import TimedOut
from connectors.upstream.openapi.parser import DocumentError, Spelled, parse
from connectors.upstream.source import Json

_MAX_HOPS = 20
_MARKUP = re.compile(r"</?(p|br|a|b|i|em|strong|code|ul|ol|li|span|div)(\s[^<>]{0,500})?/?>")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


class UnusableError(Exception):
    """One operation cannot become a tool. The message is the reason."""


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    """A scalar as it was written, for where text was meant but the quotes were left off."""
    if isinstance(value, Spelled):
        return value.text
    return value if isinstance(value, str) else json.dumps(value) if isinstance(value, int | float) else ""


def line(value: Any, limit: int = 200) -> str:
    """Short, on one line, and fit to be stored and shown."""
    return " ".join(_UNPRINTABLE.sub(" ", text(value)[: 4 * limit]).split())[:limit]


def prose(value: Any) -> str:
    return _MARKUP.sub(lambda tag: " " if tag[1] in ("br", "li") else "", text(value)[:8000]).strip()


def term(value: Any) -> str:
    """One of OpenAPI's own words, in lower case."""
    return text(value).strip().lower()


def flag(value: Any) -> bool:
    return term(value) == "true"


class Document:
    def __init__(self, content: bytes, limit: int, seconds: float) -> None:
        self._seconds, self._give_up_at = seconds, time.monotonic() + seconds
        self.root = mapping(parse(content, limit))
        self.version = _version(self.root)
        self.is_swagger = self.version.startswith("2")
        if not isinstance(self.root.get("paths") or {}, dict):
            raise DocumentError("The document's paths must be an object that maps each path to its operations.")

    def check_time(self) -> None:
        if time.monotonic() > self._give_up_at:
            raise TimedOut(f"Reading the document timed out at the limit of {self._seconds:g} seconds.")

    def find(self, reference: str) -> Any:
        self.check_time()  # Many references to one large part cost far more than the document's size suggests.
        if not reference.startswith("#"):
            raise UnusableError(f"It refers to {line(reference, 120)}, outside the document, which is never fetched.")
        found: Any = self.root
        for step in unquote(reference).split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            if isinstance(found, list) and re.fullmatch("[0-9]{1,9}", step) and int(step) < len(found):
                found = found[int(step)]
            else:
                found = mapping(found).get(step)
        if found is None or found is self.root:
            raise UnusableError(f"It refers to {line(reference, 120)}, which the document does not hold.")
        return found

    def resolve(self, node: Any) -> Json:
        """What a reference stands for, with whatever was written beside it."""
        node = mapping(node)
        for _ in range(_MAX_HOPS):
            if not isinstance(node.get("$ref"), str):
                return dict(node)
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = {**mapping(self.find(node["$ref"])), **beside}
        raise UnusableError("Its references go round in a circle.")

    def outside_references(self) -> list[str]:
        found = set()
        waiting: list[Any] = [self.root]
        while waiting:
            node = waiting.pop()
            if isinstance(node, dict):
                if isinstance(reference := node.get("$ref"), str) and not reference.startswith("#"):
                    found.add(line(reference.partition("#")[0], 120))
                node = node.values()
            waiting += [child for child in node if isinstance(child, dict | list)]
        return sorted(found)


def _version(root: Json) -> str:
    version = line(root.get("openapi") or root.get("swagger") or root.get("swaggerVersion"), 20)
    if re.match(r"2(\.0|$)|3(\.[012](\D|$)|$)", version):
        return version
    if version:
        raise DocumentError(f"The document is of version {version}. Patchbay reads OpenAPI 2.0 and 3.0 to 3.2.")
    if "item" in root and "info" in root:
        raise DocumentError("This is a Postman collection, not an OpenAPI document. Convert it to OpenAPI first.")
    raise DocumentError("This is not an OpenAPI document: it has no openapi or swagger field at the top.")
