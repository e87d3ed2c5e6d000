"""Makes a tool of an operation: the definition that agents see, and the route by which a call becomes a request."""

import re
from contextlib import suppress
from urllib.parse import unquote

from connectors.upstream.http.headers import TOKEN
from connectors.upstream.openapi import swagger
from connectors.upstream.openapi.arguments import Arguments
from connectors.upstream.openapi.bodies import MEDIA_TYPE, read_body
from connectors.upstream.openapi.document import (
    Document,
    UnusableError,
    flag,
    line,
    mapping,
    prose,
    sequence,
    term,
    text,
)
from connectors.upstream.openapi.operations import Operation
from connectors.upstream.openapi.paths import VARIABLE, climbs
from connectors.upstream.openapi.results import PASSED_ON
from connectors.upstream.openapi.schemas import Schemas
from connectors.upstream.openapi.security import KEY_NAME, WithheldParameters
from connectors.upstream.openapi.servers import path_prefix
from connectors.upstream.source import Json

_READS, _WRITES = {"readOnlyHint": True}, {"readOnlyHint": False, "destructiveHint": False}
# A POST has no hints: many only search, and an admin may mark those as reads.
_HINTS = {"GET": _READS, "HEAD": _READS, "POST": {}, "DELETE": {"readOnlyHint": False, "destructiveHint": True}}
_DEFAULT_STYLES = {"path": "simple", "query": "form", "header": "simple", "cookie": "form"}
_SLASH_MARKS = ("allowReserved", "x-multi-segment", "x-ms-skip-url-encoding")
_OPENS_A_CHANNEL = re.compile(r".*/(exec|attach(/ws)?|port-?forward|shell|tunnel|proxy/\{path\})/?", re.I)
_TELLS_NOTHING = re.compile(r"set-cookie|content-(type|length)|access-control-.*|.*rate-?limit.*", re.I)


