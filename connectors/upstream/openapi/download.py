"""Fetches an OpenAPI document from its address."""

import asyncio
from functools import partial

import httpx

from connectors.upstream.errors import ReplyTooLarge, TimedOut, UpstreamError
from connectors.upstream.http.address import split_address
from connectors.upstream.http.fetch import fetch
from connectors.upstream.mask import Mask
from connectors.upstream.openapi.parser import DocumentError
from connectors.upstream.source import Caller, EgressPolicy, Endpoint

_ACCEPT = [(b"Accept", b"application/json, application/yaml;q=0.9, */*;q=0.8")]
_DENIED = (401, 403)


async def fetch_document(
    url: str, policy: EgressPolicy, *, max_bytes: int, seconds: float, signed_in: tuple[Endpoint, Caller] | None = None
) -> bytes:
    """The key is offered only when it is asked for, and only at the origin that it belongs to."""
    get = partial(fetch, "GET", url, policy, max_bytes=max_bytes, seconds=None, headers=_ACCEPT)
    try:
        async with asyncio.timeout(seconds):
            async with get() as response:
                if not (response.status_code in _DENIED and signed_in and _same_origin(signed_in[0].address, url)):
                    return await _content(response)
            async with get(signed_in=signed_in) as response:
                return await _content(response)
    except TimeoutError:
        raise TimedOut(f"The document did not arrive within the limit of {seconds:g} seconds.") from None
    except ReplyTooLarge:
        raise DocumentError.too_large(max_bytes) from None
    except UpstreamError as error:
        raise DocumentError(f"The document could not be fetched. {error.message}") from None


def _same_origin(one: str, other: str) -> bool:
    return split_address(one)[0] == split_address(other)[0]


async def _content(response: httpx.Response) -> bytes:
    if response.status_code != 200:
        advice = " Download it, and give the file instead." if response.status_code in _DENIED else ""
        raise UpstreamError(f"Its address answered HTTP {response.status_code}.{advice}")
    mask: Mask = response.extensions["mask"]
    return mask.text((await response.aread()).decode(errors="surrogateescape")).encode(errors="surrogateescape")
