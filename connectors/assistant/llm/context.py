"""How much a model can read at once, and how much of that a request takes."""

import re
from typing import Any

from connectors.broker.gate.model_facts import ModelFacts
from connectors.upstream.llm.errors import RequestRejected
from connectors.upstream.source import Json
from people.api.json import dump

_OLLAMA = re.compile(r"\w+://[^/?]+:11434(?![^/?])")
_OLLAMA_TOKENS = 4096
"""Its default on most machines. It cuts a longer request without a word."""
_LONGEST_REPLY = 32_000

_FILE = re.compile(r";base64,[A-Za-z0-9+/=]+")
_TOKEN = re.compile(r"[A-Za-z][a-z]{0,5}|[!-/:-@\[-`{-~]{1,2}|[\x80-\u07ff]{1,2}| {2,8}|\S")


def tokens_in(value: Any) -> int:
    """An estimate that errs high, since each model splits text its own way. Files are not counted."""
    return sum(1 for _ in _TOKEN.finditer(_FILE.sub("", dump(value).decode())))


def room_in(model: ModelFacts) -> int | None:
    """The tokens that a request may take and still leave room for the reply. None when nobody knows."""
    size = model.context_tokens or (_OLLAMA_TOKENS if _OLLAMA.match(model.base_url) else None)
    own = model.request_settings.get("max_tokens") or model.request_settings.get("max_completion_tokens") or 0
    return size and size - max(min(size // 4, _LONGEST_REPLY), min(size // 2, own))


def check_fits(request: Json, model: ModelFacts) -> None:
    """Refuses only what is too long even if the estimate is well over. It may compute for a while."""
    if (size := model.context_tokens) and tokens_in([request["messages"], request.get("tools")]) > size * 1.5:
        message = f"The request is longer than its context size of {size:,} tokens, so it was not sent."
        raise RequestRejected(message, "context_length_exceeded")
