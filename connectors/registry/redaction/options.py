"""The `redact` setting: what it may hold, and its one spelling."""

import re
from collections.abc import Iterable, Mapping

from connectors.registry.redaction.matching import letters_of, linear
from connectors.registry.redaction.redactor import KINDS
from connectors.registry.validators import trimmed

PARTS = ("kinds", "fields", "patterns")
MAX_FIELDS, MAX_FIELD_LENGTH = 100, 100
MAX_PATTERNS, MAX_PATTERN_LENGTH = 20, 500
_MAX_PROGRAM_SIZE = 10_000
_UNSTORABLE = re.compile("[\x00-\x08\n-\x1f\ud800-\udfff]")


def clean_redact(given: Mapping[str, Iterable[str] | None] | None) -> dict[str, list[str]]:
    """Empty when nothing is redacted."""
    cleaners = {"kinds": clean_kinds, "fields": clean_fields, "patterns": clean_patterns}
    cleaned = {part: clean((given or {}).get(part) or ()) for part, clean in cleaners.items()}
    return {part: entries for part, entries in cleaned.items() if entries}


def clean_kinds(given: Iterable[str]) -> list[str]:
    kinds = {kind.lower() for kind in _entries(given)}
    if unknown := kinds - KINDS.keys():
        raise ValueError(f"“{min(unknown)[:40]}” is not a kind to redact. The kinds are: {', '.join(KINDS)}.")
    return [kind for kind in KINDS if kind in kinds]


def clean_fields(given: Iterable[str]) -> list[str]:
    names: dict[str, str] = {}
    for name in _entries(part.strip().strip("\"'“”") for entry in given for part in re.split("[,;\t]", entry)):
        if not letters_of(name) or len(name) > MAX_FIELD_LENGTH:
            raise ValueError(f"“{name[:40]}” is not a field's name: give 1 to {MAX_FIELD_LENGTH} letters and digits.")
        if re.search(r"[.*\[]", name):
            raise ValueError(f"“{name}” looks like a path. Give the field's own name, which is found at any depth.")
        names.setdefault(letters_of(name), name)
    if len(names) > MAX_FIELDS:
        raise ValueError(f"A connector redacts at most {MAX_FIELDS} fields.")
    return list(names.values())


def clean_patterns(given: Iterable[str]) -> list[str]:
    patterns = list(dict.fromkeys(_entries(given)))
    if len(patterns) > MAX_PATTERNS:
        raise ValueError(f"A connector has at most {MAX_PATTERNS} patterns.")
    for pattern in patterns:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise ValueError(f"The pattern “{pattern[:40]}…” is longer than {MAX_PATTERN_LENGTH} characters.")
        try:
            compiled = linear(pattern)
        except ValueError as cause:
            raise ValueError(
                f"The pattern “{pattern}” cannot be read ({cause}). Patterns are RE2's, with no look-around or "
                "back-reference."
            ) from None
        if compiled.programsize > _MAX_PROGRAM_SIZE:
            raise ValueError(f"The pattern “{pattern}” is too large. Use smaller counts in its repeats.")
        if compiled.search(b""):
            raise ValueError(f"The pattern “{pattern}” matches empty text. It must need at least one character.")
    return patterns


def in_lines(setting: Mapping[str, list[str]]) -> list[str]:
    return [
        *(KINDS[kind] for kind in setting.get("kinds", ())),
        *(f"The field {name}" for name in setting.get("fields", ())),
        *(f"The pattern {pattern}" for pattern in setting.get("patterns", ())),
    ]


def _entries(given: Iterable[str]) -> list[str]:
    entries = [entry for entry in map(trimmed, given) if entry]
    if any(map(_UNSTORABLE.search, entries)):
        raise ValueError("A field or pattern holds a line break or control character. In a pattern, write \\n.")
    return entries
