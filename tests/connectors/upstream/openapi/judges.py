"""Validators that others wrote. Each reads the original document itself, and a request as it goes over the wire."""

import io
import json
import logging
import re
import warnings
from functools import cache
from urllib.parse import unquote, urlsplit

import jsonschema
import qs_codec
import yaml
from bravado_core.exception import SwaggerError
from bravado_core.request import IncomingRequest, unmarshal_request
from bravado_core.spec import Spec
from openapi_core import Config, OpenAPI
from openapi_core.contrib.werkzeug import WerkzeugOpenAPIRequest
from requests.structures import CaseInsensitiveDict
from werkzeug.datastructures import Headers
from werkzeug.test import EnvironBuilder

from tests.connectors.upstream.openapi.inventing import arguments_for
from tests.connectors.upstream.openapi.published import STRIPE, connectors_for, content_of

KEY = "a-key"


@cache
def judge_for(name):
    content = content_of(name)
    original = json.loads(content) if ".json" in name else yaml.load(content, yaml.CSafeLoader)
    return (Bracketed if name == STRIPE else Bravado if "swagger" in original else OpenApiCore)(original)


def verdicts(name):
    """For each operation, why its request is not accepted, with the fewest arguments or with all. Empty if it is."""
    judge, found = judge_for(name), {}
    for api, tool in [(each, tool) for each in connectors_for(name) for tool in each.tools.values()]:
        reasons = []
        for optional in (False, True):
            if (arguments := arguments_for(tool, optional=optional)) is None:
                reasons.append("No arguments were found that fit the tool's schema.")
            else:
                reasons.append(judge.objection(tool.route, api.request(tool.name, arguments, judge.base)))
        found[tool.name] = " ".join(max(reasons).split())[:300]
    return found


def as_received(request, origin="https://api.example.com"):
    path, _, query = request.target.partition("?")
    headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
    built = EnvironBuilder(path, origin, query, request.method, io.BytesIO(request.body), headers=headers)
    return built.get_request()


class OpenApiCore:
    def __init__(self, original):
        server = urlsplit(original.get("servers", [{"url": "/"}])[0]["url"])
        self.origin, self.base = f"https://{server.netloc or 'api.example.com'}", server.path or "/"
        self.api = OpenAPI.from_dict(original, config=Config(spec_validator_cls=None))
        schemes = original.get("components", {}).get("securitySchemes", {}).values()
        word = "Basic" if {scheme.get("scheme") for scheme in schemes} == {"basic"} else "Bearer"
        # The key is the connector's to add, after the request has been made from the arguments.
        self.keys = {"Authorization": f"{word} {KEY}"} | {it["name"]: KEY for it in schemes if it["type"] == "apiKey"}

    def objection(self, route, request):
        received = WerkzeugOpenAPIRequest(as_received(request, self.origin))
        received.parameters.header = Headers([*received.parameters.header.items(), *self.keys.items()])
        with warnings.catch_warnings(action="ignore"):  # It warns that it cannot check an OAuth scheme.
            errors = self.api.request_validator.iter_errors(received)
            return next((f"{error} {error.__cause__ or ''}" for error in errors), "")


class Bravado:
    def __init__(self, original):
        self.base = original.get("basePath", "/")
        self.spec = Spec(original, config={"validate_swagger_spec": False, "use_models": False})
        # It looks for models in every schema that jsonschema knows, and would fetch what those refer to.
        self.spec.resolver.handlers = dict.fromkeys(("http", "https"), _never_fetch)
        for address in [address for address in self.spec.resolver.store if address.startswith("http")]:
            del self.spec.resolver.store[address]
        logging.getLogger("bravado_core.model").setLevel(logging.ERROR)
        self.spec.build()

    def objection(self, route, request):
        operation = self.spec.get_op_for_request(route["method"], self.base.rstrip("/") + route["path"])
        received, incoming = as_received(request), IncomingRequest()
        path = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", self.base.rstrip("/") + route["path"])
        found = re.fullmatch(path, request.target.partition("?")[0])
        incoming.path = {name: unquote(value) for name, value in found.groupdict().items()}
        incoming.headers = CaseInsensitiveDict(received.headers.items())
        incoming.files, incoming.json = received.files, received.get_json
        incoming.query, incoming.form = (
            {name: values[0] if len(values) == 1 else values for name, values in given.lists()}
            for given in (received.args, received.form)
        )
        # Slack's document declares the key as a parameter too. It is no argument, so it is added here.
        for place in (incoming.headers, incoming.query, incoming.form):
            place.setdefault("token", KEY)
        try:
            unmarshal_request(incoming, operation)
        except (SwaggerError, jsonschema.ValidationError) as error:
            return str(error)
        return ""


def _never_fetch(address):
    raise AssertionError(f"A validator asked for {address}.")


def _spelled(pattern):
    return lambda _, value: isinstance(value, str) and re.fullmatch(pattern, value) is not None


def _enum(validator, allowed, value, schema):
    if value not in [each if isinstance(each, str) else json.dumps(each) for each in allowed]:
        yield jsonschema.ValidationError(f"{value!r} is not one of {allowed}")


_SPELLINGS = {"integer": _spelled(r"-?\d+"), "number": _spelled(r"-?\d+(\.\d+)?"), "boolean": _spelled("true|false")}
_FormValidator = jsonschema.validators.extend(
    jsonschema.Draft4Validator,
    {"enum": _enum},
    type_checker=jsonschema.Draft4Validator.TYPE_CHECKER.redefine_many(_SPELLINGS),
)


class Bracketed:
    """openapi-core rejects valid deepObject requests. So qs-codec decodes them, and every value is then text."""

    base = "/"

    def __init__(self, original):
        self.original = original

    def objection(self, route, request):
        operation = self.original["paths"][route["path"]][route["method"].lower()]
        path, _, query = request.target.partition("?")
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route["path"]), path)
        sent = {"path": {name: unquote(value) for name, value in found.groupdict().items()}, "query": _decode(query)}
        wanted = {place: _closed([it for it in operation.get("parameters", ()) if it["in"] == place]) for place in sent}
        ((media_type, body),) = operation["requestBody"]["content"].items()
        received = as_received(request)
        if request.body and received.mimetype != media_type:
            return f"The body is not {media_type}."
        if media_type == "multipart/form-data":
            files = {name: file.read().decode() for name, file in received.files.items()}
            sent["body"] = _decode(received.form.to_dict() | files)
        else:
            sent["body"] = _decode(request.body.decode())
        schema = {"properties": wanted | {"body": body["schema"]}, "components": self.original["components"]}
        return next((f"{it.json_path}: {it.message}" for it in _FormValidator(schema).iter_errors(sent)), "")


def _closed(parameters):
    required = [each["name"] for each in parameters if each.get("required")]
    listed = {each["name"]: each["schema"] for each in parameters}
    return {"properties": listed, "required": required, "additionalProperties": False}


def _decode(pairs):
    return qs_codec.decode(pairs, qs_codec.DecodeOptions(depth=20, parameter_limit=100_000))
