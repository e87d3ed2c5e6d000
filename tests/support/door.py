"""A client's side of the MCP door: bare JSON-RPC, and the official SDK's client."""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

MODERN, LEGACY = "2026-07-28", "2025-11-25"
ERAS = (MODERN, LEGACY)
TAKES_TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
ASKS = {"elicitation": {"form": {}, "url": {}}}


def path_of(tenant, agent=None):
    return f"/mcp/{tenant.organisation.slug}/{(agent or tenant.agent).slug}"


class Door:
    """Bare requests through `http`, a client that carries a token."""

    def __init__(self, http, path, version=MODERN, capabilities=None):
        self.http, self.path, self.version, self.capabilities = http, path, version, capabilities or {}
        self.headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": version}
        self.query = "?wait=0"
        """A call that waits for approval says so at once, unless a test changes this."""
        self._ids = itertools.count(1)

    def initialize(self):
        hello = {"protocolVersion": self.version, "clientInfo": {"name": "test", "version": "1"}}
        reply = self.post("initialize", {**hello, "capabilities": self.capabilities})
        self.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
        return reply.json()["result"]

    def request(self, method, params=None, id=None):
        """The keywords for an HTTP client's `post`."""
        params, headers = dict(params or {}), dict(self.headers)
        if self.version == MODERN:
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
                **params.get("_meta", {}),
            }
            headers["Mcp-Method"] = method
            if isinstance(name := params.get("name", params.get("uri", params.get("taskId"))), str):
                headers["Mcp-Name"] = name
        message = {"jsonrpc": "2.0", "id": id or next(self._ids), "method": method, "params": params}
        return {"url": self.path + self.query, "json": message, "headers": headers}

    def post(self, method, params=None, id=None, **options):
        return self.http.post(**self.request(method, params, id), **options)

    def tell(self, **message):
        return self.http.post(self.path, json={"jsonrpc": "2.0", **message}, headers=self.headers)

    def result(self, method, params=None):
        answer = messages_in(self.post(method, params))[-1]
        assert "result" in answer, answer
        return answer["result"]

    def tools(self):
        return {tool["name"]: tool for tool in self.result("tools/list")["tools"]}

    def call(self, name, arguments=None, **params):
        return self.result("tools/call", {"name": name, "arguments": arguments or {}, **params})


def door_for(tenant, person, version=MODERN, capabilities=None, agent=None):
    door = Door(tenant.api(person, scopes=["ask"]), path_of(tenant, agent), version, capabilities)
    if version != MODERN:
        door.initialize()
    return door


def messages_in(reply):
    if reply.headers["content-type"] == "application/json":
        return [reply.json()]
    return [json.loads(line[5:]) for line in reply.text.split("\n") if line.startswith("data:")]


def words(result):
    return "\n".join(block["text"] for block in result["content"])


def about(result):
    """What Patchbay says of the call. It has the shape that `tests.support.agents.decide` takes."""
    return result["_meta"]["patchbay/call"]


@asynccontextmanager
async def sdk_client(door, **options):
    """The official client, with the address, token and era of `door`."""
    headers = {"Authorization": door.http.headers["Authorization"]}
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http:
        transport = streamable_http_client(str(door.http.base_url.join(door.path + door.query)), http_client=http)
        async with mcp.Client(transport, mode="auto" if door.version == MODERN else "legacy", **options) as client:
            assert client.protocol_version == door.version
            yield client


def with_sdk(door, work, **options):
    """What `await work(client)` gives."""

    async def run():
        async with sdk_client(door, **options) as client:
            return await work(client)

    return asyncio.run(run())
