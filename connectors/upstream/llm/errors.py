"""The errors of a model's server, and which one an HTTP failure means."""

import asyncio
import re
from contextlib import suppress
from typing import Any

import httpx

from connectors.upstream import payload
from connectors.upstream.errors import AccessDenied, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.http.transport import read_whole
from connectors.upstream.llm import request_settings
from connectors.upstream.mask import Mask
from connectors.upstream.mcp.failures import quoted
from connectors.upstream.source import Json

_BODY_BYTES = 64 * 1024
_BODY_SECONDS = 2
_BUSY = re.compile(r"overloaded|rate_limit|^(429|503|529)$")
_CODE = re.compile(r"[a-z_]{1,40}")


class RequestRejected(UpstreamError):
    """The request is at fault, so sending it again will not help."""

    def __init__(self, message: str, vendor_code: str = "") -> None:
        super().__init__(message)
        self.vendor_code = vendor_code


class UsageRefused(RequestRejected):
    """The server may not know `stream_options`. Mistral, and some models at Azure and Databricks, refuse it."""


class Busy(UpstreamError):
    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.asked_wait = retry_after


class Garbled(UpstreamError):
    def __init__(self) -> None:
        super().__init__("The server's answer is not a chat completion. Check the model's address and its kind of API.")


def reported(error: Any, mask: Mask) -> UpstreamError:
    """For an error inside a reply that began well."""
    said = quoted(mask.sentence(_words(error)))
    if isinstance(error, dict) and any(_BUSY.search(str(error.get(name))) for name in ("type", "code")):
        return Busy(f"The server is too busy. Try again shortly.{said}")
    return UpstreamError(f"The server reported an error.{said}")


async def http_failure(response: httpx.Response, client: Client, sent: Json) -> UpstreamError:
    status, body = response.status_code, b""
    with suppress(UpstreamError, TimeoutError):
        async with asyncio.timeout(_BODY_SECONDS):
            body = await read_whole(response, _BODY_BYTES)
    document = payload.decode(body)
    if status in (401, 403):
        # Vendors quote a part of the key here, which no mask can recognise.
        verdict = "The server refused the key" if client.credentials.has_key else "The server needs a key"
        return AccessDenied(f"{verdict} (HTTP {status}).", status=status)
    text = body.decode(errors="replace") if document is None else _words(document)
    said = "" if text.lstrip().startswith("<") else quoted(client.mask.sentence(text))
    if status in (400, 413, 422):
        message = f"The server did not accept the request.{said}{request_settings.advice(said, sent)}"
        about_usage = status == 422 or b"stream_options" in body or b"include_usage" in body
        return (UsageRefused if about_usage else RequestRejected)(message, client.mask.text(_code(document)))
    if status in (429, 529):
        wait = response.headers.get("retry-after", "")
        return Busy(f"The server is limiting requests.{said}", wait if re.fullmatch("[0-9]{1,6}", wait) else "")
    advice = " Check the model's name, and its address, which often ends in /v1." if status in (404, 405) else ""
    return UpstreamError(f"The server answered HTTP {status}.{advice}{said}")


def _words(document: Any) -> str:
    for _ in range(4):
        if isinstance(document, list) and document:
            document = document[0]
        elif isinstance(document, dict):
            document = document.get("message") or document.get("error") or document.get("detail")
    return document if isinstance(document, str) else ""


def _code(document: Any) -> str:
    """Clients act on some, such as `context_length_exceeded`."""
    error = document.get("error") if isinstance(document, dict) else None
    code = error.get("code") if isinstance(error, dict) else None
    return code if isinstance(code, str) and _CODE.fullmatch(code) else ""
