"""Reading a large message, which may be another call's, stops a call's idle time and no more."""

import json

from connectors.upstream import loop
from connectors.upstream.mcp.session import RpcRequest, messages_in
from connectors.upstream.mcp.source import _Patience
from connectors.upstream.source import Limits
from people.packed import LARGE_BYTES

LARGE = json.dumps({"jsonrpc": "2.0", "id": 2, "result": {"text": "x" * LARGE_BYTES}}).encode()


def test_a_large_message_is_no_sign_of_life_and_does_not_hurry_a_person():
    async def moments():
        patience = _Patience(Limits(idle_seconds=600, total_seconds=9000))
        waiting, start = {1: RpcRequest(reading=patience.paused)}, patience._since
        async with patience.deadline:
            patience._now = lambda: start + 500
            await messages_in(LARGE, waiting)
            yield round(patience.deadline.when() - start)
            with patience.paused():
                await messages_in(LARGE, waiting)
                yield round(patience.deadline.when() - start)
                patience._now = lambda: start + 2000
            yield round(patience.deadline.when() - start)

    async def seen():
        return [moment async for moment in moments()]

    assert loop.run(seen()) == [600, 9000, 2100]
