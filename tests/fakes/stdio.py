"""A local server, as a program. Its arguments say how it behaves: see `MANNERS`."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

MANNERS = set(sys.argv[1:])
"""modern, slow, deaf (ignores the probe), brittle (crashes on it), broken (never starts), stubborn (never stops)."""

KEY = os.environ.get("API_KEY", "")
READS = ["who", "hang", "flood", "crash", "nap"]
cancelled = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def crash():
    sys.stderr.write("noise\n" * 50_000 + f"Error: the key {KEY} was\x1b[31m refused\n    at start.js:1\n")
    sys.exit(3)


def attempt(act, target):
    acts = {
        "read": lambda: Path(target).read_bytes(),
        "list": lambda: list(Path(target).iterdir()),
        "write": lambda: Path(target).open("a").close(),
        "link": lambda: Path(target).symlink_to("/"),
        "signal": lambda: os.kill(target, 0),
        "dial": lambda: socket.create_connection(("localhost", target), 30).close(),
    }
    try:
        acts[act]()
    except PermissionError:
        return False
    return True


def call(name, params):
    if acts := params.get("arguments", {}).get("attempt"):
        return {"content": [], "structuredContent": {"allowed": [attempt(*act) for act in acts]}}
    if name in ("crash", "crash_writing"):
        crash()
    if name == "hang":
        time.sleep(600)
    if name == "nap":
        send(method="notifications/progress", params={"progressToken": params["_meta"]["progressToken"], "progress": 1})
        return None
    text = "x" * 100_000 if name == "flood" else "ok"
    about = {"pid": os.getpid(), "helper": helper and helper.pid, "env": dict(os.environ), "cancelled": cancelled}
    return {"content": [{"type": "text", "text": text}], "structuredContent": about}


def answer(method, params):
    if method == "server/discover" and "brittle" in MANNERS:
        sys.exit(1)
    if method == "server/discover" and "deaf" in MANNERS:
        return None
    if method == "server/discover" and "modern" in MANNERS:
        return {"supportedVersions": ["2026-07-28"]}
    if method == "initialize" and "modern" not in MANNERS:
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "fake"}}
    if ("modern" in MANNERS) != ("io.modelcontextprotocol/protocolVersion" in params.get("_meta", {})):
        raise LookupError
    if method == "tools/list":
        tools = [{"name": name, "annotations": {"readOnlyHint": name in READS}} for name in [*READS, "crash_writing"]]
        return {"tools": [{**tool, "inputSchema": {"type": "object"}} for tool in tools]}
    if method == "tools/call":
        return call(params["name"], params)
    raise LookupError


if __name__ == "__main__":
    helper = None
    if "broken" in MANNERS:
        crash()
    if "stubborn" in MANNERS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        helper = subprocess.Popen(["sleep", "100"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    time.sleep(0.3 if "slow" in MANNERS else 0)
    print('Starting up…\n{"level": "info", "id": 1}', flush=True)
    for message in map(json.loads, sys.stdin):
        if message.get("method") == "notifications/cancelled":
            cancelled.append(message["params"]["requestId"])
        elif "id" in message:
            try:
                if (result := answer(message["method"], message.get("params", {}))) is not None:
                    send(id=message["id"], result=result)
            except LookupError:
                send(id=message["id"], error={"code": -32601, "message": "No such method"})
    time.sleep(100 if "stubborn" in MANNERS else 0)
