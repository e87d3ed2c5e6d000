"""Lists a REST API's tools from its document, and calls them without it."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from connectors.upstream.connector_pool import PooledSource
from connectors.upstream.errors import AccessDenied, Dropped, TimedOut, UpstreamError
from connectors.upstream.http.client import MAX_REDIRECTS, Client, RequestFate
from connectors.upstream.http.transport import read_start, send
from connectors.upstream.mask import redacting
from connectors.upstream.openapi.configuration import CallSettings, Importing, taken_by
from connectors.upstream.openapi.download import fetch_document
from connectors.upstream.openapi.importer import Imported, import_document, start_reading
from connectors.upstream.openapi.request_body import ArgumentError
from connectors.upstream.openapi.requests import ApiRequest, build_request
from connectors.upstream.openapi.results import ApiAnswer, read_result, tool_error
from connectors.upstream.payload import side_process_errors
from connectors.upstream.reasons import Reason
from connectors.upstream.source import TOOL_CALL, Caller, Endpoint, Json, Listing, Reply, ToolCall
from people.offload import with_whole
from people.packed import LARGE_BYTES

_REDIRECTS = (301, 302, 303, 307, 308)
_IS_DOWN = (502, 503, 504)
_TRIAL_BYTES = 64 * 1024
_NOT_TRIED = "The key was not tried: name a test operation, a GET that needs the key and no arguments."


class _Unsendable(UpstreamError):
    typed = Reason.INVALID


class OpenApiSource(PooledSource):
    async def list_tools(self, endpoint: Endpoint, caller: Caller) -> Listing:
        wanted: Importing = endpoint.configuration
        seconds = endpoint.limits.listing_seconds
        with self.in_flight(endpoint, RequestFate()) as holdings:
            try:
                async with asyncio.timeout(seconds):
                    content = wanted.content or await fetch_document(
                        wanted.url,
                        endpoint.egress,
                        max_bytes=wanted.max_bytes,
                        seconds=seconds,
                        signed_in=(endpoint, caller),
                    )
                    keyless = replace(endpoint, header_values={}, configuration=replace(wanted, content=b""))
                    reading = start_reading(import_document, content, keyless, seconds=seconds)
                    imported = await asyncio.wrap_future(reading)
                    client = holdings.client(endpoint, caller)
                    answer = await _try_read(client, endpoint, imported.trial)
                    verdict = _try_key(answer, client, endpoint, imported)
            except TimeoutError:
                raise TimedOut(f"Listing the tools timed out at the limit of {seconds:g} seconds.") from None
        about = imported.outline.about
        return Listing(
            imported.tools,
            server_name=about["title"],
            protocol=f"OpenAPI {about['openapi']}",
            left_out=tuple(imported.left_out),
            routes=imported.routes,
            note=" ".join(filter(None, [verdict, _missing_key(client, imported).strip(), *_remarks(imported)])),
            key_untested=bool(verdict),
            answered=answer.response.status_code not in _IS_DOWN,
            findings=imported.outline,
        )

    async def check(self, endpoint: Endpoint, caller: Caller) -> None:
        """Without a test operation it asks for the API's root, where a sound server may give almost any status."""
        route = json.loads(endpoint.configuration.test_read or "null")
        with self.in_flight(endpoint, RequestFate()) as holdings:
            answer = await _try_read(holdings.client(endpoint, caller), endpoint, route)
        if (status := answer.response.status_code) in (429, *_IS_DOWN) or (route and status >= 400):
            raise answer.failure()

    async def takes_key(self, endpoint: Endpoint, caller: Caller) -> bool | None:
        known: CallSettings = endpoint.configuration
        if not known.test_read:
            return False
        route = json.loads(known.test_read)
        with self.in_flight(endpoint, RequestFate()) as holdings:
            answer = await _try_read(holdings.client(endpoint, caller), endpoint, route)
        if (status := answer.response.status_code) == 401:
            return False
        return True if status < 300 and not (route.get("open") or _is_a_stray_page(answer, route["accept"])) else None

    async def call_tool(self, endpoint: Endpoint, caller: Caller, call: ToolCall) -> Reply:
        if call.method != TOOL_CALL:
            raise UpstreamError("A REST API has tools only, and no resources or prompts.")
        if not call.route:
            raise UpstreamError("This tool was not made from the connector's document. Refresh its tools.")
        known: CallSettings = endpoint.configuration
        limits, delivery = endpoint.limits, RequestFate(repeatable=call.read_only)
        with self.in_flight(endpoint, delivery) as holdings:
            client = holdings.client(endpoint, caller)
            try:
                with side_process_errors():
                    build = partial(build_request, call.route)
                    request = await with_whole(build, call.arguments, client.target, known.paths, taken_by(endpoint))
            except ArgumentError as error:
                return Reply(tool_error(unsent := f"Nothing was sent. {error}"), 0, 0, _Unsendable(unsent))
            try:
                async with asyncio.timeout(seconds := min(limits.idle_seconds, limits.total_seconds)):
                    answer = await _exchange(client, request, delivery)
            except TimeoutError:
                raise TimedOut.silent(seconds) from None
            if answer.response.status_code == 401 and client.credentials.has_key:
                raise _denied(answer, client)
            read = partial(
                read_result,
                method=request.method,
                read_only=call.read_only,
                text_cap=known.text_cap,
                max_depth=limits.json_depth,
                declared=call.route.get("answer_headers", ()),
            )
            # An error's words are cut, so they must be redacted first, which only this process is set up for.
            large = len(answer.body) > LARGE_BYTES and not (redacting.get() and answer.response.status_code >= 300)
            with side_process_errors():
                result, failure = await with_whole(_read, answer.alone(), read, large=large)
            return Reply(result, len(request.target) + len(request.body), len(answer.body), failure)


