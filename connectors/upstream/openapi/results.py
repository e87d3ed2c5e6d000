"""An API's answer as a tool's result."""

import base64
import codecs
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.client import responses
from typing import Any

import httpx

from connectors.upstream import payload
from connectors.upstream.errors import SAID, UpstreamError
from connectors.upstream.http.headers import MAX_VALUE_LENGTH, charset_of
from connectors.upstream.mask import Mask, start_of
from connectors.upstream.openapi.bodies import TEXTUAL
from connectors.upstream.openapi.styles import as_json
from connectors.upstream.source import Json
from people.packed import LARGE_BYTES

_DETAIL_LENGTH = 4000
_SENTENCE_FIELDS = ("error_description", "message", "errorMessage", "detail", "error", "errors", "title", "msg")
PASSED_ON = ("Location", "Link", "Retry-After", "ETag", "X-Total-Count", "X-Next-Page", "Content-Range")
_OF_A_HEAD = ("Content-Type", "Content-Length", "Last-Modified")
_CHARSETS = re.compile(r"utf-(8|16|32).*|iso8859-\d+|cp\d+|(shift_jis|euc_|gb|big5|koi8|iso2022|mac-|tis-).*")
_NAMED_IN_MARKUP = re.compile(rb"""\s*<.{0,1000}?\b(?:encoding|charset)=["']?([\w-]{1,40})""", re.I | re.S)
_PICTURE = re.compile(rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)", re.S)
_UNNAMED = ("", "application/octet-stream")
_FOUND_ELSEWHERE = (302, 303, 307)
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

    @property
    def charset(self) -> str:
        """As a byte order mark says, or else the header, or else the text's own first tag."""
        if self.body.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return json.detect_encoding(self.body)
        named = charset_of(self.content_type)
        if "charset" not in self.content_type.lower() and (inside := _NAMED_IN_MARKUP.match(self.body[:2000])):
            named = inside[1].decode()
        with suppress(LookupError, ValueError):
            if _CHARSETS.fullmatch(charset := codecs.lookup(named).name):
                # Servers that say Latin-1 send Windows' quotes and euro sign, and browsers read them so.
                return "cp1252" if charset == "iso8859-1" else charset
        return "utf-8"

    def text(self, errors: str = "replace") -> str:
        return self.body.decode(self.charset, errors).removeprefix("\ufeff")

    def alone(self) -> "ApiAnswer":
        """Without the request, and without a second copy of the body, for a side process."""
        if len(self.body) <= LARGE_BYTES:
            return self
        bare = httpx.Response(self.response.status_code)
        bare.headers = self.response.headers
        return ApiAnswer(bare, self.body, self.mask)

    def failure(self) -> UpstreamError:
        error = UpstreamError(f"The API answered {self.status}.{self.said()}")
        return error.answered(self.response.status_code, self.response.headers)

    def said(self) -> str:
        """The API's own sentence, to follow one of ours."""
        text = self.text()
        document = payload.decode(text.encode())
        words = _sentence(document) if document is not None else "" if text.lstrip().startswith("<") else text
        return SAID + sentence if (sentence := self.mask.sentence(words)) else ""


def tool_error(message: str) -> Json:
    return {"content": [_block(message)], "isError": True}


