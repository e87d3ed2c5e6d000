"""A request's body, written from the arguments as its route says."""

import base64
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx

from connectors.upstream import payload
from connectors.upstream.openapi import styles
from connectors.upstream.source import Json

escape = partial(quote, safe="")


class ArgumentError(Exception):
    """The arguments fit the schema, but cannot be sent safely. The message is for the agent."""


def body_value(route: Json, arguments: Json) -> Any:
    if "argument" in route:
        return arguments.get(route["argument"])
    return {route["fields"][argument]: value for argument, value in arguments.items() if argument in route["fields"]}


def encode_body(route: Json, value: Any) -> tuple[str, bytes]:
    """The media type and the bytes."""
    match route["encoding"]:
        case "json":
            for_lists = route.get("list_media_type") if isinstance(value, list) else None
            return for_lists or route["media_type"], payload.encode(value)
        case "raw":
            return route["media_type"], _file_bytes(value)
        case "form":
            pairs = [pair for name in value for pair in _field(route, name, value[name], escape)]
            return route["media_type"], "&".join(map("=".join, pairs)).encode()
    if not (parts := list(_parts(route, value))):  # httpx would send no form at all.
        return "multipart/form-data; boundary=empty", b"--empty--\r\n"
    form = httpx.Request("POST", "", files=parts)
    return form.headers["Content-Type"], form.read()


def _field(route: Json, name: str, value: Any, escape: styles.Escape) -> list[styles.Pair]:
    """With no style, a list repeats its name and an object is written as JSON."""
    if value is None:
        return []
    if style := route.get("styles", {}).get(name):
        return styles.as_pairs(name, value, style["style"], style["explode"], escape)
    if "json" in route.get("media_types", {}).get(name, "") and not isinstance(value, str):
        value = styles.as_json(value)
    return styles.as_pairs(name, value if isinstance(value, list) else [value], "form", True, escape)


def _parts(route: Json, fields: Json) -> Iterator[tuple[str, tuple[str | None, bytes, str | None]]]:
    for name, value in fields.items():
        media_type = route.get("media_types", {}).get(name, "")
        items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
        if name in route.get("files", ()):
            for file in items:
                about = file if isinstance(file, dict) else {}
                its_type = about.get("media_type") or media_type or "application/octet-stream"
                yield name, (about.get("filename") or name, _file_bytes(file), _checked(its_type))
            continue
        if name not in route.get("styles", ()) and any(isinstance(item, dict) for item in items):
            media_type = media_type or "application/json"
        for key, said in _field(route, name, value, str):
            yield key, (None, said.encode(), _checked(media_type) or None)


def _checked(media_type: str) -> str:
    if not (media_type.isascii() and media_type.isprintable()):
        raise ArgumentError("A file's media_type must be plain text, such as image/png.")
    return media_type


def _file_bytes(file: Any) -> bytes:
    if not isinstance(file, dict):
        return styles.word(file).encode()
    if "base64" not in file:
        return str(file.get("text", "")).encode()
    try:
        return base64.b64decode("".join(file["base64"].split()), validate=True)
    except ValueError:
        raise ArgumentError("A file's base64 is not valid base64.") from None
