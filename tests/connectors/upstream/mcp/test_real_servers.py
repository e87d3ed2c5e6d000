"""Servers that others wrote give the same answers as they give the SDK's client."""

import pytest

from connectors.upstream import loop
from connectors.upstream.sources import close_all
from tests.connectors.upstream.mcp.wire import Wire
from tests.fakes.everything import server_everything
from tests.fakes.sdk import ask_directly, sdk_server

EVERYTHING_CALLS = [
    ("echo", {"message": "héllo\n世界"}),
    ("get-sum", {"a": 2, "b": 0.5}),
    ("get-tiny-image", {}),
    ("get-annotated-message", {"messageType": "error", "includeImage": True}),
    ("get-resource-links", {"count": 2}),
    ("get-structured-content", {"location": "Chicago"}),
    ("get-sum", {"a": "two"}),
    ("no-such-tool", {}),
]
SDK_CALLS = [("add", {"a": 2**70, "b": 1}), ("picture", {}), ("refuse", {}), ("count", {"to": 2}), ("gone", {})]


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["streamableHttp", "sse"])
def test_server_everything(transport):
    with server_everything(transport) as url:
        tools, results = ask_directly(url, EVERYTHING_CALLS)
        wire, progress = Wire(url), []
        assert wire.list().tools == tools
        assert [wire.call(*call) for call in EVERYTHING_CALLS] == results
        wire.call("trigger-long-running-operation", {"duration": 0.1, "steps": 2}, on_progress=progress.append)
        assert [step["progress"] for step in progress] == [1, 2]


@pytest.mark.parametrize("json_response", [False, True])
@pytest.mark.parametrize(("era", "protocol"), [("legacy", "2025-11-25"), ("modern", "2026-07-28")])
def test_the_python_sdk(era, protocol, json_response):
    with sdk_server(era, json_response=json_response) as url:
        tools, results = ask_directly(url, SDK_CALLS, era)
        wire = Wire(url)
        listing = wire.list()
        assert (listing.tools, listing.protocol, listing.server_name) == (tools, protocol, "sdk-server")
        assert [wire.call(*call) for call in SDK_CALLS] == results

        schema = next(tool["inputSchema"] for tool in tools if tool["name"] == "route")
        for region in ("eu", " Zürich\n", "=?base64?ZXU=?=", ""):
            result = wire.call("route", {"region": region}, input_schema=schema)
            assert result["content"][0]["text"] == f"Routed to {region}"
        loop.run(close_all())
