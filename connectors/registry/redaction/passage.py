"""A text that is being searched. It may be JSON, hold JSON or be cut off in it, so it is never parsed as a whole."""

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

BLANK = "\0"
LOOKALIKES = "\u00a0\u2007-\u200a\u202f\u2010-\u2013\u2212\u3000\uff08-\uff1a\uff20"
"""Of spaces, hyphens, digits and the signs among them."""
MARK = re.compile(r"\[redacted(?: (?:secret|email|phone|card|IBAN|SSN))?(?: \d{1,7})?\]")

_STRING = re.compile(r'"(?<![\w\\]")((?:[^"\\\n]++|\\.)*+)"?')
_TO_AN_ESCAPE = re.compile(rf'(?:[^"]++|"(?<=[\w\\]")|"[^"\\\n]*+(?:"|(?!\\)))*+{_STRING.pattern}')
_ESCAPE = re.compile(r'(\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))|\\')
_SCALAR = re.compile(r"-?\d[\d.eE+-]*+|true|false|null")
_JSON = re.compile(rf'\s*+(?:"[^"\n]*+"\s*+|[{{\[](?:[\s{{}}\[\],:]++|"[^"\n]*+"|{_SCALAR.pattern})*+)')
_NUMBER_ENDS = re.compile(r"[\d.eE+-]{0,40}+(?=\s*+[,\]}])")
_NUMBER_STARTS = re.compile(r"[\d.eE+-]{0,40}+(?=\s*+[\[,:])")
_LOOKALIKE = re.compile(f"[{LOOKALIKES}\ud800-\udfff]")
_BRACKET = re.compile(r""""[^"\n]*+"|'(?<!\w')[^'"\n]*+'|[{}\[\]]""")
_SEPARATOR = re.compile(
    r"""(?:[ :]{1,3}(?=["']\s*:))?(?P<quote>["']?)(?:(?<=")\s*,\s*"[vV]alue")?"""
    r"""(?:(?<=")\s*:\s*|[*`]{0,2}[ \t]{0,60}+(?:=>|[:=])\*{0,2}[ \t]*)"""
)
_QUOTED = re.compile(r""""([^"\n]*+)|'((?:[^'\\\n]++|\\.)*+)""")
_LITERAL = re.compile(r"[^\s,}\]]*+")
_PARAMETER = re.compile(r"[^\s&;]*+")
_REST_OF_LINE = re.compile(r"(?:[^\r\n,;]++|[,;](?! ?[^\W\d]\w{0,40}[:=]))*+")
_NEXT_LINE = re.compile(r"\r?\n([ \t]*+(?:- )?)[^\r\n]*+")
_TAG_START = re.compile(r"<(?:[\w.-]++:)?\Z")
_TAG_END = re.compile(r"(?:\s[^<>]{0,200})?(?<!/)>")
_DECODER = json.JSONDecoder()


class Place(NamedTuple):
    start: int
    end: int
    bare: bool = False
    """It is a JSON value with no quotes of its own, so whatever takes its place needs them."""


