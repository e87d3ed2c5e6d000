"""One request on a connection of its own, through the egress guard."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any

import httpx

from connectors.upstream import payload
from connectors.upstream.errors import TimedOut, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.http.pool import Pool
from connectors.upstream.http.transport import send
from connectors.upstream.source import Caller, EgressPolicy, Endpoint


@asynccontextmanager
async def fetch(
    method: str,
    address: str,
    policy: EgressPolicy,
    *,
    max_bytes: int,
    seconds: float | None,
    signed_in: tuple[Endpoint, Caller] | None = None,
    **options: Any,
) -> AsyncIterator[httpx.Response]:
    """The response, with its body still to read. Both limits cover that reading. `options` are `send`'s."""
    endpoint, caller = signed_in or (Endpoint("", "document", address, egress=policy), Caller(""))
    pool = Pool(policy)
    client = Client(pool, replace(endpoint, address=address), caller)
    try:
        async with asyncio.timeout(seconds):
            response = await send(client, method, client.target, max_bytes=max_bytes, stream=True, **options)
            async with aclosing(response):
                yield response
    except TimeoutError:
        raise TimedOut(f"It did not arrive within the limit of {seconds:g} seconds.") from None
    finally:
        pool.close()


async def fetch_json(address: str, policy: EgressPolicy, *, max_bytes: int, seconds: float) -> Any:
    """The value, or None if it is not JSON. It must be at that very address: a redirect elsewhere is an error."""
    headers = [(b"Accept", b"application/json")]
    async with fetch("GET", address, policy, max_bytes=max_bytes, seconds=seconds, headers=headers) as response:
        if response.extensions["redirected"]:
            raise UpstreamError("The server answered with a redirect.")
        if response.status_code != 200:
            raise UpstreamError(f"The server answered with status {response.status_code}.")
        return payload.decode(await response.aread())
