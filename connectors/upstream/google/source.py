"""Lists and calls Google's tools as the person asking."""

import asyncio
import json
import logging
import traceback
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from connectors.upstream.connector_pool import PooledSource
from connectors.upstream.errors import TimedOut, UpstreamError
from connectors.upstream.google import diagnosis
from connectors.upstream.google.accounts import Account, GoogleCaller, asks_for_several, choose_accounts
from connectors.upstream.google.classify import LIST_ACCOUNTS, definitions, judge
from connectors.upstream.google.discovery import escape_hatch
from connectors.upstream.google.discovery.documents import fetch_api
from connectors.upstream.google.errors import GoogleError, NotOffered, ScopeMissing, SignInAgain
from connectors.upstream.google.hosts import locate
from connectors.upstream.google.session import GoogleSession, few_at_once
from connectors.upstream.google.tool import GoogleTool
from connectors.upstream.google.workspace import Workspace, workspace_of
from connectors.upstream.http.client import RequestFate
from connectors.upstream.http.fetch import fetch
from connectors.upstream.http.pool import Pool
from connectors.upstream.payload import side_process_errors
from connectors.upstream.source import TOOL_CALL, Caller, Endpoint, Json, Listing, Reply, ToolCall
from people.offload import offload_if_large, with_whole
from people.packed import LARGE_BYTES

logger = logging.getLogger(__name__)

_CHECK_BYTES = 64 * 1024

Outcome = Json | UpstreamError


@dataclass(frozen=True, slots=True)
class GoogleReply(Reply):
    reached: tuple[str, ...] = ()
    """The aliases of the accounts for which a request went to Google."""
    failures: dict[str, UpstreamError] = field(default_factory=dict)
    """By alias."""


class GoogleSource(PooledSource):
    """A definite refusal comes back as an error result with its type. Only a lone account's other faults are raised."""

    async def list_tools(self, endpoint: Endpoint, caller: Caller) -> Listing:
        """It takes nobody's token. Its findings are the method tables, fetched afresh."""
        workspace = workspace_of(endpoint)
        if workspace.documents:
            apis = await few_at_once(fetch_api(endpoint, name, version) for name, version in workspace.documents)
            workspace = replace(workspace, apis=tuple(apis))
        return Listing(
            await asyncio.to_thread(definitions, workspace), "Google Workspace", answered=False, findings=workspace.apis
        )

    async def check(self, endpoint: Endpoint, caller: Caller) -> None:
        """It takes nobody's token, so Google's healthy answer is a refusal."""
        address = locate(endpoint, diagnosis.address_to_check(workspace_of(endpoint)))
        async with fetch("GET", address, endpoint.egress, max_bytes=_CHECK_BYTES, seconds=None) as response:
            if (status := response.status_code) >= 500:
                raise UpstreamError(f"Google answered HTTP {status}.").answered(status, response.headers)

    async def call_tool(self, endpoint: Endpoint, caller: Caller, call: ToolCall) -> GoogleReply:
        workspace, accounts = workspace_of(endpoint), _accounts(caller)
        if call.method != TOOL_CALL:
            raise UpstreamError("Google Workspace has tools only.")
        try:
            judged = judge(workspace, call.name, call.arguments)
            if judged.tool is None:
                return GoogleReply(_result(_answer(workspace, accounts, call.name, judged.arguments)), 0, 0)
            if call.read_only and judged.kind != "read":
                raise NotOffered(f"{judged.tool.name} writes, and this call was allowed only as a read.")
            wanted = {**judged.arguments, "account": call.arguments.get("account")}
            chosen = choose_accounts(accounts, wanted, write=judged.kind != "read")
        except GoogleError as error:
            return GoogleReply(_result({"error": _told(error, caller)}, failed=True), 0, 0, error)
        with self._pool(endpoint) as pool:
            sessions = [GoogleSession(pool, endpoint, caller.owner, account) for account in chosen]
            work = partial(_run, judged.tool, judged.arguments)
            outcomes = await few_at_once(_attempt(endpoint, session, work) for session in sessions)
        several = judged.kind == "read" and asks_for_several(call.arguments)
        return await _reply(sessions, outcomes, caller, several=several)

    async def diagnose(self, endpoint: Endpoint, caller: Caller) -> list[diagnosis.ProbeResult]:
        """One small read for each account and each service or added API."""
        workspace = workspace_of(endpoint)

        async def probe(pool: Pool, account: Account, service: str) -> diagnosis.ProbeResult:
            session = GoogleSession(pool, endpoint, caller.owner, account)
            outcome = await _attempt(endpoint, session, partial(diagnosis.probe, service))
            return diagnosis.finding(workspace, account, service, outcome)

        services = diagnosis.services_to_probe(workspace)
        with self._pool(endpoint) as pool:
            return await few_at_once(probe(pool, account, name) for account in _accounts(caller) for name in services)

    @contextmanager
    def _pool(self, endpoint: Endpoint) -> Iterator[Pool]:
        # Each account's fate is settled in `_attempt`, so nothing that was sent is raised through here.
        with self.in_flight(endpoint, RequestFate(repeatable=False)) as held:
            held.pool.obey(endpoint.egress)
            yield held.pool


