"""`/v1/chat/completions`, served straight from the event loop. Every answer has OpenAI's shape."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from cachetools import LRUCache
from django.conf import settings

from connectors.assistant.llm.completions import chunks_from, route_for
from connectors.assistant.llm.requests import clean_request
from connectors.broker.access import RUN_TOKEN_PREFIX, Access
from connectors.broker.models import Run
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.llm.chunks import Assembly
from connectors.upstream.source import Json
from people.api.asgi import RawRequest, Receive, Send
from people.api.json import dump
from people.api.parsing import parse_object
from people.credentials import bearer_token
from people.errors import NotFound, Problem, Unauthenticated
from people.offload import offload_if_large
from people.scope import all_tenants

PATH = "/v1/chat/completions"

Headers = list[tuple[bytes, bytes]]

_SAFE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_STREAM = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no"), *_SAFE]
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_UNKNOWN_TOKEN = "Use a run's token as the API key. Opening a run returns one."

_run_ids: LRUCache[str, str] = LRUCache(10_000)
"""By token hash. That pair never changes, and whether the run is still open is read for every request."""


def serves(path: str) -> bool:
    return path.startswith("/v1/")


async def refuse(send: Send, problem: Problem) -> None:
    headers = [(b"www-authenticate", b"Bearer")] if problem.status == 401 else []
    if wait := problem.extra.get("retry_after"):
        headers.append((b"retry-after", wait.encode()))
    await _send_whole(send, problem.status, _error(problem), headers)


class ModelExchange:
    def __init__(self, request: RawRequest, receive: Receive, send: Send) -> None:
        self._request, self._receive, self._send = request, receive, send
        self._streaming = False

    async def serve(self, explain: Callable[[Exception], Problem]) -> None:
        """`explain` words a fault of Patchbay's own. A client that hangs up stops the model."""
        answering, hung_up = asyncio.create_task(self._answer_or_fail(explain)), asyncio.ensure_future(self._receive())
        try:
            await asyncio.wait([answering, hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            answering.cancel()
            hung_up.cancel()

    async def _answer_or_fail(self, explain: Callable[[Exception], Problem]) -> None:
        try:
            await self._answer()
        except Exception as error:
            problem = error if isinstance(error, Problem) else explain(error)
            await (self._emit(dump(_error(problem)), last=True) if self._streaming else refuse(self._send, problem))

    async def _answer(self) -> None:
        if (self._request.method, self._request.path) != ("POST", PATH):
            raise NotFound(f"There is nothing at this address. Patchbay serves only POST {PATH}.")
        token = bearer_token(self._request.header(b"authorization") or "")
        if not token.startswith(f"{RUN_TOKEN_PREFIX}_"):
            raise Unauthenticated(_UNKNOWN_TOKEN)
        access = Access.of_token(token)
        try:
            run_id = _run_ids.get(access.token_hash) or await in_db_thread(_run_id, access)
            _run_ids[access.token_hash] = run_id
            body = self._request.body
            request = clean_request(await offload_if_large(len(body), parse_object, body, settings.MAX_JSON_DEPTH))
            route = await route_for(run_id, access)
        except NotFound:
            raise Unauthenticated(_UNKNOWN_TOKEN) from None
        headers = [(b"patchbay-pinned", b"true" if route.pinned else b"false")]
        async with aclosing(chunks_from(route, request)) as chunks:
            if request.get("stream"):
                await self._stream(chunks, headers, bool(request.get("stream_options", {}).get("include_usage")))
            else:
                await _send_whole(self._send, 200, await _assembled(chunks), headers)

    async def _stream(self, chunks: AsyncGenerator[Json, None], headers: Headers, with_usage: bool) -> None:
        """The status waits for the first chunk, so that an early failure is an HTTP error."""
        async for chunk in chunks:
            if chunk["choices"] or (with_usage and chunk.get("usage")):
                await self._emit(dump(chunk), headers)
        await self._emit(b"[DONE]", headers, last=True)

    async def _emit(self, data: bytes, headers: Headers | None = None, *, last: bool = False) -> None:
        if not self._streaming:
            self._streaming = True
            await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM + (headers or [])})
        await self._send({"type": "http.response.body", "body": b"data: %b\n\n" % data, "more_body": not last})


def _run_id(access: Access) -> str:
    with all_tenants():
        return Run.objects.fetch(token_hash=access.token_hash).pk


async def _assembled(chunks: AsyncGenerator[Json, None]) -> Json:
    assembly = Assembly()
    async for chunk in chunks:
        assembly.add(chunk)
    return assembly.completion()


def _error(problem: Problem) -> Json:
    kind = _ERROR_TYPES.get(problem.status, "invalid_request_error" if problem.status < 500 else "server_error")
    param = next(iter(problem.extra.get("fields", ())), None)
    error = {"message": problem.message, "type": kind, "param": param, "code": problem.code}
    return {"error": {**error, "fix_url": problem.extra["fix_url"]} if problem.extra.get("fix_url") else error}


async def _send_whole(send: Send, status: int, content: Json, headers: Headers) -> None:
    body = dump(content)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *_SAFE, *headers]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
