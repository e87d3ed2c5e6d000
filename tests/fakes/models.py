"""Recording model servers, in OpenAI's dialect and in Anthropic's.

with FakeOpenAi(key="secret") as model:
    model.script += [Say(calls=[("search", {"q": "x"})]), Say("Two leads."), Status(500), Say("Half", then=HANG)]
    ... model.url ... model.bodies ... model.saw("marker")

Once the script is used up, `model.answer(body)` decides. With `reasons`, a fake thinks before each reply, and refuses
what its vendor's reasoning models refuse.
"""

import asyncio
import json
from dataclasses import dataclass
from hashlib import sha256

from tests.fakes.exchange import DROP, HANG, Exchange, Status
from tests.fakes.server import Server

__all__ = ["DROP", "HANG", "FakeAnthropic", "FakeDeepSeek", "FakeOpenAi", "Say", "Status"]

TRIAL_TOOL = "get_status"
"""What a model's test asks it to call. The benchmarks import this file without Django."""


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()
    """Pairs of a name and arguments. Arguments given as a string are sent as they are."""
    then: object = None
    """In place of a stream's ending: HANG, DROP, or an error's sentence."""
    cut_off: bool = False
    """It ends at the limit on tokens."""
    pings: int = 0
    """Sent before the ending, a twentieth of a second apart."""

    @property
    def tool_calls(self):
        return [
            (f"call_{number}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for number, (name, arguments) in enumerate(self.calls)
        ]


def _pieces(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def _is_the_test(body):
    return len(body["messages"]) == 1 and TRIAL_TOOL in json.dumps(body.get("tools"))


class _FakeModel:
    def __init__(self, text="Hello there.", *, key=None, reasons=False):
        self.key, self.reasons, self.script, self.requests = key, reasons, [], []
        self.answer = lambda body: Say(calls=[(TRIAL_TOOL, {"system": "crm"})]) if _is_the_test(body) else Say(text)
        self._server = Server(self._serve)
        self.url = self._server.url + self.base

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.stop()

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def saw(self, marker):
        return any(marker in json.dumps([request.body, request.headers]) for request in self.requests)

    async def _serve(self, scope, receive, send):
        request = await Exchange.read(scope, receive, send)
        self.requests.append(request)
        reply = self._objection(request) or (self.script.pop(0) if self.script else self.answer(request.body))
        if not isinstance(reply, Say):
            await request.finish(reply)
        elif not request.body.get("stream"):
            await request.finish(Status(200, self._whole(reply, request.body)))
        else:
            for event in self._opening(reply, request.body):
                await request.write(self._frame(event))
            for _ in range(reply.pings):
                await asyncio.sleep(0.05)
                await request.write(self.ping)
            if reply.then in (HANG, DROP):
                await request.finish(reply.then)
                return
            for event in [self._error(reply.then)] if reply.then else self._ending(reply, request.body):
                await request.write(self._frame(event))
            await send({"type": "http.response.body"})

    def _carries_key(self, request):
        return request.headers.get("authorization") == f"Bearer {self.key}"

    def _objection(self, request):
        if (request.method, request.path) != ("POST", self.route):
            return Status(404, self._error("There is nothing here."))
        if self.key and not self._carries_key(request):
            return Status(401, self._error(f"Incorrect API key: {request.key}"))
        fault = self._fault(request.body)
        return Status(400, self._error(fault)) if fault else None


class FakeOpenAi(_FakeModel):
    base, route = "/v1", "/v1/chat/completions"
    USAGE = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
    ping = ": keep-alive\n\n"
    thoughts = {}

    def _fault(self, body):
        if len(body.get("tools", ())) > 128:
            return "Invalid 'tools': array too long. Expected an array with maximum length 128."
        if self.reasons and body.get("tools") and body.get("reasoning_effort") != "none":
            return (
                f"Function tools with reasoning_effort are not supported for {body['model']} in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
        # Groq and Mistral refuse a field that they do not know.
        known = {"role", "content", "name", "tool_calls", "tool_call_id", "refusal", *self.thoughts}
        unknown = [name for it in body["messages"] for name in it if name not in known and it[name] is not None]
        return f"The property '{unknown[0]}' of a message is unsupported." if unknown else None

    def _reason(self, say):
        return "length" if say.cut_off else "tool_calls" if say.calls else "stop"

    def _frame(self, event):
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    def _error(self, sentence):
        return {"error": {"message": sentence, "type": "server_error", "param": None, "code": None}}

    def _envelope(self, body, kind="chat.completion.chunk", **fields):
        return {"id": "chatcmpl-fake", "object": kind, "created": 1, "model": body["model"], **fields}

    def _chunk(self, body, delta, finish_reason=None):
        return self._envelope(body, choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def _whole(self, say, body):
        message = {"role": "assistant", "content": say.text or None, **self.thoughts}
        if say.calls:
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
                for id, name, arguments in say.tool_calls
            ]
        choice = {"index": 0, "message": message, "finish_reason": self._reason(say)}
        return self._envelope(body, "chat.completion", choices=[choice], usage=self.USAGE)

    def _opening(self, say, body):
        yield self._chunk(body, {"role": "assistant", "content": ""})
        for name, thought in self.thoughts.items():
            yield from (self._chunk(body, {name: piece}) for piece in _pieces(thought))
        for piece in _pieces(say.text):
            yield self._chunk(body, {"content": piece})
        for index, (id, name, arguments) in enumerate(say.tool_calls):
            start = {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
            yield self._chunk(body, {"tool_calls": [start]})
            for piece in _pieces(arguments):
                yield self._chunk(body, {"tool_calls": [{"index": index, "function": {"arguments": piece}}]})

    def _ending(self, say, body):
        yield self._chunk(body, {}, self._reason(say))
        if body.get("stream_options", {}).get("include_usage"):
            yield self._envelope(body, choices=[], usage=self.USAGE)
        yield "[DONE]"


class FakeDeepSeek(FakeOpenAi):
    thoughts = {"reasoning_content": "Let me think."}

    def _fault(self, body):
        asked = max(place for place, it in enumerate(body["messages"]) if it["role"] == "user")
        replies = [it for it in body["messages"][asked:] if it["role"] == "assistant"]
        if body.get("tools") and any(it.get("reasoning_content") is None for it in replies):
            return "The `reasoning_content` in the thinking mode must be passed back to the API."
        return super()._fault(body)


class FakeAnthropic(_FakeModel):
    base, route = "", "/v1/messages"
    ping = 'event: ping\ndata: {"type": "ping"}\n\n'

    def _signature(self, body, before=None):
        prefix = [body.get("system"), body.get("tools"), body["messages"][:before]]
        return sha256(json.dumps(prefix).encode()).hexdigest()

    def _fault(self, body):
        if body.get("max_tokens", 0) > 64_000:
            return f"max_tokens: {body['max_tokens']} > 64000, which is the maximum allowed number of output tokens."
        for place, message in enumerate(body["messages"]):
            for block in message["content"] if isinstance(message["content"], list) else ():
                if block["type"] == "thinking" and block["signature"] != self._signature(body, place):
                    return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
        if self.reasons and (sampling := [name for name in ("temperature", "top_p", "top_k") if name in body]):
            return f"`{sampling[0]}` is deprecated for this model."
        if self.reasons and body.get("tool_choice", {}).get("type") in ("any", "tool"):
            return "tool_choice forces tool use is not compatible with this model."
        return None

    def _carries_key(self, request):
        return request.headers.get("x-api-key") == self.key or super()._carries_key(request)

    def _objection(self, request):
        body = request.body
        sound = (
            "anthropic-version" in request.headers
            and {"model", "max_tokens", "messages"} <= body.keys()
            and all(message["role"] in ("user", "assistant") and message["content"] for message in body["messages"])
        )
        return super()._objection(request) or (None if sound else Status(400, self._error("Not a Messages request.")))

    def _frame(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def _error(self, sentence):
        kind = "overloaded_error" if sentence == "Overloaded" else "api_error"
        return {"type": "error", "error": {"type": kind, "message": sentence}}

    def _whole(self, say, body):
        content = [{"type": "text", "text": say.text}] if say.text else []
        if self.reasons and (say.text or say.calls):
            content.insert(0, {"type": "thinking", "thinking": "", "signature": self._signature(body)})
        for id, name, arguments in say.tool_calls:
            content.append({"type": "tool_use", "id": id, "name": name, "input": json.loads(arguments)})
        message = {"id": "msg_fake", "type": "message", "role": "assistant", "model": body["model"]}
        return {**message, "content": content, **self._stop(say), "usage": {"input_tokens": 11, "output_tokens": 7}}

    def _stop(self, say):
        reason = "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn"
        return {"stop_reason": reason, "stop_sequence": None}

    def _opening(self, say, body):
        usage = {"input_tokens": 11, "output_tokens": 1}
        yield {"type": "message_start", "message": {**self._whole(Say(), body), "stop_reason": None, "usage": usage}}
        yield {"type": "ping"}
        blocks = [({"type": "text", "text": ""}, "text_delta", "text", say.text)] if say.text else []
        if self.reasons:
            start = {"type": "thinking", "thinking": "", "signature": ""}
            blocks.insert(0, (start, "signature_delta", "signature", self._signature(body)))
        for id, name, arguments in say.tool_calls:
            start = {"type": "tool_use", "id": id, "name": name, "input": {}}
            blocks.append((start, "input_json_delta", "partial_json", "" if arguments == "{}" else arguments))
        for index, (start, kind, field, text) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": start}
            for piece in _pieces(text) or [""]:
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}}
            yield {"type": "content_block_stop", "index": index}

    def _ending(self, say, body):
        yield {"type": "message_delta", "delta": self._stop(say), "usage": {"output_tokens": 7}}
        yield {"type": "message_stop"}
