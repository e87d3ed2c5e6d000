"""The noisy tenant's MCP server: 500 tools at /many, and large results. It does as little as it can for each."""

import json
import sys
from functools import cache

import uvicorn

READ = {"readOnlyHint": True}
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
FIELDS = {"id": "integer", "name": "string", "city": "string", "tags": "array", "sum": "number"}
ROW = {"type": "object", "properties": {name: {"type": kind} for name, kind in FIELDS.items()}, "required": ["id"]}
ROWS = {"type": "object", "properties": {"rows": {"type": "array", "items": ROW}}}
TOOLS = {
    "/few": [
        {"name": "give", "inputSchema": TEXT, "outputSchema": ROWS, "annotations": READ},
        {"name": "take", "inputSchema": ROWS, "annotations": READ},
    ],
    "/many": [
        {"name": f"find_{number}", "description": f"Finds records of kind {number}.", "inputSchema": TEXT}
        | {"annotations": READ}
        for number in range(500)
    ],
}
GREETING = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "x", "version": "1"}}


def rows(megabytes):
    """A hundred bytes each."""
    row = {"name": "Sample customer", "city": "Rotterdam", "tags": ["new", "open"], "sum": 12.5}
    return {"rows": [{"id": 100_000 + number, **row} for number in range(int(megabytes * 10_000))]}


@cache
def large_result():
    return json.dumps({"content": [{"type": "text", "text": "The rows."}], "structuredContent": rows(8)})


def answer(path, method, params):
    if method == "tools/call" and params["name"] == "give":
        return '"result": ' + large_result()
    if method == "tools/call":
        given = params["arguments"]
        said = {"content": [{"type": "text", "text": f"said {given.get('text') or len(given['rows'])}"}]}
        return '"result": ' + json.dumps(said)
    results = {"initialize": GREETING, "tools/list": {"tools": TOOLS[path]}, "ping": {}}
    if method in results:
        return '"result": ' + json.dumps(results[method])
    return '"error": {"code": -32601, "message": "No such method"}'


async def application(scope, receive, send):
    parts = [await receive()]
    while parts[-1].get("more_body"):
        parts.append(await receive())
    message = json.loads(b"".join(part.get("body", b"") for part in parts) or "{}")
    status, body = 202 if scope["method"] == "POST" else 405, b""
    if scope["path"] == "/v1/account":  # The read with which Stripe's imported document is tested.
        status, body = 200, b"{}"
    elif "id" in message:
        answered = answer(scope["path"], message["method"], message.get("params"))
        status, body = 200, f'{{"jsonrpc": "2.0", "id": {json.dumps(message["id"])}, {answered}}}'.encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    uvicorn.run(application, port=int(sys.argv[1]), lifespan="off", log_level="error", timeout_keep_alive=600)