def _read(answer: ApiAnswer, read: Callable[[ApiAnswer], Json]) -> tuple[Json, UpstreamError | None]:
    result = read(answer)
    return result, answer.failure() if result.get("isError") else None


async def _exchange(client: Client, request: ApiRequest, delivery: RequestFate) -> ApiAnswer:
    async def attempt() -> ApiAnswer:
        target = request.target
        for _ in range(MAX_REDIRECTS + 1):
            response = await send(
                client, request.method, target, delivery, follow=False, headers=request.headers, content=request.body
            )
            location = response.headers.get("location") if response.status_code in _REDIRECTS else None
            # A redirected write would be another request than the one that was approved.
            moved = client.within_origin(target, location) if location and request.method == "GET" else None
            if moved is None:
                return ApiAnswer(response, response.content, client.mask)
            target = moved
        raise UpstreamError(f"The server redirected more than {MAX_REDIRECTS} times in a row.")

    if delivery.repeatable:
        with suppress(Dropped):
            return await attempt()
    return await attempt()


async def _try_read(client: Client, endpoint: Endpoint, route: Json | None) -> ApiAnswer:
    request = ApiRequest("HEAD", client.target, [], b"")
    if route:
        request = build_request(route, {}, client.target, endpoint.configuration.paths, taken_by(endpoint))
    response = await send(
        client,
        request.method,
        request.target,
        follow=False,
        stream=True,
        headers=request.headers,
        max_bytes=4 * _TRIAL_BYTES,
    )
    return ApiAnswer(response, await read_start(response, _TRIAL_BYTES), client.mask)


def _try_key(answer: ApiAnswer, client: Client, endpoint: Endpoint, imported: Imported) -> str:
    """Shows that the API is there and, where a harmless read is known, that it takes the key. Returns any doubt."""
    wanted: Importing = endpoint.configuration
    status = answer.response.status_code
    doubt = _NOT_TRIED if client.credentials.has_key else ""
    if not imported.trial:
        if (failure := answer.failure()).retry_after:
            raise failure
        return doubt
    if status == 401 or (status == 403 and (wanted.test_operation or not client.credentials.has_key)):
        ways = imported.outline.about["sign_ins"]
        header = next((way["header"] for way in ways if way["key_format"] != "query"), "")
        raise _denied(answer, client, header, _missing_key(client, imported))
    if status < 300 and not _is_a_stray_page(answer, imported.trial["accept"]):
        return doubt if imported.trial_is_open else ""
    advice = "Check the address and the key, or name another test operation on the Document tab."
    what = answer.status if status >= 300 else "with a web page"
    raise UpstreamError(
        f"GET {imported.trial['path']} answered {what}. {advice}{_missing_key(client, imported)}{answer.said()}"
    ).answered(status, answer.response.headers)


def _missing_key(client: Client, imported: Imported) -> str:
    """A sentence, after a space, if the document wants several header keys together and only some are sent."""
    sent = {name.decode().lower() for name, _ in client.credentials.headers}
    way: Json = next((way for way in imported.outline.about["sign_ins"] if way["header"].lower() in sent), {})
    missing = [name for name in way.get("further_headers", ()) if name.lower() not in sent]
    return (
        f" The document also asks for {' and '.join(missing)}: add it to the extra headers in Settings."
        if missing
        else ""
    )


def _is_a_stray_page(answer: ApiAnswer, accepted: str) -> bool:
    """Many sites answer every unknown path with their start or sign-in page."""
    return "html" not in accepted and answer.text().lstrip().lower().startswith(("<!doctype html", "<html"))


def _denied(answer: ApiAnswer, client: Client, header: str = "", advice: str = "") -> AccessDenied:
    verdict = "The API refused the key" if client.credentials.has_key else "The API needs a key"
    status = answer.response.status_code
    denied = AccessDenied(f"{verdict} (HTTP {status}).{advice}{answer.said()}", status=status, suggested_header=header)
    return denied.answered(status, answer.response.headers)


def _remarks(imported: Imported) -> list[str]:
    remarks = [] if imported.outline.operations else ["The document describes no operation that can be called."]
    if outside := imported.outline.about["outside_references"]:
        remarks.append(f"The document refers to other files, which are never fetched: {', '.join(outside[:3])}.")
    return remarks
