"""Keeps a key that a server echoes from reaching anyone.

It searches for literal spellings. A pattern that allowed for escapes in the key would be shorter, but whoever chooses
both the key and the reply could make that pattern run for hours.

A key that is an ordinary word, such as `admin`, is hidden only when it is encoded or stands beside its name. So is the
value of a header that names a tenant or an account.
"""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol
from urllib.parse import quote

from connectors.upstream.secret_parts import is_ordinary, is_public_header

HIDDEN = "[hidden]"
NOTE = f"The server repeated a secret of this connector. Patchbay has put {HIDDEN} in its place."
SENTENCE_LENGTH = 400

_BEYOND_A_CUT = 2000
# A shorter key turns up inside ordinary words, so it is hidden only where it stands alone.
_DISTINCTIVE_LENGTH = 8
_PLAIN_RUN = re.compile(r"[A-Za-z0-9]+")
_ESCAPE_DIGITS = re.compile(r"(?<=%)[0-9A-F]{2}|(?<=\\u)[0-9a-f]{4}")
_URL_SAFE_BASE64 = str.maketrans("+/", "-_")
# What the common libraries leave alone in a URL, and what Go and .NET escape in JSON although they need not.
_LEFT_IN_URLS = ("", "/", "*", "!'()*", "!#$&'()*+,/:;=?@")
_ESCAPED_IN_JSON = [{ord(c): f"\\u{ord(c):04x}" for c in extra} for extra in ("", "<>&", "<>&'+`")]
_BETWEEN = r"""(?:[\\"'\s\[:=,+>]|&quot;|%[0-9A-F]{2}|value){1,24}"""
# A local server has its key in a variable, which the operator names.
_VARIABLE = r"(?-i:_(?:KEY|TOKEN|SECRET|PASSWORD))"


class Redacting(Protocol):
    """Neither method raises."""

    def short(self, text: str) -> str: ...

    async def long(self, text: str) -> str: ...


redacting: ContextVar[Redacting | None] = ContextVar("redacting", default=None)
"""Set during a call to a connector that redacts. A source needs it only before a cut, which could halve a value."""


