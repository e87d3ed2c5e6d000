"""Asks a model for a reply, with its key, and records that it was asked."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from audit import writer
from audit.ids import new_id
from audit.types import Actor, EventType
from connectors.assistant.llm.budgets import Meter, spend, why_spent
from connectors.assistant.llm.context import check_fits
from connectors.assistant.llm.errors import ModelStalled, failure_of
from connectors.broker.access import Access, refuse_if
from connectors.broker.gate.checks import Refusal, acts_for_asker, run_is_open, stays_local
from connectors.broker.gate.facts import RunFacts
from connectors.broker.gate.model_facts import ModelFacts
from connectors.broker.gate.model_routing import pick_route
from connectors.broker.gate.snapshot import cached_run, find_run
from connectors.broker.runtime import background
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.batch import CallBatch
from connectors.broker.store.group_commit import commit
from connectors.upstream.errors import AccessDenied, UpstreamError
from connectors.upstream.llm.chat import chat
from connectors.upstream.source import Caller, Endpoint, Json, Limits
from people import page_urls
from people.fair import in_thread
from people.levels import CLEARANCE_RANK, Clearance
from vault.cipher import CannotUnseal
from vault.hidden import open_values
from vault.model_keys import open_model_key
from vault.sealing import Keyring


def send_chat(model: ModelFacts, keyring: Keyring, owner: str, request: Json) -> AsyncGenerator[Json, None]:
    """Two owners never share a connection. Raises only `UpstreamError`."""
    try:
        key = open_model_key(model.sealed_key, model, keyring) if model.sealed_key else None
    except CannotUnseal:
        raise AccessDenied("Its stored key cannot be opened.", status=401) from None
    limits = Limits(
        reply_bytes=settings.MAX_REPLY_BYTES,
        json_depth=settings.MAX_JSON_DEPTH,
        idle_seconds=settings.CALL_IDLE_SECONDS,
        total_seconds=settings.CALL_TOTAL_SECONDS,
        calls_in_flight=settings.MAX_CALLS_IN_FLIGHT,
    )
    address = open_values(model, keyring).get(model.base_url, model.base_url)
    endpoint = Endpoint(model.id, model.kind, address, egress=model.egress, limits=limits)
    return chat(endpoint, Caller(owner, key), model.model, request, model.request_settings, model.context_tokens)


@dataclass(frozen=True, slots=True)
class Route:
    """Good for one request, whose messages were complete before it was read."""

    run: RunFacts
    actor: Actor
    pinned: bool
    model: ModelFacts


async def route_for(run_id: str, access: Access, holding: str = Clearance.INTERNAL) -> Route:
    """Reads the pin and the route afresh. Raises `Forbidden` with the gate's code.

    A pin commits before its call is sent. So a request that holds a sensitive result always finds it here.
    """
    run, actor, pinned, picked = await in_db_thread(_decide, run_id, access)
    if isinstance(picked, ModelFacts) and CLEARANCE_RANK[picked.clearance] < CLEARANCE_RANK[holding]:
        message = f"This conversation holds {holding} data, which the model {picked.name} is not cleared for."
        picked = Refusal("model_not_cleared", f"{message} Start a new one.", page_urls.models())
    if isinstance(picked, ModelFacts):
        return Route(run, actor, pinned, picked)
    await _record(run, actor, outcome="refused", code=picked.code, pinned=pinned)
    refuse_if(picked, run)
    raise AssertionError("A refusal was let through.")


def _decide(run_id: str, access: Access) -> tuple[RunFacts, Actor, bool, ModelFacts | Refusal]:
    run = cached_run(run_id) or find_run(run_id)
    batch = CallBatch([run], lock=False)
    if not batch.is_current(run):
        run = find_run(run_id)
    actor, moment = access.actor_in(run), batch.moment(run)
    picked = run_is_open(run, moment) or acts_for_asker(run) or pick_route(run, pinned=moment.pinned)
    if isinstance(picked, ModelFacts):
        return run, actor, moment.pinned, stays_local(run, moment) or why_spent(batch, run) or picked
    return run, actor, moment.pinned, picked if isinstance(picked, Refusal) else Refusal(*picked)


async def chunks_from(route: Route, request: Json) -> AsyncGenerator[Json, None]:
    """OpenAI's chunks, for a request from `clean_request`. Raises `ModelFailed`. Close it when done."""
    run, model = route.run, route.model
    stamp = {"id": f"chatcmpl-{new_id()}", "object": "chat.completion.chunk", "created": int(time.time())}
    started, outcome = time.perf_counter(), "cancelled"
    meter = Meter(request)
    try:
        if model.context_tokens:
            await in_thread(check_fits, request, model)
        async with aclosing(send_chat(model, run.tenant.keyring, (run.asker or run.agent).id, request)) as chunks:
            async for chunk in chunks:
                meter.watch(chunk)
                yield {**chunk, **stamp, "model": model.model or model.name}
        outcome = "ok"
    except UpstreamError as error:
        failure = failure_of(error, model.name, pinned=route.pinned)
        outcome = type(failure).code
        raise failure from None
    finally:
        await _record(
            run,
            route.actor,
            # A model that was left or given up on has still read the request.
            meter if meter.began or outcome in ("cancelled", ModelStalled.code) else None,
            outcome=outcome,
            model=model.name,
            local=model.local,
            pinned=route.pinned,
            duration_ms=round((time.perf_counter() - started) * 1000, 1),
        )


async def _record(run: RunFacts, actor: Actor, meter: Meter | None = None, **details: Any) -> None:
    """It is written even if the request is cancelled meanwhile."""
    details.update(run=run.id, agent=run.agent.slug, person=run.person.email if run.person else "")
    await asyncio.shield(background.start(_store(run, actor, meter, details)))


async def _store(run: RunFacts, actor: Actor, meter: Meter | None, details: dict[str, Any]) -> None:
    if used := await meter.used() if meter else None:
        details.update(input_tokens=used.input_tokens, output_tokens=used.output_tokens)
        details.update({"tokens_estimated": True} if used.estimated else {})
    event = writer.event(EventType.MODEL_CALLED, run.tenant.id, actor, **details)

    def write(batch: CallBatch) -> None:
        batch.add_event(event)
        if used:
            spend(batch, run, used)

    await commit(write, run.tenant.id)
