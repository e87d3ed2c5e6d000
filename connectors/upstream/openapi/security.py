"""How a document says to sign in, and which of its parameters are credentials rather than arguments."""

import re
from collections import Counter
from contextlib import suppress

from connectors.upstream.http.headers import HeaderRefused, check_header
from connectors.upstream.openapi.document import Document, UnusableError, flag, line, mapping, sequence, term, text
from connectors.upstream.openapi.operations import Operation
from connectors.upstream.openapi.servers import absolute
from connectors.upstream.scopes import MAX_SCOPES, is_scope
from connectors.upstream.source import Json

KEY_NAME = re.compile(r"(x[-_])?(api[-_]?(key|token|secret)|(access|auth|oauth|private)[-_]?token|authorization)", re.I)
_VAGUE_KEY_NAME = re.compile(r"(x-)?(token|key|auth)", re.I)
_ABOUT_SIGNING_IN = re.compile(r"\b(auth(entication|orization)?|access|api|bearer) (token|key)\b", re.I)
# A server or its proxy would obey these in place of the request's own method, path, host or caller.
_STEERING_HEADER = re.compile(
    r"cookie|forwarded|x-forwarded-.*|x-real-ip|x-(http-)?method(-override)?|x-(original|rewrite)-ur[il]|x-acting-for",
    re.I,
)
METHOD_OVERRIDE = "_method"
# The two ways in which documents say what goes before the key: `Token token=<key>`, and prepended with "token".
_PREFIX = re.compile(r"""\b(Token token=)|(?i:pre(?:pend|fix)(?:ed)?(?: with| by)?) ["'`](\w{1,20}) ?["'`]""")
_BY_A_PERSON = ("authorizationCode", "accessCode")


def schemes_of(document: Document) -> dict[str, Json]:
    declared = document.root.get("securityDefinitions") or mapping(document.root.get("components")).get(
        "securitySchemes"
    )
    schemes = {}
    for name, scheme in mapping(declared).items():
        with suppress(UnusableError):
            schemes[name] = document.resolve(scheme)
    return schemes


def requirements(document: Document, operation: Operation) -> list[Json]:
    return [mapping(each) for each in sequence(operation.node.get("security", document.root.get("security")))]


def sign_ins(document: Document, operations: list[Operation], base: str) -> list[Json]:
    """The ways that Patchbay can sign in, as connector settings: keys before OAuth, then the most used first."""
    together = Counter(tuple(each) for operation in operations for each in requirements(document, operation))
    uses = Counter(name for names in together.elements() for name in names)
    schemes = schemes_of(document)
    ways = []
    for name in sorted(schemes, key=lambda name: (_is_deprecated(schemes[name]), -uses[name], _rank(schemes[name])))[
        :20
    ]:
        usual = max((names for names in together if name in names), key=lambda it: (together[it], -len(it)), default=())
        further = [header for other in usual if other != name and (header := _header_of(schemes.get(other, {})))]
        ways += [way | ({"further_headers": further[:5]} if further else {}) for way in _ways(schemes[name], base)]
    ways.sort(key=lambda way: way["key_format"] == "oauth")
    return [way for position, way in enumerate(ways[:20]) if way not in ways[:position]]


def _is_deprecated(scheme: Json) -> bool:
    return flag(scheme.get("deprecated")) or "deprecated" in term(scheme.get("description"))


def _rank(scheme: Json) -> int:
    """Among equally used ways. A query is logged, and a key as Basic's user name is easily entered wrongly."""
    if term(scheme.get("in")) == "query":
        return 3
    if "basic" in (term(scheme.get("scheme")), term(scheme.get("type"))):
        return 2
    return 1 if "name" in scheme and not KEY_NAME.search(line(scheme["name"])) else 0


def _header_of(scheme: Json) -> str:
    name = line(scheme.get("name"), 100)
    is_header = (term(scheme.get("type")), term(scheme.get("in"))) == ("apikey", "header")
    return name if is_header and name.lower() != "authorization" and _may_be_set(name) else ""


def _ways(scheme: Json, base: str) -> list[Json]:
    kind, name, place = term(scheme.get("type")), line(scheme.get("name"), 100), term(scheme.get("in"))
    word = "basic" if kind == "basic" else line(scheme.get("scheme"), 40)
    bearer = {"key_format": "bearer", "header": "Authorization"}
    if kind == "apikey" and name:
        if place == "cookie":
            return [{"key_format": "prefix", "header": "Cookie", "key_prefix": f"{name}="}]
        if name.lower() == "authorization" and "bearer" in text(scheme.get("description")).lower():
            return [bearer]
        if place == "header" and (prefix := _PREFIX.search(line(scheme.get("description"), 2000))):
            return [{"key_format": "prefix", "header": name, "key_prefix": prefix[1] or prefix[2]}]
        return [{"key_format": "query" if place == "query" else "raw", "header": name}]
    if word.lower() in ("basic", "bearer"):
        return [{**bearer, "key_format": word.lower()}]
    if kind == "http" and word.lower() not in ("", "digest", "negotiate", "ntlm"):
        return [{**bearer, "key_format": "prefix", "key_prefix": word}]
    if kind in ("oauth2", "openidconnect"):
        return _oauth(scheme, base) or [bearer]
    return []


def _oauth(scheme: Json, base: str) -> list[Json]:
    flows = mapping(scheme.get("flows")) or {text(scheme.get("flow")): scheme}
    for name in (*_BY_A_PERSON, "clientCredentials", "application"):
        flow = mapping(flows.get(name))
        client: Json = {"token_endpoint": absolute(flow.get("tokenUrl"), base)}
        if name in _BY_A_PERSON:
            client["authorization_endpoint"] = absolute(flow.get("authorizationUrl"), base)
        else:
            client["grant"] = "client_credentials"
        if all(client.values()):
            client["scopes"] = list(filter(is_scope, mapping(flow.get("scopes"))))[:MAX_SCOPES]
            return [{"key_format": "oauth", "header": "Authorization", "oauth_client": client}]
    return []


class WithheldParameters:
    """The parameters that are never offered as arguments."""

    def __init__(self, document: Document, taken: frozenset[tuple[str, str]]) -> None:
        """`taken` is what the connector fills in itself: places, and names in lower case."""
        self._named = taken | {
            (term(scheme.get("in")), term(scheme.get("name"))) for scheme in schemes_of(document).values()
        }
        self.in_query = sorted(name for place, name in self._named if place == "query")

    def covers(self, place: str, name: str, description: str) -> bool:
        # Many servers read a form's fields and the query as one.
        if ("query" if place == "form" else place, name.lower()) in self._named or name == METHOD_OVERRIDE:
            return True
        if place == "header" and not _may_be_set(name):
            return True
        if place == "path":
            return False
        # In a body, a field such as api_key is as likely to be data: only its description tells.
        certain = bool(KEY_NAME.fullmatch(name))
        if certain and place != "form":
            return True
        return (certain or bool(_VAGUE_KEY_NAME.fullmatch(name))) and bool(_ABOUT_SIGNING_IN.search(description))


def _may_be_set(header: str) -> bool:
    try:
        check_header(header)
    except HeaderRefused:
        return False
    return not _STEERING_HEADER.fullmatch(header.replace("_", "-"))