def _accounts(caller: Caller) -> tuple[Account, ...]:
    return caller.accounts if isinstance(caller, GoogleCaller) else ()


def _answer(workspace: Workspace, accounts: tuple[Account, ...], name: str, arguments: Json) -> Json:
    if name == LIST_ACCOUNTS:
        return {"accounts": [{"alias": account.alias, "email": account.email} for account in accounts]}
    return (escape_hatch.find if name == "find_google_methods" else escape_hatch.describe)(workspace, arguments)


async def _run(tool: GoogleTool, arguments: Json, session: GoogleSession) -> Json:
    if tool.scopes.isdisjoint(session.account.scopes):
        raise ScopeMissing(ScopeMissing.advice)
    return await tool.run(session, arguments)


async def _attempt(
    endpoint: Endpoint, session: GoogleSession, work: Callable[[GoogleSession], Awaitable[Json]]
) -> Outcome:
    """Each account has its own deadline, so one that hangs costs the others nothing."""
    seconds = min(endpoint.limits.idle_seconds, endpoint.limits.total_seconds)
    failure: UpstreamError
    try:
        async with asyncio.timeout(seconds):
            data = await work(session)
        with side_process_errors():
            return dict(await offload_if_large(session.bytes_received, session.mask.value, data))
    except TimeoutError:
        failure = TimedOut.silent(seconds)
    except UpstreamError as error:
        failure = error
    except Exception as error:
        # Its text could quote a token or a person's mail.
        logger.error(
            "Unexpected %s from Google:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        )
        failure = UpstreamError("Patchbay could not read Google's reply. The operator's log has more.")
    return failure.for_request(may_have_run=session.may_have_written)


async def _reply(
    sessions: list[GoogleSession], outcomes: list[Outcome], caller: Caller, *, several: bool
) -> GoogleReply:
    by_alias = {session.account.alias: outcome for session, outcome in zip(sessions, outcomes, strict=True)}
    failures = {alias: outcome for alias, outcome in by_alias.items() if isinstance(outcome, UpstreamError)}
    results = [{"account": alias, **outcome} for alias, outcome in by_alias.items() if isinstance(outcome, dict)]
    if several:
        errors = [{"account": alias, **_told(error, caller)} for alias, error in failures.items()]
        data = {"results": results, "partial": bool(results and errors), **({"errors": errors} if errors else {})}
    elif results:
        data = results[0]
    else:
        [(alias, error)] = failures.items()
        if error.may_have_run or not isinstance(error, GoogleError):
            raise error
        data = {"account": alias, "error": _told(error, caller)}
    sent, received = sum(it.bytes_sent for it in sessions), sum(it.bytes_received for it in sessions)
    finish = partial(_result, failed=not results, blocks=[block for session in sessions for block in session.blocks])
    with side_process_errors():
        result = await with_whole(finish, data, large=received > LARGE_BYTES)
    reached = tuple(it.account.alias for it in sessions if it.reached)
    return GoogleReply(result, sent, received, None if results else next(iter(failures.values())), reached, failures)


def _told(error: UpstreamError, caller: Caller) -> Json:
    told: Json = {"type": error.code, "message": error.message}
    if error.retry_after:
        told["retry_after"] = error.retry_after
    if isinstance(error, SignInAgain | ScopeMissing) and isinstance(caller, GoogleCaller) and caller.connect_url:
        told["fix_url"] = caller.connect_url
    return told


def _result(data: Json, *, failed: bool = False, blocks: Sequence[Json] = ()) -> Json:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return {"content": [{"type": "text", "text": text}, *blocks], "structuredContent": data, "isError": failed}
