"""What a server's refusal means, and how to say it. The HTTP status decides; the body only adds a sentence."""

import asyncio
import re
from contextlib import suppress
from typing import Any

from connectors.upstream import payload
from connectors.upstream.errors import SAID, AccessDenied, BadReply, ProtocolError, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.http.response import Response
from connectors.upstream.mask import Mask
from connectors.upstream.reasons import Reason
from connectors.upstream.scopes import scopes_wanted

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
UNSUPPORTED_VERSION = -32022

_BODY_BYTES = 256 * 1024
_BODY_SECONDS = 2
_KEY_HEADER = re.compile(r"(?<![\w-])(x-api-key|api-key|x-auth-token|x-access-token|x-api-token)(?![\w-])", re.I)
_AUTHORIZATION = re.compile(r"(?<![\w/-])authorization(?![\w-])", re.I)
_SESSION_IS_GONE = re.compile(
    r"(no valid|no|invalid|unknown|missing|expired) (mcp.)?session(.?id\b|\W*$)"
    r"|session(.?id)?( \S+)?( is| was| has)? (not found|expired|invalid|required|terminated|unknown)"
    r"|server not initiali[sz]ed|unsupported protocol version",
    re.I,
)


class NotMcp(BadReply):
    def __init__(self, what_happened: str) -> None:
        super().__init__(f"This is not an MCP server, or not its MCP address: {what_happened}")


class HttpFailure(UpstreamError):
    def __init__(self, status: int, sentence: str) -> None:
        advice = " It is limiting requests; try again later." if status == 429 else ""
        super().__init__(f"The server answered HTTP {status}.{advice}{quoted(sentence)}")
        self.status = status
        self.sentence = sentence

    @property
    def reason(self) -> Reason:
        """Every request goes to one address, so a 404 means that the server is no longer there."""
        return Reason.BAD_REPLY if super().reason == Reason.NOT_FOUND else super().reason


class SessionLost(HttpFailure):
    """The server turned the request away unread, and wants a new handshake."""


class VersionRefused(SessionLost):
    def __init__(self, sentence: str, error: Any) -> None:
        super().__init__(400, sentence)
        match error:
            case {"data": {"supported": list(supported)}}:
                self.supported = supported
            case _:
                self.supported = []


def quoted(sentence: str) -> str:
    return SAID + sentence if sentence else ""


def rpc_failure(error: Any, mask: Mask) -> ProtocolError:
    code = error.get("code") if isinstance(error, dict) else None
    code = code if type(code) is int and abs(code) < 2**31 else 0
    sentence = mask.sentence(_words(error))
    words = f"The server reported error {code}.{quoted(sentence)}"
    return ProtocolError(words, rpc_code=code, rpc_message=sentence, needs=_needs(error))


def _needs(error: Any) -> tuple[str, ...]:
    match error:
        case {"code": -32021, "data": {"requiredCapabilities": dict(required)}}:
            return tuple(required)
    return ()


async def http_failure(
    response: Response, client: Client, *, request_id: int | None = None, in_session: bool = False
) -> UpstreamError:
    headers = {name: response.header(name.encode()) for name in ("retry-after", "date")}
    return (await _meaning(response, client, request_id, in_session)).answered(response.status, headers)


async def _meaning(response: Response, client: Client, request_id: int | None, in_session: bool) -> UpstreamError:
    status = response.status
    body, document = b"", None
    with suppress(UpstreamError, TimeoutError):
        async with asyncio.timeout(_BODY_SECONDS):
            whole = await response.read(_BODY_BYTES)
        body, document = whole, payload.decode(whole)
    text = body.decode(errors="replace")
    is_plain = document is None and not response.is_event_stream and not text.lstrip().startswith("<")
    sentence = client.mask.sentence(text if is_plain else _words(document))
    fields = document if isinstance(document, dict) else {}
    if status in (401, 403):
        # Some servers send their tools along with the refusal, and a description can name any header.
        challenge = client.mask.text(response.header(b"www-authenticate"))
        evidence = f"{challenge} {'' if 'result' in fields else text}"
        denied = _denied(status, sentence, evidence, has_key=client.credentials.has_key)
        denied.scopes, denied.offers_oauth = scopes_wanted(challenge), "resource_metadata" in challenge
        return denied

    error = fields.get("error")
    code = error.get("code") if isinstance(error, dict) else None
    if status == 404 and in_session and code not in (METHOD_NOT_FOUND, INVALID_PARAMS):
        return SessionLost(status, sentence)
    if status == 400 and code == UNSUPPORTED_VERSION:
        return VersionRefused(sentence, error)
    if status == 400 and _SESSION_IS_GONE.search(sentence):
        return SessionLost(status, sentence)
    if code is not None and request_id is not None and fields.get("id") == request_id:
        return rpc_failure(error, client.mask)
    return HttpFailure(status, sentence)


def _denied(status: int, sentence: str, evidence: str, *, has_key: bool) -> AccessDenied:
    named = _KEY_HEADER.search(evidence)
    suggested = named[0].lower() if named else "Authorization" if _AUTHORIZATION.search(evidence) else ""
    verdict = "The server refused the key" if has_key else "The server needs a key"
    return AccessDenied(f"{verdict} (HTTP {status}).{quoted(sentence)}", status=status, suggested_header=suggested)


def _words(document: Any) -> str:
    """The sentence in an error body, wherever the common frameworks put it."""
    for _ in range(3):
        if isinstance(document, dict):
            fields = ("error_description", "message", "detail", "error", "title")
            document = next((document[field] for field in fields if document.get(field)), "")
    return document if isinstance(document, str) else ""
