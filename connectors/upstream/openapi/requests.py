"""Makes the request for a call, from the tool's route alone. No argument reaches past its own place in it."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from connectors.upstream.credentials import Headers
from connectors.upstream.http.headers import HeaderRefused, check_header
from connectors.upstream.openapi import styles
from connectors.upstream.openapi.paths import VARIABLE, Paths, climbs, has_separator, usually_has_slashes
from connectors.upstream.openapi.request_body import ArgumentError, body_value, encode_body, escape
from connectors.upstream.openapi.security import KEY_NAME, METHOD_OVERRIDE
from connectors.upstream.source import Json

MAX_TARGET = 32_000
_as_written = partial(quote, safe="!$%&'()*+,/:;=?@[]")
_escape_unreserved = partial(quote, safe=":/?@!$'()*,")


@dataclass(frozen=True, slots=True)
class ApiRequest:
    method: str
    target: str
    headers: Headers
    body: bytes


def build_request(
    route: Json, arguments: Json, base: str, paths: Paths, taken: frozenset[tuple[str, str]]
) -> ApiRequest:
    """`base` is the path and query of the connector's address, and `taken` is what the connector fills in itself."""
    if route.get("fixed"):
        _keep_off_fixed(route, arguments)
    given: dict[str, list[tuple[str, Json, Any]]] = {"path": [], "query": [], "header": [], "cookie": []}
    for argument, parameter in route["parameters"].items():
        value = parameter.get("default") if arguments.get(argument) is None else arguments[argument]
        if value is not None and (parameter["in"], parameter["name"].lower()) not in taken:
            given[parameter["in"]].append(
                (argument, parameter, styles.as_json(value) if "json" in parameter else value)
            )

    base_path, _, base_query = base.partition("?")
    path, _, fixed_query = _path(route, given["path"], paths).partition("?")
    fixed = [pair for pair in f"{base_query}&{fixed_query}".split("&") if pair]
    barred = {name for place, name in taken if place == "query"} | {*route.get("key_parameters", ()), METHOD_OVERRIDE}
    barred |= {unquote(pair.partition("=")[0]).lower() for pair in fixed}
    query = "&".join([*fixed, *_pairs(given["query"], barred)])
    target = base_path.rstrip("/") + path + (f"?{query}" if query else "")
    if len(target) > MAX_TARGET:
        raise ArgumentError(f"The arguments make an address longer than the limit of {MAX_TARGET:,} characters.")

    headers = [("Accept", route["accept"]), *(_header(*each) for each in given["header"])]
    if given["cookie"] and ("header", "cookie") not in taken:
        headers.append(("Cookie", "; ".join(_pairs(given["cookie"], barred))))
    body = b""
    if "body" in route and (value := body_value(route["body"], arguments)) is not None:
        if route["body"]["encoding"] in ("form", "multipart") and METHOD_OVERRIDE in value:
            raise ArgumentError(f"The body cannot set {METHOD_OVERRIDE}.")
        if value or route["method"] not in ("GET", "HEAD"):
            media_type, body = encode_body(route["body"], value)
            headers.append(("Content-Type", media_type))
    return ApiRequest(route["method"], target, [(name.encode(), said.encode()) for name, said in headers], body)


def usual_slashes(route: Json | None) -> dict[str, str]:
    """By path argument, how a slash is sent unless an admin says otherwise."""
    route = route or {}
    return {
        argument: "encoded" if it.get("reserved") or usually_has_slashes(route["path"], it["name"]) else "refused"
        for argument, it in route.get("parameters", {}).items()
        if it["in"] == "path"
    }


def _keep_off_fixed(route: Json, arguments: Json) -> None:
    """An exploded object chooses its own names, and servers merge those of a path, a query and a form."""
    sent = {argument: _names_sent(route, argument, value) for argument, value in arguments.items()}
    fixed = {argument: sent.pop(argument) for argument in route["fixed"] if argument in sent}
    for argument, (own, chosen) in sent.items():
        for other, (its_own, its_chosen) in fixed.items():
            if _stems(chosen) & _stems(its_own | its_chosen) or _stems(own) & _stems(its_chosen):
                raise ArgumentError(f"{argument} cannot set {other}, which an admin has fixed.")


