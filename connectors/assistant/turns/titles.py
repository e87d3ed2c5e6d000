"""Has the conversation's own model name it, in the turn's run, so that the pin holds for this request too."""

import asyncio
import re
from contextlib import aclosing

from connectors.assistant.chats.lifecycle import as_title
from connectors.assistant.llm.replies import TextDelta, stream_reply
from connectors.assistant.turns.access import access_to
from connectors.assistant.turns.earlier_results import clearance_of, pin_if_sensitive
from connectors.assistant.turns.lease import TurnLease
from connectors.assistant.turns.prompts import TITLE_REQUEST
from connectors.broker.runtime.db_threads import in_db_thread
from people.errors import Problem

_PATIENCE_SECONDS = 20
_SAMPLE, _LONGEST_REPLY = 1000, 4000
_THOUGHTS = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)


async def title_for(lease: TurnLease) -> str:
    """Empty when the model gives none. The conversation then keeps its first words."""
    work, reply = lease.transcript.work, ""
    sample = f"Question: {work.question[:_SAMPLE]}\n\nAnswer: {work.answer[:_SAMPLE]}"
    messages = [{"role": "system", "content": TITLE_REQUEST}, {"role": "user", "content": sample}]
    try:
        access = await in_db_thread(access_to, work.run_id, lease.door)
        await in_db_thread(pin_if_sensitive, lease, work.run_id, access)
        pieces = stream_reply(work.run_id, access, messages, holding=clearance_of(lease))
        async with asyncio.timeout(_PATIENCE_SECONDS), aclosing(pieces):
            async for piece in pieces:
                reply += piece.text if isinstance(piece, TextDelta) else ""
                if len(reply) > _LONGEST_REPLY:
                    break
    except (Problem, TimeoutError):
        return ""
    first_line = _THOUGHTS.sub("", reply).strip().partition("\n")[0]
    return as_title("".join(filter(str.isprintable, first_line)).strip("#*\"'“”. "))
