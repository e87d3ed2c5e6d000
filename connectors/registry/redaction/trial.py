"""A sample or a result, before and after."""

import json
from typing import Any, NamedTuple

from connectors.registry.redaction.redactor import Redaction, Redactor
from connectors.registry.redaction.results import redact_result, text_copy
from connectors.upstream.source import Json
from people.packed import unpack

_SHOWN = 100_000
_NAMES = {"ibans": "IBANs", "ssns": "SSNs", "unchecked": "Images or files not looked into"}


class Trial(NamedTuple):
    before: str
    after: str
    counts: list[tuple[str, int]]


def try_on(subject: str | Json, redactor: Redactor) -> Trial:
    redaction = Redaction(redactor)
    if isinstance(subject, str):
        before, after = subject, redaction.text(subject)
    else:
        result = unpack(subject)
        before, after = _in_words(result), _in_words(redact_result(redaction, result))
    counts = [(_NAMES.get(what, what.capitalize()), count) for what, count in sorted(redaction.told().items())]
    return Trial(_shown(before), _shown(after), counts)


def _in_words(result: Json) -> str:
    blocks = result.get("content")
    left_out = ("content", "isError", "resultType", *(() if text_copy(result) is None else ("structuredContent",)))
    rest = [it for name, it in result.items() if it and name not in left_out]
    return "\n\n".join(map(_part, [*(blocks if isinstance(blocks, list) else [blocks]), *rest]))


def _part(part: Any) -> str:
    match part:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "image" | "audio", "data": _} | {"type": "resource", "resource": {"blob": _}}:
            return "(An image, sound or file)"
    return json.dumps(part, indent=2, ensure_ascii=False)


def _shown(text: str) -> str:
    start = text[:_SHOWN].encode(errors="replace").decode()
    return start if len(text) <= _SHOWN else f"{start}\n(The first {_SHOWN:,} of {len(text):,} characters)"
