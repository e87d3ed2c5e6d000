"""The guarded way to a server: resolve, judge every answer, dial a judged address, check the name by TLS."""

import asyncio
import os
import ssl
import sys
from base64 import b64encode
from functools import lru_cache
from ipaddress import ip_address
from typing import cast
from urllib.parse import unquote, urlsplit

import httpcore2
import httpx2

from connectors.upstream.errors import AddressRefused, TimedOut, Unreachable
from connectors.upstream.http import egress, network
from connectors.upstream.http.address import WebOrigin, check_origin
from connectors.upstream.http.stream import Stream
from connectors.upstream.source import EgressPolicy

CONNECT_SECONDS = 15
NEXT_ADDRESS_SECONDS = 3


async def connect(origin: WebOrigin, policy: EgressPolicy) -> tuple[Stream, egress.Ip]:
    check_origin(origin, policy)
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            ips = await _resolve(origin.host)
            for ip in ips:
                if reason := egress.refusal(origin.host, ip, policy, secure=origin.secure):
                    raise AddressRefused(reason)
            if policy.proxy and egress.classify(ips[0]) == egress.PUBLIC:
                stream, ip = await _tunnel(min(ips, key=lambda ip: ip.version), origin.port, policy)
            else:
                stream, ip = await _dial(ips, origin.port, origin.authority)
            if origin.secure:
                await _start_tls(stream, origin.host, policy)
    except TimeoutError:
        raise TimedOut(f"Connecting to {origin.authority} timed out after {CONNECT_SECONDS} seconds.") from None
    return stream, ip


async def _resolve(host: str) -> list[egress.Ip]:
    try:
        return [ip_address(host)]
    except ValueError:
        pass
    try:
        return [ip_address(answer) for answer in await network.resolve(host)]
    except OSError:
        raise Unreachable(f"The name {host} was not found. Check its spelling.") from None


async def _dial(ips: list[egress.Ip], port: int, name: str) -> tuple[Stream, egress.Ip]:
    cause = ""
    for ip in ips:
        try:
            async with asyncio.timeout(None if ip == ips[-1] else NEXT_ADDRESS_SECONDS):
                return await network.dial(str(ip), port), ip
        except OSError as error:
            cause = f": {os.strerror(error.errno).lower()}" if error.errno else ""
    raise Unreachable(f"Could not connect to {name}{cause}.")


async def _tunnel(ip: egress.Ip, port: int, policy: EgressPolicy) -> tuple[Stream, egress.Ip]:
    """Ask the operator's proxy for the judged address, never the name, which it could resolve differently."""
    proxy = urlsplit(policy.proxy)
    if proxy.scheme not in ("http", "https") or not proxy.hostname:
        raise Unreachable("The proxy's address must start with http:// or https://. Tell the operator.")
    proxy_port = proxy.port or (443 if proxy.scheme == "https" else 80)
    stream, _ = await _dial(await _resolve(proxy.hostname), proxy_port, "the operator's proxy")
    target = (f"[{ip}]:{port}" if ip.version == 6 else f"{ip}:{port}").encode()
    headers = [(b"Host", target)]
    if proxy.username:
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        headers.append((b"Proxy-Authorization", b"Basic " + b64encode(login.encode())))
    url = httpcore2.URL(scheme=b"http", host=b"proxy", port=proxy_port, target=target)
    if proxy.scheme == "https":
        await _start_tls(stream, proxy.hostname, policy)
    try:
        connection = httpcore2.AsyncHTTP11Connection(url.origin, stream)
        response = await connection.handle_async_request(httpcore2.Request("CONNECT", url, headers=headers))
    except (httpcore2.NetworkError, httpcore2.ProtocolError):
        raise Unreachable("The operator's proxy closed the connection.") from None
    if response.status // 100 != 2:
        stream.abort()
        raise Unreachable(f"The operator's proxy refused the connection (HTTP {response.status}).")
    return stream, ip


async def _start_tls(stream: Stream, host: str, policy: EgressPolicy) -> None:
    try:
        try:
            secured = await asyncio.get_running_loop().start_tls(
                stream.transport, stream, _tls_context(policy.ca_bundle), server_hostname=host
            )
        except BaseException:
            stream.abort()
            raise
    except ssl.SSLCertVerificationError as error:
        raise Unreachable(f"The TLS certificate of {host} was refused: {error.verify_message.rstrip('.')}.") from None
    except OSError:
        raise Unreachable(f"The TLS handshake with {host} failed. Check that this port serves https.") from None
    stream.transport = cast(asyncio.Transport, secured)


@lru_cache(maxsize=16)
def _tls_context(ca_bundle: str) -> ssl.SSLContext:
    """The system's authorities, and the operator's as well."""
    if sys.platform == "linux":  # There httpx2's context reads every authority again for each connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
    else:
        context = httpx2.create_ssl_context(trust_env=False)
    if ca_bundle:
        try:
            context.load_verify_locations(ca_bundle)
        except OSError:
            raise Unreachable("The CA bundle for TLS cannot be read. Tell the operator.") from None
    return context
