"""A document's bytes as plain JSON values, whether it was written as JSON or as YAML."""

import gc
import json
import re
from dataclasses import dataclass
from typing import Any

import yaml

from connectors.upstream.errors import UpstreamError
from connectors.upstream.yaml_nodes import slips_near

MAX_DEPTH = 200
MAX_PARTS = 2_500_000
"""Objects, lists and the keys and values in them. A few bytes make one, and each takes many more in memory."""

_WORDS = {
    spell(word): value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spell in (str.lower, str.title, str.upper)
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"[-+]?([0-9]{0,30}\.[0-9]{1,30}|[0-9]{1,30}(?=[eE]))([eE][-+]?[0-9]{1,2})?")
_NOT_TEXT = {
    b"\x1f\x8b": "This file is compressed. Unpack it, and give the JSON or YAML inside.",
    b"PK\x03\x04": "This is a zip archive or an Office file. Give the OpenAPI document itself, as JSON or YAML.",
    b"%PDF-": "This is a PDF, not an OpenAPI document. Ask the API's makers for its JSON or YAML.",
}
_MOST_PATH_FIELDS = 32
_HAND_WRITTEN = 4 * 1024 * 1024
"""Longer JSON comes from a program, which repeats no key. Looking for repeats takes half as much memory again."""
_TOO_DEEP = f"The document nests deeper than the limit of {MAX_DEPTH} levels"
TOO_MANY_PARTS = f"The document has more than the limit of {MAX_PARTS:,} parts."


class DocumentError(UpstreamError):
    """The document as a whole cannot be used."""

    @classmethod
    def too_large(cls, limit: int, how: str = "") -> "DocumentError":
        return cls(f"The document is larger than the limit of {limit:,} bytes{how}.")


class Spelled(float):
    """A YAML number that remembers how it was written: `1.10` may have been meant as text."""

    text: str


def make_room(content: bytes) -> None:
    """Frees earlier documents. Their requests hold them in cycles, and the collector counts objects, not bytes."""
    if len(content) > _HAND_WRITTEN:
        gc.collect()


def parse(content: bytes, limit: int) -> Any:
    make_room(content)
    if len(content) > limit:
        raise DocumentError.too_large(limit)
    for start, message in _NOT_TEXT.items():
        if content.startswith(start):
            raise DocumentError(message)
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DocumentError(f"The document is not UTF-8 text (line {line}). Save it as UTF-8 JSON or YAML.") from None
    first = re.search(r"\S", text)
    if first is None:
        raise DocumentError("The document is empty.")
    if first[0] == "<":
        raise DocumentError("This is a web page or XML, not an OpenAPI document. Look for a link to its JSON or YAML.")
    if text.startswith(("//", "/*"), first.start()):
        raise DocumentError("The document begins with a comment, which JSON does not allow. Remove it.")
    if first[0] not in "{[":
        return _parse_yaml(text, limit)
    if has_too_many_parts(content):
        raise DocumentError(TOO_MANY_PARTS)
    return _parse_json(text)


def has_too_many_parts(json_text: bytes) -> bool:
    """Judged without parsing, so a comma in a sentence counts too."""
    return sum(map(json_text.count, b"{[,:")) > MAX_PARTS


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False, object_pairs_hook=_object if len(text) <= _HAND_WRITTEN else None)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise DocumentError(f"The document is not valid JSON at {place}: {error.msg.removesuffix(' at')}.") from None
    except ValueError:
        raise DocumentError("The document holds a number that is too long to read.") from None
    except RecursionError:
        raise DocumentError(f"{_TOO_DEEP}.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    whole = dict(pairs)
    if len(whole) < len(pairs):
        whole = {}
        for key, value in pairs:
            _set(whole, key, value)
    return whole


def _set(mapping: dict[str, Any], key: str, value: Any) -> None:
    """Of a repeated key the last counts. But people write a path once for each method, and mean them all."""
    held = mapping.get(key)
    if key.startswith("/") and isinstance(held, dict) and isinstance(value, dict):
        value = held | value if len(held) + len(value) <= _MOST_PATH_FIELDS else value
    mapping[key] = value


def _parse_yaml(text: str, limit: int) -> Any:
    builder = _Builder(limit)
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.DocumentEndEvent):
                break
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"{error.problem}.{slips_near(text, line)}"
        raise DocumentError(f"The document is not valid YAML at line {line}: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise DocumentError(f"The document holds a control character at line {line}.") from None
    return next(iter(builder.open[0].value), None)


@dataclass(slots=True)
class _Open:
    value: Any
    anchor: str | None = None
    size_before: int = 0
    key: str | None = None


class _Builder:
    """Reads YAML 1.2, as OpenAPI asks. PyYAML's own loader reads 1.1, where `no` is false and a date is not text."""

    def __init__(self, limit: int) -> None:
        self.open = [_Open([])]
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.limit, self.size, self.parts = limit, 0, 0

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            parent = self.open[-1]
            is_key = parent.key is None and isinstance(parent.value, dict)
            value = _scalar(event.value) if event.implicit[0] and not is_key else event.value
            self.add(value, len(event.value) + 1, event)
            if event.anchor:
                self.anchors[event.anchor] = value, len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self.open) > MAX_DEPTH:
                raise DocumentError(f"{_TOO_DEEP} at line {_line(event)}.")
            self.open.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, self.size))
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self.open.pop()
            self.add(done.value, 1, event)
            if done.anchor:
                self.anchors[done.anchor] = done.value, self.size - done.size_before
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise DocumentError(f"The alias at line {_line(event)} names no anchor that ends before it.")
            self.add(*self.anchors[event.anchor], event)

    def add(self, value: Any, size: int, event: Any) -> None:
        self.size += size
        self.parts += 1
        if self.size > self.limit:
            raise DocumentError.too_large(self.limit, f" once its aliases are expanded (line {_line(event)})")
        if self.parts > MAX_PARTS:
            raise DocumentError(TOO_MANY_PARTS)
        parent = self.open[-1]
        if isinstance(parent.value, list):
            parent.value.append(value)
        elif parent.key is None:
            if isinstance(value, dict | list):
                raise DocumentError(f"The key at line {_line(event)} is not text. Put it in quotes.")
            parent.key = str(value)
        else:
            _put(parent.value, parent.key, value)
            parent.key = None


def _put(mapping: dict[str, Any], key: str, value: Any) -> None:
    if key != "<<":
        _set(mapping, key, value)
        return
    for merged in value if isinstance(value, list) else [value]:
        for name, part in merged.items() if isinstance(merged, dict) else ():
            mapping.setdefault(name, part)


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        number = Spelled(text)
        number.text = text
        return number
    return text


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
