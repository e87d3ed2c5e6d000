"""One small request and its whole answer, through the egress guard."""

import asyncio
from collections.abc import Mapping
from typing import Any

from connectors.upstream import payload
from connectors.upstream.errors import TimedOut, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.http.pool import Pool
from connectors.upstream.source import Caller, EgressPolicy, Endpoint


async def exchange(
    method: str,
    address: str,
    headers: Mapping[str, str],
    body: bytes,
    policy: EgressPolicy,
    *,
    max_bytes: int,
    seconds: float,
) -> tuple[int, bytes]:
    """The status and the body."""
    if not all(value.isprintable() for value in headers.values()):
        raise UpstreamError("A header holds a line break or another invisible character.")
    pairs = [(name.encode(), value.strip().encode()) for name, value in headers.items()]
    pool = Pool(policy)
    try:
        async with asyncio.timeout(seconds):
            client = Client(pool, Endpoint("", "document", address, egress=policy), Caller(""))
            response, _ = await client.send(method, client.target, pairs, body)
            return response.status, await response.read(max_bytes)
    except TimeoutError:
        raise TimedOut(f"It did not arrive within the limit of {seconds:g} seconds.") from None
    finally:
        pool.close()


async def fetch_json(address: str, policy: EgressPolicy, *, max_bytes: int, seconds: float) -> Any:
    """The value, or None if it is not JSON. It must be at that very address: a redirect elsewhere is an error."""
    pool = Pool(policy)
    try:
        async with asyncio.timeout(seconds):
            client = Client(pool, Endpoint("", "document", address, egress=policy), Caller(""))
            response, target = await client.send("GET", client.target, [(b"Accept", b"application/json")])
            if target != client.target:
                raise UpstreamError("The server answered with a redirect.")
            if response.status != 200:
                raise UpstreamError(f"The server answered with status {response.status}.")
            return payload.decode(await response.read(max_bytes))
    except TimeoutError:
        raise TimedOut(f"It did not arrive within the limit of {seconds:g} seconds.") from None
    finally:
        pool.close()
