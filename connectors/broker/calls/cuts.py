"""Which cap holds for a call, and keeping the whole of a result that passed it."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db import Error as DatabaseError

from connectors.broker.calls import payloads
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.models import Payload, Reader
from connectors.broker.results.finish import Finished, Finishing, data_set_aside, finish
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.registry.kinds import Kind
from connectors.upstream.payload import side_process_errors
from connectors.upstream.source import TOOL_CALL, Json
from people.errors import Conflict
from people.offload import unpacked, with_whole
from people.packed import is_packed

log = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=1)


def cap_for(run: RunFacts, tool: ToolFacts) -> int | None:
    cap = tool.connector.text_cap
    if run.reader == Reader.PATCHBAY:
        return min(cap or settings.ASK_RESULT_CHARACTERS, settings.ASK_RESULT_CHARACTERS)
    return cap


def finishing(run: RunFacts, tool: ToolFacts, call_id: str, overruled: Sequence[str]) -> Finishing:
    by_route, is_material = run.reader == Reader.PROGRAM, tool.method != TOOL_CALL
    return Finishing(cap_for(run, tool), call_id, by_route, is_material, tool.kind != Kind.READ, overruled)


async def finished(result: Json, how: Finishing) -> Finished:
    if not is_packed(result):
        return finish(result, how)
    result, data = (result, {}) if how.text_cap else data_set_aside(result)
    with side_process_errors():
        done = await with_whole(finish, result, how)
        whole = {**done.result, **data}
        # The door checks and rewrites a resource or a prompt, which is mostly a few long texts.
        return done._replace(result=await unpacked(whole) if how.is_material else whole)


async def keep_uncut(run: RunFacts, tool: ToolFacts, call_id: str, uncut: bytes) -> None:
    """Before the cut result is given out, since its reader may come back at once."""
    kept = b"%s %s" % (_redaction_of(tool), uncut)
    try:
        await in_db_thread(payloads.keep, run, call_id, Payload.Part.UNCUT, kept, KEPT_FOR)
    except DatabaseError:
        log.warning("The whole result of call %s could not be kept.", call_id)


def uncut_of(run: RunFacts, tool: ToolFacts, call_id: str) -> bytes:
    """Only for `stored.read_uncut`, which decides who may have it."""
    redaction, _, uncut = (payloads.uncut(run.tenant.keyring, call_id) or b"").partition(b" ")
    if not uncut:
        why = "It was not cut, an hour has passed, or newer results needed its room."
        raise Conflict(f"No more of that result is kept. {why}", code="result_not_kept")
    if _redaction_of(tool) not in (b"", redaction):
        raise Conflict("That result is no longer given out: its connector's redaction changed.", code="result_not_kept")
    return uncut


def _redaction_of(tool: ToolFacts) -> bytes:
    return tool.connector.redactor.version.encode() if tool.connector.redactor else b""
