"""Sends one account's requests during one call. Renews its token, retries reads, and tracks whether a write left."""

import asyncio
import random
from collections.abc import Awaitable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from connectors.upstream import payload
from connectors.upstream.credentials import Headers
from connectors.upstream.errors import Dropped, ReplyTooLarge, UpstreamError
from connectors.upstream.google.accounts import Account
from connectors.upstream.google.errors import GoogleFault, GoogleInvalid, RateLimited, SignInAgain, failure
from connectors.upstream.google.hosts import locate
from connectors.upstream.google.workspace import workspace_of
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.http.pool import Pool
from connectors.upstream.http.transport import send
from connectors.upstream.mask import Mask
from connectors.upstream.source import Caller, Endpoint, Json
from people.offload import offload_if_large
from vault.secret import Secret

AT_ONCE = 5
RETRIES = 3
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 10
_JSON = "application/json"

T = TypeVar("T")


class Content(NamedTuple):
    data: bytes
    media_type: str


class GoogleSession:
    def __init__(self, pool: Pool, endpoint: Endpoint, owner: str, account: Account) -> None:
        self.account = account
        self.workspace = workspace_of(endpoint)
        self.blocks: list[Json] = []
        """Files that go beside the result's text."""
        self.bytes_sent = self.bytes_received = 0
        self.mask = Mask([])
        self._pool, self._endpoint, self._owner = pool, endpoint, owner
        self._tokens: list[Secret] = []
        self._token_lock = asyncio.Lock()
        self._deliveries: list[RequestFate] = []

    @property
    def reached(self) -> bool:
        return bool(self.bytes_received) or any(delivery.may_have_run for delivery in self._deliveries)

    @property
    def may_have_written(self) -> bool:
        return any(delivery.may_have_run and not delivery.repeatable for delivery in self._deliveries)

    async def get(self, url: str, **query: Any) -> Json:
        return await self.json("GET", url, query)

    async def json(self, verb: str, url: str, query: Json | None = None, body: Any = None, **options: Any) -> Json:
        content = await self.send(verb, url, query, body, **options)
        document = await self.decode(content.data) if content.data else {}
        if not isinstance(document, dict):
            raise UpstreamError("Google's reply is not the JSON that was expected.")
        return document

    async def decode(self, data: bytes) -> Any:
        with payload.side_process_errors():
            return await offload_if_large(len(data), _decode, data, self._endpoint.limits.json_depth)

    async def send(
        self,
        verb: str,
        url: str,
        query: Json | None = None,
        body: Any = None,
        *,
        read: bool = False,
        headers: Headers | None = None,
    ) -> Content:
        """A GET, or a request marked `read`, is retried. A write is repeated only after a 401: it did not run."""
        read = read or verb == "GET"
        if body is not None and not isinstance(body, Content):
            body = Content(payload.encode(body), _JSON)
        headers = [*(headers or []), *([(b"Content-Type", body.media_type.encode())] if body else [])]
        token, refreshed, retries = await self._token(None), False, 0
        while True:
            try:
                client, delivery = self._client(url, token), RequestFate(repeatable=read)
                self._deliveries.append(delivery)
                target, data = client.target + _query(query or {}), body.data if body else b""
                self.bytes_sent += len(data)
                response = await send(client, verb, target, delivery, headers=headers, content=data)
                self.bytes_received += len(response.content)
                if response.is_success:
                    return Content(response.content, response.headers.get("content-type", ""))
                refusal = failure(response.status_code, payload.decode(response.content), self.mask)
                if refusal.answered(response.status_code, response.headers).retry_after and self.account.note_wait:
                    await self.account.note_wait(refusal)
                raise refusal
            except SignInAgain:
                if refreshed:
                    raise
                token, refreshed = await self._token(token), True
            except (RateLimited, GoogleFault, Dropped) as error:
                wait = _backoff(retries) if error.retry_after is None else error.retry_after
                if not read or retries == RETRIES or wait > LONGEST_WAIT_SECONDS:
                    raise
                retries += 1
                await asyncio.sleep(wait)

    async def _token(self, refused: Secret | None) -> Secret:
        async with self._token_lock:
            if not self._tokens or self._tokens[-1] == refused:
                self._tokens.append(await self.account.token(refused))
                self.mask = Mask(token.reveal() for token in self._tokens)
            return self._tokens[-1]

    def _client(self, url: str, token: Secret) -> Client:
        address = locate(self._endpoint, url)
        endpoint = replace(self._endpoint, address=address, header="Authorization", key_format="bearer")
        return Client(self._pool, endpoint, Caller(self._owner, token))


def _decode(data: bytes, depth: int) -> Any:
    document = payload.decode(data)
    if payload.deeper_than(document, depth):
        raise ReplyTooLarge(f"The result is nested deeper than the limit of {depth} levels.")
    return document


def segment(value: object) -> str:
    """One piece of a path, which cannot lead to another method."""
    text = str(value)
    if text in ("", ".", ".."):
        raise GoogleInvalid(f"{text!r} is not an id.")
    return quote(text, safe="", errors="replace")


async def few_at_once(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """The results in order. A job starts as soon as a place is free, and the first failure stops the rest."""
    waiting, results = enumerate(jobs), {}

    async def work() -> None:
        for position, job in waiting:
            results[position] = await job

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(AT_ONCE):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[position] for position in sorted(results)]


def _query(query: Json) -> str:
    pairs = [
        (name, str(item).lower() if isinstance(item, bool) else item)
        for name, value in query.items()
        for item in (value if isinstance(value, list) else [value])
        if item not in (None, "")
    ]
    return f"?{urlencode(pairs, quote_via=quote, errors='replace')}" if pairs else ""


def _backoff(retries: int) -> float:
    return FIRST_WAIT_SECONDS * (2.0**retries + random.random())  # noqa: S311 (jitter)