def _names_sent(route: Json, argument: str, value: Any) -> tuple[set[str], set[str]]:
    """The name that the document gives an argument, and those that its value chooses."""
    body = route.get("body", {})
    is_form = body.get("encoding") in ("form", "multipart")
    if parameter := route["parameters"].get(argument):
        name, style = parameter["name"], None if "json" in parameter else parameter
    elif argument in body.get("fields", ()):
        name = body["fields"][argument]
        style = body.get("styles", {}).get(name) if is_form else None
    elif is_form and isinstance(value, dict):
        fields = {**route, "parameters": {}, "body": {**body, "fields": {name: name for name in value}}}
        return set(), {it for name in value for names in _names_sent(fields, name, value[name]) for it in names}
    else:
        return set(), set()
    pairs = styles.as_pairs(name, value, style["style"], style["explode"], str) if style else []
    return {name}, {key for key, _ in pairs} - {name}


def _stems(names: set[str]) -> set[str]:
    """Frameworks ignore case, read `a[b]` as a part of `a`, and take a dot or a space for an underscore."""
    return {re.sub(r"[\W_]", "", re.split(r"[\[\x00]", name.lstrip("["))[0]).casefold() for name in names}


def _path(route: Json, given: list[tuple[str, Json, Any]], paths: Paths) -> str:
    filled = {}
    for argument, parameter, value in given:
        name = parameter["name"]
        said = styles.as_text(name, value, parameter["style"], parameter["explode"], escape)
        # Many servers decode a path before they route it, so an encoded slash is still a slash to them.
        if has_separator(said):
            how = route.get("slashes", {}).get(argument) or usual_slashes(route)[argument]
            if how == "refused":
                advice = "An admin can allow one on the tool's page."
                raise ArgumentError(f"{argument} is one part of a path, so it cannot hold a slash. {advice}")
            if has_separator(said.replace("%2F", "-")) and not parameter.get("reserved"):
                raise ArgumentError(f"{argument} cannot hold a backslash or an encoded slash. Write a plain slash.")
            said = said.replace("%2F", "/") if how == "plain" else said
        filled[name] = said
    pieces = VARIABLE.split(route["path"])
    if empty := [name for name in pieces[1::2] if not unquote(filled.get(name, "")).strip("/\\ \t\r\n")]:
        raise ArgumentError(f"{empty[0]} is part of the path, so it cannot be empty.")
    path = "".join(filled[piece] if at % 2 else _as_written(piece) for at, piece in enumerate(pieces))
    if filled:
        decoded = unquote(path.partition("?")[0])
        if climbs(decoded) or "\0" in decoded:
            raise ArgumentError("A part of a path cannot be one or two dots, or hold a NUL character.")
        slashed = [name for name in filled if has_separator(filled[name])]
        if rival := paths.rival(route["method"], route["path"].partition("?")[0], decoded, slashed):
            raise ArgumentError(f"These arguments spell the path of another operation, {rival}.")
    return path


def _pairs(given: list[tuple[str, Json, Any]], barred: set[str]) -> list[str]:
    found = []
    for argument, parameter, value in given:
        how = _escape_unreserved if parameter.get("reserved") else escape
        for name, said in styles.as_pairs(parameter["name"], value, parameter["style"], parameter["explode"], how):
            # An exploded object chooses its own names.
            stem = unquote(name).partition("[")[0].strip().lower()
            if stem in barred or KEY_NAME.fullmatch(stem):
                raise ArgumentError(f"{argument} cannot set {stem}, which is not this tool's to choose.")
            found.append(f"{name}={said}")
    return found


def _header(argument: str, parameter: Json, value: Any) -> tuple[str, str]:
    said = styles.as_text(parameter["name"], value, parameter["style"], parameter["explode"], str).strip()
    try:
        check_header(parameter["name"], said)
    except HeaderRefused as error:
        raise ArgumentError(f"{argument} is sent as a header. {error.message}") from None
    return parameter["name"], said
