"""An API's answer as a tool's result."""

import base64
import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from http.client import responses
from typing import Any

import httpx

from connectors.upstream import payload
from connectors.upstream.http.headers import charset_of
from connectors.upstream.mask import Mask
from connectors.upstream.openapi.styles import as_json
from connectors.upstream.source import Json

_DETAIL_LENGTH = 4000
_TEXTUAL = re.compile(r"text/.*|.*(json|xml|yaml|javascript|urlencoded|graphql|csv).*")
_SENTENCE_FIELDS = ("error_description", "message", "errorMessage", "detail", "error", "errors", "title", "msg")
_PASSED_ON = ("Location", "Link", "Retry-After", "ETag", "X-Total-Count", "X-Next-Page", "Content-Range")
_OF_A_HEAD = ("Content-Type", "Content-Length", "Last-Modified")
_CHARSETS = re.compile(r"utf-(8|16|32).*|iso8859-\d+|cp\d+|(shift_jis|euc_|gb|big5|koi8).*")
_MAY_HAVE_RUN = "The change may or may not have been made. Check before repeating it."


@dataclass(frozen=True, slots=True)
class ApiAnswer:
    response: httpx.Response
    body: bytes
    mask: Mask

    @property
    def status(self) -> str:
        return f"HTTP {self.response.status_code} {responses.get(self.response.status_code, '')}".strip()

    @property
    def content_type(self) -> str:
        return str(self.response.headers.get("content-type", ""))

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()[:200]

    def text(self) -> str:
        charset = "utf-8"
        with suppress(LookupError, ValueError):
            charset = codecs.lookup(charset_of(self.content_type)).name
        return self.body.decode(charset if _CHARSETS.fullmatch(charset) else "utf-8", "replace").removeprefix("\ufeff")

    def said(self) -> str:
        """The API's own sentence, to follow one of ours."""
        text = self.text()
        document = payload.decode(text.encode())
        words = _sentence(document) if document is not None else "" if text.lstrip().startswith("<") else text
        return f" It said: {sentence}" if (sentence := self.mask.sentence(words)) else ""


def tool_error(message: str) -> Json:
    return {"content": [_block(message)], "isError": True}


def read_result(answer: ApiAnswer, *, method: str, read_only: bool, text_cap: int, max_depth: int) -> Json:
    status = answer.response.status_code
    if status >= 300 and status not in (303, 304):
        result = _failure(answer, may_have_run=not read_only and (status >= 500 or status == 302))
    elif not read_only and status < 300 and status != 202 and answer.body.strip() in (b"", b"[]"):
        result = {"content": [_block(f"Done: the API answered {answer.status}, with no content.")]}
    elif not answer.body:
        result = {"content": [_block(f"The API answered {answer.status}, with no content.")]}
    elif not answer.media_type or _TEXTUAL.fullmatch(answer.media_type.replace("openxml", "")):
        result = _textual(answer, text_cap, max_depth, read_only=read_only)
    else:
        result = {"content": [_binary(answer)]}
    names = _PASSED_ON + (_OF_A_HEAD if method == "HEAD" else ())
    if lines := [f"{name}: {said[:2000]}" for name in names if (said := answer.response.headers.get(name))]:
        # Ahead of a text that will be cut, since the way to the next page is what helps most then.
        result["content"].insert(0 if len(answer.body) > text_cap else len(result["content"]), _block("\n".join(lines)))
    return answer.mask.result(result)


def _failure(answer: ApiAnswer, *, may_have_run: bool) -> Json:
    lines = [f"The API answered {answer.status}.{answer.said()}"]
    if may_have_run:
        lines.append(_MAY_HAVE_RUN)
    # Which field was wrong is usually in the rest of the body, and an agent needs that to try again.
    document = payload.decode(answer.body) if len(answer.body) <= 16 * _DETAIL_LENGTH else None
    if document and not payload.deeper_than(document, 16) and isinstance(document, dict | list):
        lines.append(as_json(answer.mask.value(document))[:_DETAIL_LENGTH])
    return tool_error("\n".join(lines))


def _textual(answer: ApiAnswer, text_cap: int, max_depth: int, *, read_only: bool) -> Json:
    text = answer.text()
    # Past the cap the text is cut, and a whole copy beside it would undo that.
    document = payload.decode(text.encode()) if len(text) <= text_cap else None
    if document == [] and read_only:
        return {"content": [_block("Nothing was found: the API answered with an empty list.")]}
    if isinstance(document, dict) and not payload.deeper_than(document, max_depth - 1):
        return {"content": [_block(text)], "structuredContent": document}
    return {"content": [_block(text)]}


def _binary(answer: ApiAnswer) -> Json:
    data, kind = base64.b64encode(answer.body).decode(), answer.media_type.partition("/")[0]
    if kind in ("image", "audio"):
        return {"type": kind, "data": data, "mimeType": answer.media_type}
    return {"type": "resource", "resource": {"uri": "response:body", "mimeType": answer.media_type, "blob": data}}


def _sentence(document: Any) -> str:
    for _ in range(5):
        if isinstance(document, list):
            document = document[0] if document else ""
        elif isinstance(document, dict):
            document = next((document[field] for field in _SENTENCE_FIELDS if document.get(field)), "")
    return document if isinstance(document, str) else ""


def _block(text: str) -> Json:
    return {"type": "text", "text": text}