class ToolMaker:
    def __init__(self, document: Document, servers: list[str], address: str, taken: frozenset[tuple[str, str]]):
        self._document, self._servers, self._address = document, servers, address
        self._schemas = Schemas(document)
        self._withheld = WithheldParameters(document, taken)

    def make(self, operation: Operation) -> tuple[Json, Json]:
        """The tool as MCP lists one, and its route. Raises `UnusableError`."""
        if operation.method == "TRACE":
            raise UnusableError("A TRACE request only echoes what was sent, the key included.")
        self._document.resolve(operation.node)
        path = path_prefix(operation, self._servers, self._address) + operation.path.partition("#")[0]
        if climbs(unquote(path)) or not path.isprintable() or len(path) > 2000:
            raise UnusableError("Its path is too long, or holds a dot segment or an invisible character.")
        arguments = Arguments()
        parameters, body = self._inputs(operation, path)
        route: Json = {"method": operation.method, "path": path, "accept": self._accept(operation)}
        route["parameters"] = dict(self._parameter(each, arguments) for each in parameters)
        if sent := read_body(body, self._schemas, self._withheld, arguments):
            route["body"] = sent
        if self._withheld.in_query:
            route["key_parameters"] = self._withheld.in_query
        if headers := self._answer_headers(operation):
            route["answer_headers"] = headers
        tool = {
            "name": operation.name,
            "title": line(prose(operation.node.get("summary"))),
            "description": _description(operation),
            "inputSchema": self._schemas.completed(arguments.schema(), arguments.uses),
            "annotations": _hints(operation),
        }
        return tool, route

    def _inputs(self, operation: Operation, path: str) -> tuple[list[Json], Json]:
        """The parameters that become arguments, those of the path first, and the body."""
        document, variables = self._document, VARIABLE.findall(path)
        listed = [*sequence(operation.shared.get("parameters")), *sequence(operation.node.get("parameters"))]
        by_place = {("path", name): {"in": "path", "name": name, "type": "string"} for name in variables}
        for each in map(document.resolve, listed):
            place, name = term(each.get("in")), text(each.get("name"))
            if place not in _DEFAULT_STYLES and not (document.is_swagger and place in ("body", "formdata")):
                raise UnusableError(
                    f'Its parameter {line(name, 80)} is "in: {line(place, 40)}", which is no known place.'
                )
            by_place[place, name.lower() if place == "header" else name] = {**each, "in": place, "name": name}
        parameters, body = list(by_place.values()), document.resolve(operation.node.get("requestBody"))
        if document.is_swagger:
            parameters, body = swagger.respell(
                parameters, operation.node.get("consumes", document.root.get("consumes"))
            )
        elif content := mapping(body.get("content")):
            body["content"] = {media_type: document.resolve(media) for media_type, media in content.items()}
        wanted = [
            each
            for each in parameters
            if (each["name"] in variables if each["in"] == "path" else each["name"] and each["in"] in _DEFAULT_STYLES)
            and not self._withheld.covers(each["in"], each["name"], text(each.get("description")))
        ]
        return wanted, body

    def _parameter(self, parameter: Json, arguments: Arguments) -> tuple[str, Json]:
        place, content = parameter["in"], mapping(parameter.get("content"))
        holder = mapping(next(iter(content.values()), parameter))
        schema = self._schemas.expand(holder.get("schema", parameter), arguments.uses)
        if description := prose(parameter.get("description")):
            schema["description"] = description
        style = line(parameter.get("style")) or _DEFAULT_STYLES[place]
        if style == "cookie":
            raise UnusableError(f"Its parameter {line(parameter['name'], 80)} is a cookie that must not be encoded.")
        route = {"in": place, "name": parameter["name"], "style": style}
        route["explode"] = flag(parameter.get("explode", style == "form"))
        if any("json" in media_type for media_type in content):
            route["json"] = True
        if any(flag(parameter.get(mark)) for mark in _SLASH_MARKS) or re.search(r"URL.encoded", description, re.I):
            route["reserved"] = place == "path" or flag(parameter.get("allowReserved"))
        required = flag(parameter.get("required"))
        # A server applies its own default to an optional query parameter. A header's is often a version that it needs.
        if "default" in schema and place != "path" and (required or place == "header"):
            route["default"], required = schema["default"], False
        return arguments.add(parameter["name"], place, schema, required=required or place == "path"), route

    def _answers(self, operation: Operation, *statuses: str) -> list[Json]:
        found = []
        for status, response in mapping(operation.node.get("responses")).items():
            with suppress(UnusableError):
                found += [self._document.resolve(response)] if status.startswith(statuses) else []
        return found

    def _answer_headers(self, operation: Operation) -> list[str]:
        """Those that the document declares, such as the next page's token. A key is never among them."""
        answers, always = self._answers(operation, "2", "3", "default"), {name.lower() for name in PASSED_ON}
        declared = {name.lower(): name for answer in answers for name in mapping(answer.get("headers"))}
        return [
            name
            for lower, name in sorted(declared.items())
            if TOKEN.fullmatch(name)
            and not (lower in always or _TELLS_NOTHING.fullmatch(name) or KEY_NAME.fullmatch(name))
            and not self._withheld.covers("header", name, "")
        ][:30]

    def _accept(self, operation: Operation) -> str:
        offered = list(map(text, sequence(operation.node.get("produces", self._document.root.get("produces")))))
        offered += [each for answer in self._answers(operation, "2") for each in mapping(answer.get("content"))]
        usable = sorted({each for each in offered if len(each) < 200 and MEDIA_TYPE.fullmatch(each)})
        if not usable or "application/json" in usable:
            return "application/json" if usable else "application/json, */*;q=0.8"
        return ", ".join([each for each in usable if "json" in each][:1] or usable[:10])


def _hints(operation: Operation) -> Json:
    """A GET that opens a shell or a tunnel gets none, so it is a write until an admin vouches for it."""
    hints = _HINTS.get(operation.method, _WRITES)
    connects = operation.node.get("x-kubernetes-action") == "connect" or _OPENS_A_CHANNEL.fullmatch(operation.path)
    statuses = mapping(operation.node.get("responses"))
    only_upgrades = "101" in statuses and not any(status.startswith("2") for status in statuses)
    return {} if hints is _READS and (connects or only_upgrades) else hints


def _description(operation: Operation) -> str:
    summary, detail = prose(operation.node.get("summary")), prose(operation.node.get("description"))
    said = detail if detail.startswith(summary.rstrip(".")) else f"{summary}\n\n{detail}".strip()
    return ("Deprecated. " if flag(operation.node.get("deprecated")) else "") + (said or operation.request_line)
