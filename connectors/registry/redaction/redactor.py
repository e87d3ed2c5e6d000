"""Redacts one text or JSON value, and counts what it took out."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any

from connectors.registry.redaction.matching import letters_of, linear
from connectors.registry.redaction.passage import LOOKALIKES, MARK, Passage, Place
from connectors.registry.redaction.tables import columns

KINDS = {
    "secrets": "Secrets",
    "emails": "Email addresses",
    "phones": "Phone numbers",
    "cards": "Card numbers",
    "ibans": "IBANs",
    "ssns": "US social security numbers",
}
_MARKS = {
    "secrets": " secret",
    "emails": " email",
    "phones": " phone",
    "cards": " card",
    "ibans": " IBAN",
    "ssns": " SSN",
}
_DEEPEST = 12
"""Of JSON in a string of JSON."""
_LONGEST_KEY = 200
_SECONDS, _SECONDS_PER_CHARACTER = 0.25, 4e-6
_BETWEEN_LETTERS = r"[_ .'/#&()-]{0,3}"
_REST_OF_KEY = re.compile(r'[^"\n]{0,300}+"\s*+:')
_END_OF_WORD_BACKWARDS = re.compile(r"[_-]*+[^\W_]")
_ENCODERS = {only_ascii: json.JSONEncoder(ensure_ascii=only_ascii) for only_ascii in (True, False)}


class CannotRedact(Exception):
    """Its message holds nothing of the text."""


class Redactor:
    """A connector's setting, compiled."""

    def __init__(self, setting: Mapping[str, Sequence[str]]) -> None:
        from connectors.registry.redaction.kinds import CLUE, find  # Its libraries are large, and most never need them.

        self.find, self.kinds = find, frozenset(setting.get("kinds", ()))
        self.version = sha256(json.dumps(setting, sort_keys=True).encode()).hexdigest()[:16]
        self.names = frozenset(map(letters_of, setting.get("fields", ())))
        # Longest first, so that `name` does not hide `name_suffix`.
        spelt = "|".join(_BETWEEN_LETTERS.join(name) for name in sorted(self.names, key=len, reverse=True))
        self.fields: Any = linear(rf"(?i)(?:{spelt})[_?#)]{{0,2}}") if spelt else None
        self.patterns = [(linear(f"(?m){pattern}"), '"' in pattern) for pattern in setting.get("patterns", ())]
        self._clue = linear(rf"{CLUE}|[\\{LOOKALIKES}]" + (f"|(?i:{spelt})" if spelt else ""))
        self._setting = setting

    def may_find(self, text: str) -> bool:
        """One quick search, which spares most short texts all the others."""
        return bool(self.patterns or self._clue.search(text.encode(errors="replace")))

    def __reduce__(self) -> tuple[Any, ...]:
        """A side process compiles it once too."""
        return redactor_for, (self._setting,)


def redactor_for(setting: Mapping[str, Sequence[str]]) -> Redactor | None:
    return _compiled(json.dumps(setting)) if setting else None


@lru_cache(maxsize=128)
def _compiled(setting: str) -> Redactor:
    return Redactor(json.loads(setting))


_Change = tuple[Place, list[str], str]
"""Where, what was found there (a kind, `fields` or `patterns`), and its text if it was redacted by itself."""


class Redaction:
    """One use of a redactor, such as for all that a call brings back."""

    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor
        self.counts: Counter[str] = Counter()
        self.unchecked = 0
        """Images, sounds and files, which it cannot look into."""
        self._keys: dict[str, int] = {}

    def told(self) -> dict[str, int]:
        """For the reply and the audit log."""
        return {**self.counts, **({"unchecked": self.unchecked} if self.unchecked else {})}

    def text(self, text: str) -> str:
        deadline = time.thread_time() + _SECONDS + _SECONDS_PER_CHARACTER * len(text)
        found: list[str] = []
        redacted = self._text(text, found, deadline, 0)
        self.counts.update(found)
        return redacted

    def data(self, value: Any) -> Any:
        """Searched as JSON text, which is several times quicker than string by string."""
        text = json.dumps(value, ensure_ascii=False)
        return value if (redacted := self.text(text)) is text else json.loads(redacted)

    def _text(self, text: str, all_found: list[str], deadline: float, depth: int) -> str:
        if depth > _DEEPEST:
            raise CannotRedact("It holds JSON inside JSON, nested too deeply.")
        passage, redactor = Passage(text), self.redactor
        changes: list[_Change] = [(place, ["fields"], "") for place in self._fields(passage)] if redactor.fields else []
        changes += [(place, [kind], "") for kind, place in redactor.find(passage, redactor.kinds)]
        if redactor.patterns:
            changes += [(place, ["patterns"], "") for place in self._patterns(passage, deadline)]
        for start, end in passage.escaped:
            if not redactor.may_find(inner := passage.decoded(start, end)):
                continue
            found: list[str] = []
            if (redacted := self._text(inner, found, deadline, depth + 1)) is not inner:
                if _REST_OF_KEY.match(text, end):
                    redacted += f" {self._number_for(inner)}"
                written = _ENCODERS[text[start:end].isascii()].encode(redacted)[1:-1]
                changes.append((Place(start, end), found, written))
        return self._changed(passage, changes, all_found) if changes else text

    def _fields(self, passage: Passage) -> Iterator[Place]:
        view, reached, table_end = passage.view, 0, 0
        names = [name.span() for name in self.redactor.fields.finditer(_quickest(view))]
        short = (it for it in passage.escaped if it[1] - it[0] < _LONGEST_KEY)
        names += (it for it in short if letters_of(passage.decoded(*it)) in self.redactor.names)
        for start, end in sorted(names):
            if start < reached or _END_OF_WORD_BACKWARDS.match(view[max(start - 4, 0) : start][::-1]):
                continue
            if value := passage.value_of(start, end):
                reached = value.end
                yield value
            elif start >= table_end:
                cells, table_end = columns(passage, start, end, self.redactor.names)
                yield from cells

    def _patterns(self, passage: Passage, deadline: float) -> Iterator[Place]:
        views: dict[bool, str | bytes] = {}
        for pattern, with_quotes in self.redactor.patterns:
            if with_quotes not in views:
                views[with_quotes] = _quickest(passage.for_pattern(with_quotes=with_quotes))
            for match in pattern.finditer(views[with_quotes]):
                # One search is linear, but a pattern can make each of many searches read to the end.
                if time.thread_time() > deadline:
                    raise CannotRedact("A pattern took too long.")
                yield from passage.fitted(*match.span())

    def _changed(self, passage: Passage, changes: list[_Change], all_found: list[str]) -> str:
        text, at = passage.text, 0
        pieces: list[str] = []
        changes.sort(key=lambda change: (change[0].start, -change[0].end))
        for (start, end, bare), found, written in changes:
            if start < at or start == end or (text[start] == "[" and MARK.fullmatch(text, start, end)):
                at = max(at, end) if start < at else at
                continue
            all_found += found
            if not written:
                is_key = not bare and _REST_OF_KEY.match(passage.view, end)
                number = f" {self._number_for(text[start:end])}" if is_key else ""
                written = f"[redacted{_MARKS.get(found[0], '')}{number}]"
            pieces += text[at:start], f'"{written}"' if bare else written
            at = end
        return "".join([*pieces, text[at:]]) if pieces else text

    def _number_for(self, key: str) -> int:
        """Two keys of an object must not become the same."""
        return self._keys.setdefault(key, len(self._keys) + 1)


def _quickest(text: str) -> str | bytes:
    """RE2 need not turn offsets in bytes into offsets in characters."""
    return text.encode() if text.isascii() else text