def read_result(
    answer: ApiAnswer, *, method: str, read_only: bool, text_cap: int, max_depth: int, declared: Sequence[str] = ()
) -> Json:
    """`declared` are the headers that the document says the answer has."""
    status = answer.response.status_code
    if method == "GET" and status in _FOUND_ELSEWHERE and answer.response.headers.get("location"):
        said = f"The API answered {answer.status}, with a link to another host. Patchbay has not fetched it."
        result: Json = {"content": [_block(said)]}
    elif status >= 300 and status not in (303, 304):
        result = _failure(answer, may_have_run=not read_only and (status >= 500 or status == 302))
    elif not read_only and status < 300 and status != 202 and answer.body.strip() in (b"", b"[]"):
        result = {"content": [_block(f"Done: the API answered {answer.status}, with no content.")]}
    elif not answer.body:
        result = {"content": [_block(f"The API answered {answer.status}, with no content.")]}
    elif not answer.media_type or TEXTUAL.fullmatch(answer.media_type):
        result = _textual(answer, text_cap, max_depth, read_only=read_only)
    else:
        result = {"content": [_binary(answer)]}
    names = dict.fromkeys([*PASSED_ON, *declared, *(_OF_A_HEAD if method == "HEAD" else ())])
    if lines := [_header(name, said) for name in names if (said := answer.response.headers.get(name))]:
        # Ahead of a text that will be cut, since the way to the next page is what helps most then.
        result["content"].insert(0 if len(answer.body) > text_cap else len(result["content"]), _block("\n".join(lines)))
    return answer.mask.result(result)


def _header(name: str, said: str) -> str:
    """Whole or not at all: part of a link or a token is worse than none."""
    return f"{name}: {said}" if len(said) <= MAX_VALUE_LENGTH else f"The header {name} is too long to pass on."


def _failure(answer: ApiAnswer, *, may_have_run: bool) -> Json:
    lines = [answer.failure().message]
    if may_have_run:
        lines.append(_MAY_HAVE_RUN)
    # Which field was wrong is usually in the rest of the body, and an agent needs that to try again.
    document = payload.decode(answer.body) if len(answer.body) <= 16 * _DETAIL_LENGTH else None
    if document and not payload.deeper_than(document, 16) and isinstance(document, dict | list):
        lines.append(start_of(as_json(answer.mask.value(document)), _DETAIL_LENGTH))
    return tool_error("\n".join(lines))


def _textual(answer: ApiAnswer, text_cap: int, max_depth: int, *, read_only: bool) -> Json:
    try:
        text = answer.text("strict")
    except UnicodeError:
        return _undecodable(answer, text_cap)
    if not answer.media_type and ("\0" in text or _PICTURE.match(answer.body)):
        return {"content": [_binary(answer)]}
    # Past the cap the text is cut, and a whole copy beside it would undo that.
    document = payload.decode(text.encode()) if len(text) <= text_cap else None
    if document == [] and read_only:
        return {"content": [_block("Nothing was found: the API answered with an empty list.")]}
    if isinstance(document, dict) and not payload.deeper_than(document, max_depth - 1):
        return {"content": [_block(text)], "structuredContent": document}
    return {"content": [_block(text)]}


def _undecodable(answer: ApiAnswer, text_cap: int) -> Json:
    if not answer.media_type or _PICTURE.match(answer.body):
        return {"content": [_binary(answer)]}
    warning = (
        f"The answer is not valid {answer.charset} text. Each \ufffd in it stands for bytes that could not be read."
    )
    exact = [_binary(answer)] if len(answer.body) <= text_cap else []
    return {"content": [_block(warning), _block(answer.text()), *exact]}


def _binary(answer: ApiAnswer) -> Json:
    data, media_type = base64.b64encode(answer.body).decode(), answer.media_type or _UNNAMED[1]
    if answer.media_type in _UNNAMED and (picture := _PICTURE.match(answer.body)):
        media_type = f"image/{picture.lastgroup}"
    if (kind := media_type.partition("/")[0]) in ("image", "audio"):
        return {"type": kind, "data": data, "mimeType": media_type}
    return {"type": "resource", "resource": {"uri": "response:body", "mimeType": media_type, "blob": data}}


def _sentence(document: Any) -> str:
    for _ in range(5):
        if isinstance(document, list):
            document = document[0] if document else ""
        elif isinstance(document, dict):
            document = next((document[field] for field in _SENTENCE_FIELDS if document.get(field)), "")
    return document if isinstance(document, str) else ""


def _block(text: str) -> Json:
    return {"type": "text", "text": text}