class Passage:
    """Its views are as long as its text, so a place in one is a place in all."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.escaped = list(_escaped_strings(text)) if "\\" in text else []
        """The strings that hold an escape. Each is searched by itself, once decoded."""
        pieces: list[str] = []
        at = 0
        for start, end in self.escaped:
            pieces += text[at:start], BLANK * (end - start)
            at = end
        self._literal = MARK.sub(_blanked, "".join([*pieces, text[at:]]) if pieces else text)
        view = self._literal if text.isascii() else _LOOKALIKE.sub(_plain, self._literal)
        # Such an escape is left in a quoted Python value, where its letter would join the next word.
        self.view = view.replace("\\n", "\n\n").replace("\\r", "\n\n").replace("\\t", "  ") if "\\" in view else view
        self.ascii = self.view.encode("ascii", "replace")
        self._unclosed: set[str] = set()

    @cached_property
    def _strings(self) -> list[tuple[int, int]]:
        return [string.span(1) for string in _STRING.finditer(self.text)]

    @cached_property
    def is_json(self) -> bool:
        return bool(_JSON.fullmatch(self._literal))

    def decoded(self, start: int, end: int) -> str:
        try:
            return str(_DECODER.raw_decode(f'"{self.text[start:end]}"')[0])
        except ValueError:
            mended = _ESCAPE.sub(lambda escape: escape[1] or "\\\\", self.text[start:end])
            return str(json.loads(f'"{mended}"', strict=False))

    def for_pattern(self, *, with_quotes: bool) -> str:
        """In JSON each string stands on a line of its own, so that `.*` and `$` stop at its end."""
        text = self._literal.replace(BLANK, "\n").encode(errors="replace").decode()
        return text.replace('"', "\n") if self.is_json and not with_quotes else text

    def fitted(self, start: int, end: int) -> Iterator[Place]:
        """The places to replace for a match, such that JSON stays JSON."""
        if not self.is_json:
            yield self.number(start, end)
            return
        while start < end:
            index = bisect_right(self._strings, (start, len(self.text)))
            first, last = self._strings[index - 1] if index else (0, 0)
            if start < last:
                whole = self.text.find("\\", first, last) >= 0
                yield Place(first, last) if whole else Place(start, min(end, last))
                start = last
                continue
            following = self._strings[index][0] if index < len(self._strings) else len(self.text)
            while start > last and self.text[start - 1] not in ' \t\r\n[,:"' and self.text[start] not in " \t\r\n]},":
                start -= 1
            for scalar in _SCALAR.finditer(self.text, start, min(following, end + 400)):
                if scalar.start() >= end:
                    return
                yield Place(*scalar.span(), bare=True)
            start = following + (following < len(self.text) and self._strings[index][1] == following)

    def number(self, start: int, end: int) -> Place:
        """The whole JSON number that the place is part of, or else the place."""
        if (after := _NUMBER_ENDS.match(self.view, end)) and not self.string_end(start):
            before = _NUMBER_STARTS.match(self.view[max(start - 400, 0) : start][::-1])
            if before and _SCALAR.fullmatch(self.view, start - before.end(), after.end()):
                return Place(start - before.end(), after.end(), bare=True)
        return Place(start, end)

    def value_of(self, start: int, end: int, *, one_word: bool = False) -> Place | None:
        """What is given for the name at this place, as in JSON, YAML, XML, a query or a line of a form."""
        view = self.view
        tag = _TAG_START.search(view, max(start - 40, 0), start) if view[start - 1 : start] in "<:" else None
        if tag and (element := self._element(tag.start() + 1, end)):
            return element
        if not (separator := _SEPARATOR.match(view, end)):
            return None
        at, in_json = separator.end(), separator["quote"] == '"'
        limit = (not in_json and self.string_end(start)) or len(view)
        if quoted := _QUOTED.match(view, at, limit):
            return Place(*quoted.span(quoted.lastindex or 0))
        if view.startswith(("{", "["), at, limit):
            return None if one_word else Place(at, self.closing(at, limit), bare=in_json)
        is_parameter = one_word or separator[0] == "="
        rest = _LITERAL if separator["quote"] else _PARAMETER if is_parameter else _REST_OF_LINE
        stop = found.end() if (found := rest.match(view, at, limit)) else at
        if view[at:stop] in ("", "|", ">", "|-", ">-") and not (in_json or is_parameter):
            column = start - view.rfind("\n", max(start - 200, 0), start) - 1
            while (line := _NEXT_LINE.match(view, stop, limit)) and len(line[1]) > column:
                stop = line.end()
        return None if view[at:stop] in ("null", "None") else Place(at, stop, bare=in_json)

    def _element(self, start: int, end: int) -> Place | None:
        closing, limit = f"</{self.view[start:end]}>", self.string_end(start) or len(self.view)
        if closing in self._unclosed or not (tag := _TAG_END.match(self.view, end, limit)):
            return None
        if (stop := self.view.find(closing, tag.end())) < 0:
            self._unclosed.add(closing)
            return None
        return Place(tag.end(), min(stop, limit) if self.is_json else stop)

    def closing(self, start: int, limit: int) -> int:
        """Where the object or list that opens here ends."""
        depth = 0
        for token in _BRACKET.finditer(self.view, start, limit):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if not depth:
                return token.end()
        return limit

    def string_end(self, at: int) -> int:
        """Zero outside a string."""
        index = bisect_right(self._strings, (at, len(self.text)))
        return self._strings[index - 1][1] if index and at < self._strings[index - 1][1] else 0


def _escaped_strings(text: str) -> Iterator[tuple[int, int]]:
    at = 0
    while string := _TO_AN_ESCAPE.match(text, at):
        yield string.span(1)
        at = string.end()


def _blanked(mark: re.Match[str]) -> str:
    return BLANK * len(mark[0])


def _plain(lookalike: re.Match[str]) -> str:
    character = lookalike[0]
    if "\ud800" <= character <= "\udfff":
        return "\ufffd"
    return "-" if character in "\u2010\u2011\u2012\u2013\u2212" else unicodedata.normalize("NFKC", character)
