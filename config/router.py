"""The front of every request: checks Host, Origin and size, then picks who serves it."""

import asyncio
import logging
import re
from functools import lru_cache
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.db import Error as DatabaseError
from django.http.request import split_domain_port, validate_host

from config.errors import problem_for
from config.request_shares import RequestShare
from connectors.assistant import endpoint
from connectors.broker.api import fast_path
from connectors.broker.calls import outcome_queue
from connectors.broker.mcp import transport
from connectors.broker.runtime import background, deferred
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.webhooks import fast_path as webhooks_fast_path
from connectors.clients.views import OPEN_TO_ANY_ORIGIN
from connectors.upstream import loop
from connectors.upstream.sources import close_all
from people.api.asgi import RawRequest, Receive, Scope, Send, send_json
from people.credentials import require_credential
from people.errors import Forbidden, Invalid, Problem, TooLarge, TooSlow, Unavailable
from people.fair import in_thread

log = logging.getLogger(__name__)

_PIECE_BYTES = 1024 * 1024
_TAKES_A_DOCUMENT = re.compile(r"POST (/api/connectors|/connectors/(new|[^/]+/document))|PATCH /api/connectors/[^/]+")


class Router:
    def __init__(self, django: Any) -> None:
        self.django = django

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await _lifespan(receive, send)
        elif scope["type"] == "http":
            await self._serve(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, headers = scope["path"], dict(scope["headers"])
        share = RequestShare(headers)
        refuse = transport.refuse if transport.serves(path) else endpoint.refuse if endpoint.serves(path) else _refuse
        try:
            _check_address(scope, headers)
            async with asyncio.timeout(settings.MAX_BODY_SECONDS):
                body = await _read_body(scope, headers, receive)
        except TimeoutError:
            late = TooSlow(f"The request body took longer than the limit of {settings.MAX_BODY_SECONDS:g} seconds.")
            await refuse(send, late)
            return
        except Problem as problem:
            await refuse(send, problem)
            return
        except ConnectionAbortedError:
            return
        request = RawRequest(scope["method"], scope["path"], scope["query_string"], headers, body)
        if transport.serves(request.path):
            await _serve_mcp(transport.HttpExchange(request, receive, send))
        elif endpoint.serves(request.path):
            await endpoint.ModelExchange(request, receive, send).serve(_explain_model_fault)
        elif reply := await _try_shortcut(request, receive):
            await send_json(send, *reply)
        else:
            await outcome_queue.flush_outcomes()
            await self._pass_to_django(request, share, scope, receive, send)

    async def _pass_to_django(
        self, request: RawRequest, share: RequestShare, scope: Scope, receive: Receive, send: Send
    ) -> None:
        # In pieces, since Django copies them to a file on the event loop.
        unread = list(range(0, len(request.body) or 1, _PIECE_BYTES))

        async def replay() -> dict[str, Any]:
            if not unread:
                return await receive()
            if start := unread.pop(0):
                await asyncio.sleep(0)
            piece = request.body[start : start + _PIECE_BYTES]
            return {"type": "http.request", "body": piece, "more_body": bool(unread)}

        async def answer_with(message: dict[str, Any]) -> None:
            share.leave()  # The view has returned. A stream, or a slow reader, needs no place.
            await later.send(message)

        # Django takes a body with no Content-Length, such as a chunked one, to be empty.
        headers = [header for header in scope["headers"] if header[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % len(request.body)))
        later = deferred.Deferred(send)
        try:
            if not request.path.startswith(settings.STATIC_URL):
                await share.enter()
            await self.django({**scope, "headers": headers, deferred.KEY: later}, replay, answer_with)
        except Unavailable as busy:
            await _refuse(send, busy)
        finally:
            share.leave()
        if answer := later.owed:
            try:
                reply = await answer(receive)
            except Exception as error:
                reply = _reply_to(error)
            await later.finish(*reply)


async def _refuse(send: Send, problem: Problem) -> None:
    await send_json(send, problem.status, problem.body())


async def _serve_mcp(exchange: transport.HttpExchange) -> None:
    try:
        await exchange.answer()
    except Problem as problem:
        await exchange.fail(problem)
    except Exception as error:
        log.exception("An MCP request could not be served.")
        await exchange.fail(problem_for(error))
    finally:
        exchange.close()


def _explain_model_fault(error: Exception) -> Problem:
    log.error("A request to a model could not be served.", exc_info=error)
    return problem_for(error)


async def _try_shortcut(request: RawRequest, receive: Receive) -> tuple[int, dict[str, Any]] | None:
    try:
        return await fast_path.serve(request, receive) or await webhooks_fast_path.serve(request, receive)
    except Exception as error:
        return _reply_to(error)


def _reply_to(error: Exception) -> tuple[int, dict[str, Any]]:
    if not isinstance(error, Problem):
        log.error("A call could not be served.", exc_info=error)
        error = problem_for(error)
    return error.status, error.body()


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    loop.adopt_running_loop()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await background.drain(settings.STOP_SECONDS)
    await close_all()
    await send({"type": "lifespan.shutdown.complete"})


@lru_cache(maxsize=64)
def _is_our_host(host: bytes) -> bool:
    domain, _ = split_domain_port(host.decode("latin-1"))
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def _check_address(scope: Scope, headers: dict[bytes, bytes]) -> None:
    host = headers.get(b"host", b"")
    if not _is_our_host(host):
        raise Invalid("Patchbay does not answer to this Host. Set PATCHBAY_PUBLIC_URL to its address.", code="bad_host")
    origin = None if scope["path"].startswith(OPEN_TO_ANY_ORIGIN) else headers.get(b"origin")
    if origin and origin.partition(b"://")[2] != host and origin.decode("latin-1") not in settings.CSRF_TRUSTED_ORIGINS:
        raise Forbidden("Requests from another site's pages are refused.", code="bad_origin")
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:
        raise Invalid("The address holds a NUL character.")


async def _read_body(scope: Scope, headers: dict[bytes, bytes], receive: Receive) -> bytes:
    limit, beside = settings.MAX_BODY_BYTES, ""
    declared = int(headers.get(b"content-length", 0))
    pieces: list[bytes] = []
    size, more = 0, True
    while True:
        if max(declared, size) > limit:
            if beside or not _TAKES_A_DOCUMENT.fullmatch(f"{scope['method']} {scope['path']}"):
                raise TooLarge(f"The request body is larger than the limit of {limit:,} bytes{beside}.")
            await _check_uploader(scope)
            limit += settings.MAX_DOCUMENT_BYTES
            beside = f", of which {settings.MAX_DOCUMENT_BYTES:,} are for an OpenAPI document"
        elif not more:
            return b"".join(pieces) if size <= _PIECE_BYTES else await in_thread(b"".join, pieces)
        else:
            message = await receive()
            if message["type"] != "http.request":
                raise ConnectionAbortedError
            pieces.append(message.get("body", b""))
            size += len(pieces[-1])
            more = message.get("more_body", False)


async def _check_uploader(scope: Scope) -> None:
    """Before the rest is read, so that a stranger cannot fill the memory."""
    try:
        await in_db_thread(require_credential, ASGIRequest(scope, BytesIO()))
    except DatabaseError as error:
        raise problem_for(error) from error