def start_of(text: str, length: int) -> str:
    if (redaction := redacting.get()) is None:
        return text[:length]
    redacted = redaction.short(text[: length + _BEYOND_A_CUT])
    return (redacted if len(text) <= length + _BEYOND_A_CUT else redacted[: -_BEYOND_A_CUT // 10])[:length]


class Mask:
    def __init__(self, secrets: Iterable[str], named: Iterable[tuple[str, str]] = ()) -> None:
        """`named` are further secrets, each after the header, scheme or parameter that it is sent with."""
        self._named = [(name, secret) for name, secret in (*(("Bearer", it) for it in secrets), *named) if secret]
        self._secrets = {secret for _, secret in self._named}

    def also(self, named: Iterable[tuple[str, str]]) -> "Mask":
        return Mask([], [*self._named, *named])

    def value(self, value: Any) -> Any:
        """A JSON value without the key. Usually there is no echo, and the value itself comes back."""
        return self._walk(value) if self._secrets and self._may_echo(json.dumps(value)) else value

    def result(self, result: dict[str, Any]) -> dict[str, Any]:
        """A tool's result without the key. It says when it was changed, so that no agent takes the mark for data."""
        masked: dict[str, Any] = self.value(result)
        if masked is result or masked == result or not (isinstance(content := masked.get("content"), list) and content):
            return masked
        return {**masked, "content": [*content, {"type": "text", "text": NOTE}]}

    def text(self, text: str) -> str:
        if not self._may_echo(text):
            return text
        for spelling in self._spellings:
            if len(spelling) >= _DISTINCTIVE_LENGTH:
                text = text.replace(spelling, HIDDEN)
            else:
                text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(spelling)}(?![A-Za-z0-9])", HIDDEN, text)
        for beside in self._beside.values():
            text = beside.sub(rf"\1{HIDDEN}", text)
        return text

    def sentence(self, text: str) -> str:
        """A server's words, fit for a message: masked first, so that the cut cannot leave half a key."""
        start = self.text(text).strip()[: 100 * SENTENCE_LENGTH]
        visible = "".join(c for c in " ".join(start.split()) if c.isprintable())
        clean = self.text(visible)  # Dropping invisible characters can join the halves of a key.
        clean = start_of(clean, SENTENCE_LENGTH + 1)
        return clean if len(clean) <= SENTENCE_LENGTH else f"{clean[: SENTENCE_LENGTH - 1]}…"

    def _may_echo(self, text: str) -> bool:
        if any(map(text.__contains__, self._clues)):
            return True
        return any(word in text and self._beside[word].search(text) for word in self._words)

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        """The secrets that are ordinary words, each with its names."""
        guarded = {secret for name, secret in self._named if not is_public_header(name)}
        words = (secret for secret in self._secrets if secret not in guarded or is_ordinary(secret))
        return {word: {name.lower() for name, secret in self._named if name and secret == word} for word in words}

    @cached_property
    def _beside(self) -> dict[str, re.Pattern[str]]:
        def pattern(word: str, names: set[str]) -> re.Pattern[str]:
            name = "|".join([_VARIABLE, *("(?<![a-z])" + "[-_]".join(map(re.escape, it.split("-"))) for it in names)])
            return re.compile(rf"((?i:(?:{name}){_BETWEEN})){re.escape(word)}(?![A-Za-z0-9]|[.-]\d)")

        return {word: pattern(word, names) for word, names in self._words.items()}

    @cached_property
    def _clues(self) -> set[str]:
        """Escaping leaves letters and digits alone, so every spelling of a form holds its longest run of them."""
        forms = [form for secret in self._secrets for form in _in_base64(secret)]
        forms += self._secrets - self._words.keys()
        return {
            it if it.isalnum() and it.isascii() else max(_PLAIN_RUN.findall(it), key=len, default="") for it in forms
        }

    @cached_property
    def _spellings(self) -> list[str]:
        encoded = [form for secret in self._secrets for form in _in_base64(secret, padded=True)]
        forms = {*self._secrets, *encoded, *(form.translate(_URL_SAFE_BASE64) for form in encoded)} - self._words.keys()
        return sorted({spelling for form in forms for spelling in _spellings(form)}, key=len, reverse=True)

    def _walk(self, value: Any, beside: tuple[Any, ...] = ()) -> Any:
        """`beside` may name the value, as in `{name: value}`, `[name, value]` and `{"name": …, "value": …}`."""
        if isinstance(value, str):
            return HIDDEN if value in self._words and self._is_named(value, beside) else self.text(value)
        if isinstance(value, list):
            return [self._walk(item, (*beside[:2], before)) for before, item in pairwise([None, *value])]
        if isinstance(value, dict):
            return {
                self.text(name) if len(name) >= _DISTINCTIVE_LENGTH else name: self._walk(
                    item, (name, value.get("name") if name == "value" else None)
                )
                for name, item in value.items()
            }
        return HIDDEN if type(value) is int and str(value) in self._secrets and str(value) not in self._words else value

    def _is_named(self, word: str, beside: tuple[Any, ...]) -> bool:
        return any(isinstance(name, str) and self._beside[word].search(f"{name}={word}") for name in beside)


def _in_base64(secret: str, *, padded: bool = False) -> list[str]:
    """By itself, and at each offset inside a longer text. The first of those is how it starts by itself."""
    raw = secret.encode()
    if len(secret) < _DISTINCTIVE_LENGTH:
        return [b64encode(raw).decode()]
    inside = [
        b64encode(bytes(offset) + raw).decode()[first : (offset + len(raw)) * 4 // 3]
        for offset, first in enumerate((0, 2, 3))
    ]
    return [b64encode(raw).decode(), *inside] if padded else inside


def _spellings(form: str) -> set[str]:
    """The form escaped once or twice, in any pairing: a server may put JSON in an address, or an address in a page."""
    twice = {again for once in _escaped(form) for again in _escaped(once)}
    return twice | {_ESCAPE_DIGITS.sub(lambda digits: digits[0].swapcase(), text) for text in twice}


def _escaped(text: str) -> set[str]:
    """The text as it is, and as it would stand in a URL, in JSON or in HTML."""
    in_urls = {quote(text, safe=safe) for safe in _LEFT_IN_URLS}
    in_json = {
        json.dumps(text, ensure_ascii=only_ascii)[1:-1].translate(extra)
        for only_ascii in (True, False)
        for extra in _ESCAPED_IN_JSON
    }
    in_urls |= {each.replace("%20", "+") for each in in_urls}
    in_json |= {each.replace("/", "\\/") for each in in_json}
    return {text, html.escape(text), *in_urls, *in_json}
