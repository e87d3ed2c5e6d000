"""The least that an MCP server can be, so that a gateway in front of it is what gets measured."""

import asyncio
import json
import sys

import uvicorn

TOOL = {
    "name": "echo",
    "description": "Says the text back, after waiting.",
    "inputSchema": {
        "type": "object",
        "properties": {"text": {"type": "string"}, "seconds": {"type": "number"}},
        "required": ["text"],
    },
    "annotations": {"readOnlyHint": True},
}
WRITE = {**TOOL, "name": "note", "annotations": {"readOnlyHint": False, "destructiveHint": False}}
GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "bench", "version": "1"},
}


async def answer(method, params):
    if method == "tools/call":
        if seconds := params["arguments"].get("seconds"):
            await asyncio.sleep(seconds)
        return {"result": {"content": [{"type": "text", "text": "said " + params["arguments"]["text"]}]}}
    results = {"initialize": GREETING, "tools/list": {"tools": [TOOL, WRITE]}, "ping": {}}
    return (
        {"result": results[method]} if method in results else {"error": {"code": -32601, "message": "No such method"}}
    )


async def application(scope, receive, send):
    received = b""
    while (part := await receive()).get("more_body"):
        received += part["body"]
    message = json.loads(received + part.get("body", b"") or "{}")
    status, body = 202 if scope["method"] == "POST" else 405, b""
    if "id" in message:
        reply = {"jsonrpc": "2.0", "id": message["id"], **await answer(message["method"], message.get("params"))}
        status, body = 200, json.dumps(reply).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    uvicorn.run(application, port=int(sys.argv[1]), lifespan="off", log_level="error", timeout_keep_alive=600)
