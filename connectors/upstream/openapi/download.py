"""Fetches a document from its address, through the egress guard."""

import asyncio
from dataclasses import replace

from connectors.upstream.errors import TimedOut, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.http.pool import Pool
from connectors.upstream.openapi.parser import DocumentError
from connectors.upstream.source import Caller, EgressPolicy, Endpoint

_ACCEPT = [(b"Accept", b"application/json, application/yaml;q=0.9, */*;q=0.8")]


async def fetch_document(
    url: str, policy: EgressPolicy, *, max_bytes: int, seconds: float, signed_in: tuple[Endpoint, Caller] | None = None
) -> bytes:
    """The key is offered only when it is asked for, and only at the origin that it belongs to."""
    pool = Pool(policy)
    try:
        async with asyncio.timeout(seconds):
            client = Client(pool, Endpoint("", "document", url, egress=policy), Caller(""))
            response, _ = await client.send("GET", client.target, _ACCEPT)
            if response.status in (401, 403) and signed_in and Client(pool, *signed_in).origin == client.origin:
                response.close()
                client = Client(pool, replace(signed_in[0], address=url), signed_in[1])
                response, _ = await client.send("GET", client.target, _ACCEPT)
            if response.status != 200:
                advice = " Download it, and give the file instead." if response.status in (401, 403) else ""
                raise UpstreamError(f"Its address answered HTTP {response.status}.{advice}")
            content = await response.read_start(max_bytes + 1)
    except TimeoutError:
        raise TimedOut(f"The document did not arrive within the limit of {seconds:g} seconds.") from None
    except UpstreamError as error:
        raise DocumentError(f"The document could not be fetched. {error.message}") from None
    finally:
        pool.close()
    if len(content) > max_bytes:
        raise DocumentError.too_large(max_bytes)
    if client.credentials.has_key:
        return client.mask.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return content
