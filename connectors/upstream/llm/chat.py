"""One chat request to a model's server, over connections that are kept between requests."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, TypeVar

import httpx
import orjson
from cachetools import TTLCache

from connectors.upstream import payload
from connectors.upstream.errors import Dropped, TimedOut, UpstreamError
from connectors.upstream.http.address import normalise_address
from connectors.upstream.http.client import Client
from connectors.upstream.http.pool import KEEP_SECONDS, Pool
from connectors.upstream.http.sse import EventParser
from connectors.upstream.http.transport import is_event_stream, read_whole, send
from connectors.upstream.llm import anthropic_reply, anthropic_request, reasoning
from connectors.upstream.llm.chunks import ChunkNormaliser, as_chunk
from connectors.upstream.llm.errors import Busy, Garbled, UsageRefused, http_failure, reported
from connectors.upstream.llm.request_settings import with_settings
from connectors.upstream.source import Caller, Endpoint, Json, Limits
from people.fair import in_thread


@dataclass(slots=True)
class _Held:
    pool: Pool
    in_flight: int = 0


_held: dict[tuple[asyncio.AbstractEventLoop, str], _Held] = {}


@contextmanager
def pool_for(endpoint: Endpoint) -> Iterator[Pool]:
    key = asyncio.get_running_loop(), endpoint.connector_id
    if (held := _held.get(key)) is None:
        held = _held[key] = _Held(Pool(endpoint.egress))
        key[0].call_later(KEEP_SECONDS, _tidy, key, held)
    if held.in_flight >= (limit := endpoint.limits.calls_in_flight):
        raise Busy(f"It already has the limit of {limit:,} requests in flight. Try again shortly.")
    held.pool.obey(endpoint.egress)
    held.in_flight += 1
    try:
        yield held.pool
    finally:
        held.in_flight -= 1


def _tidy(key: tuple[asyncio.AbstractEventLoop, str], held: _Held) -> None:
    held.pool.close_idle()
    if held.in_flight or not held.pool.empty:
        key[0].call_later(KEEP_SECONDS, _tidy, key, held)
    else:
        del _held[key]


T = TypeVar("T")

ANTHROPIC = "anthropic"

_HEADERS = [(b"Content-Type", b"application/json"), (b"Accept", b"application/json, text/event-stream")]
_LINGER_SECONDS = 0.05
"""For the end of a stream that has said all, so that its connection can be used again."""

_refuse_usage: TTLCache[str, bool] = TTLCache(1000, 3600)
"""The models whose servers take a stream only without `stream_options`."""


def base_address(text: str) -> str:
    """The one spelling of a base address. People often paste the whole route."""
    base, mark, query = normalise_address(text).partition("?")
    base = base.rstrip("/")
    if base.count("/") > 2:
        base = base.removesuffix("/chat/completions").removesuffix("/messages")
    return normalise_address(f"{base}{mark}{query}")


async def chat(
    endpoint: Endpoint, caller: Caller, model: str, request: Json, settings: Json, context_tokens: int | None
) -> AsyncGenerator[Json, None]:
    """Checked chunks, also for a request that does not stream. Raises only `UpstreamError`. Close it when done.

    `endpoint` has the model's id, kind and base address. `settings` are its own request settings.
    """
    anthropic = endpoint.kind == ANTHROPIC
    author = sha256(f"{endpoint.connector_id} {endpoint.kind} {model}".encode()).hexdigest()[:16]
    request = {**request, "messages": reasoning.for_reader(request["messages"], author)}
    if anthropic:
        body, translator = await in_thread(_for_anthropic, request, model, settings, context_tokens)
    else:
        body, translator = with_settings({**request, "model": model}, settings), None
    time_limits = _TimeLimits(endpoint.limits, streaming=bool(request.get("stream")))
    checker, marker = ChunkNormaliser(), reasoning.Marker(author)
    with pool_for(endpoint) as pool:
        client = Client(pool, _chat_route(endpoint), caller)
        if body.get("stream") and not (anthropic or "stream_options" in settings or author in _refuse_usage):
            response = await _post_asking_for_usage(client, body, time_limits, author)
        else:
            response = await _post(client, body, time_limits)
        try:
            async with aclosing(_documents(response, client, time_limits, anthropic)) as documents:
                async for document in documents:
                    if document is None:
                        checker.finished = True
                        break
                    for chunk in translator.chunks(document) if translator else [document]:
                        yield marker.mark(checker.check(chunk))
        finally:
            await response.aclose()
    if not checker.began:
        raise Garbled
    if not checker.finished:
        raise Dropped("The server's reply ended before it was complete.")


def _for_anthropic(
    request: Json, model: str, settings: Json, context_tokens: int | None
) -> tuple[Json, anthropic_reply.Translator]:
    """It reads all of a conversation twice, which is too long for the event loop."""
    body = with_settings(anthropic_request.translate(request, model, context_tokens), settings)
    return body, anthropic_reply.Translator(anthropic_request.prefix_of(body))


def _encoded(body: Json) -> bytes:
    try:
        return orjson.dumps(body)  # Python's own encoder would hold the event loop several times as long.
    except TypeError:  # A very large integer, or half a surrogate pair.
        return payload.encode(body)


def _chat_route(endpoint: Endpoint) -> Endpoint:
    base, mark, query = endpoint.address.partition("?")
    base = base.rstrip("/")
    if endpoint.kind != ANTHROPIC:
        return replace(endpoint, address=f"{base}/chat/completions{mark}{query}", key_format="bearer")
    address, version = f"{base.removesuffix('/v1')}/v1/messages{mark}{query}", ("anthropic-version", "2023-06-01")
    return replace(endpoint, address=address, header="x-api-key", key_format="raw", extra_headers=(version,))


class _TimeLimits:
    """The idle and total limits of one request. A reply that is not streamed has only the total one.

    Anything that arrives is a sign of life: while a model thinks, its server may send only pings or comments.
    """

    def __init__(self, limits: Limits, *, streaming: bool) -> None:
        self._limits = limits
        self._idle = limits.idle_seconds if streaming else limits.total_seconds
        self._ends_at = time.monotonic() + limits.total_seconds

    async def wait(self, work: Awaitable[T]) -> T:
        idle, total = self._idle, self._ends_at - time.monotonic()
        try:
            async with asyncio.timeout(min(idle, total)):
                return await work
        except TimeoutError:
            if idle < total:
                raise TimedOut(f"It said nothing for the limit of {self._idle:g} seconds.") from None
            raise TimedOut(f"It took longer than the limit of {self._limits.total_seconds:g} seconds.") from None


async def _post(client: Client, body: Json, time_limits: _TimeLimits) -> httpx.Response:
    most = 8 * client.limits.reply_bytes  # In a stream, each token comes in an envelope many times its size.
    content = _encoded(body)
    sending = send(client, "POST", client.target, max_bytes=most, stream=True, headers=_HEADERS, content=content)
    response = await time_limits.wait(sending)
    if response.status_code == 200:
        return response
    async with aclosing(response):
        raise await http_failure(response, client, body)


async def _post_asking_for_usage(client: Client, body: Json, time_limits: _TimeLimits, author: str) -> httpx.Response:
    """A stream tells its tokens only when asked. A server that refuses the question gets the request as it was."""
    asking = {**body, "stream_options": {**body.get("stream_options", {}), "include_usage": True}}
    try:
        return await _post(client, asking, time_limits)
    except UsageRefused:
        if asking == body:
            raise
    response = await _post(client, body, time_limits)
    _refuse_usage[author] = True
    return response


async def _documents(
    response: httpx.Response, client: Client, time_limits: _TimeLimits, anthropic: bool
) -> AsyncGenerator[Json | None, None]:
    """The vendor's events, then None if it says that there are no more. Some servers ignore `stream`."""
    limit = client.limits.reply_bytes
    if not is_event_stream(response):
        whole = _opened(await time_limits.wait(read_whole(response, limit)), client)
        for document in anthropic_reply.events_of(whole) if anthropic else [as_chunk(whole)]:
            yield document
        return
    parser, pieces = EventParser(limit), response.aiter_bytes()
    while piece := await time_limits.wait(anext(pieces, b"")):
        for event in parser.feed(piece):
            if event.data.strip() == b"[DONE]":
                with suppress(TimeoutError, UpstreamError):
                    async with asyncio.timeout(_LINGER_SECONDS):
                        await anext(pieces, b"")
                yield None
                return
            if event.name == b"ping":
                if anthropic:
                    yield {"type": "ping"}
            elif event.data.strip():
                yield _opened(event.data, client)


def _opened(data: bytes, client: Client) -> Json:
    document: Any = payload.decode(data)
    if not isinstance(document, dict) or payload.deeper_than(document, client.limits.json_depth):
        raise Garbled
    if document.get("error"):
        raise reported(document["error"], client.mask)
    masked: Json = client.mask.value(document)
    return masked
