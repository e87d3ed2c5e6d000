"""The test of a model: one whole tool call, made as Ask would make it."""

import asyncio
from contextlib import aclosing
from typing import NamedTuple

from connectors.assistant.llm.completions import send_chat
from connectors.assistant.llm.errors import ModelFailed
from connectors.assistant.llm.replies import WholeReply, finished
from connectors.broker.gate.model_facts import ModelFacts
from connectors.upstream.errors import UpstreamError
from connectors.upstream.llm.chunks import Assembly
from connectors.upstream.source import Json
from vault.sealing import Keyring

TRIAL_TOOL = "get_status"

_PATIENCE_SECONDS = 120
_QUESTION = {"role": "user", "content": f"Call {TRIAL_TOOL} for the system crm, then tell me its status in one word."}
_SCHEMA = {"type": "object", "properties": {"system": {"type": "string"}}, "required": ["system"]}
_FUNCTION = {"name": TRIAL_TOOL, "description": "Gives the status of a system.", "parameters": _SCHEMA}


class ModelTestResult(NamedTuple):
    ok: bool
    message: str


async def try_model(model: ModelFacts, keyring: Keyring) -> ModelTestResult:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            first = await _reply(model, keyring, [_QUESTION])
            if not any(call.name == TRIAL_TOOL for call in first.tool_calls):
                advice = "Agents need a model that calls tools, on a server that has tool calling switched on."
                return ModelTestResult(False, f"{model.name} answered, but did not call the test's tool. {advice}")
            results = [{"role": "tool", "tool_call_id": call.id, "content": "ready"} for call in first.tool_calls]
            await _reply(model, keyring, [_QUESTION, first.message, *results])
    except (UpstreamError, ModelFailed) as error:
        return ModelTestResult(False, error.message)
    except TimeoutError:
        return ModelTestResult(False, f"{model.name} did not finish the test within {_PATIENCE_SECONDS} seconds.")
    return ModelTestResult(True, f"{model.name} called a tool and answered.")


async def _reply(model: ModelFacts, keyring: Keyring, messages: list[Json]) -> WholeReply:
    request = {"messages": messages, "tools": [{"type": "function", "function": _FUNCTION}], "stream": True}
    assembly = Assembly()
    async with aclosing(send_chat(model, keyring, "test", request)) as chunks:
        async for chunk in chunks:
            assembly.add(chunk)
    return finished(assembly, model.name, pinned=False)
