"""The source's interface, for synchronous tests."""

from dataclasses import replace

import pytest

from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.source import Caller, EgressPolicy, Endpoint, Limits, ToolCall
from connectors.upstream.sources import source_for
from vault.secret import Secret

DEVELOPMENT = EgressPolicy(allow_loopback=True, organisation="acme")
ERAS = ["legacy", "modern", "sse"]


class Wire:
    def __init__(self, address, *, key=None, owner="alice", acting_for=None, connector="crm", **settings):
        settings = {"egress": DEVELOPMENT, "key_format": "bearer", **settings}
        self.endpoint = Endpoint(connector, "mcp", address, **settings)
        self.caller = Caller(owner, Secret(key) if key else None, acting_for)

    def within(self, **limits):
        self.endpoint = replace(self.endpoint, limits=Limits(**limits))
        return self

    def list(self):
        return loop.run(source_for("mcp").list_tools(self.endpoint, self.caller))

    def start(self, name="echo", arguments=None, **options):
        call = ToolCall(name, arguments or {}, read_only=name != "write", **options)
        return loop.spawn(source_for("mcp").call_tool(self.endpoint, self.caller, call))

    def call(self, name="echo", arguments=None, **options):
        return self.start(name, arguments, **options).result().result

    def failure(self, name="echo", arguments=None):
        with pytest.raises(UpstreamError) as caught:
            self.call(name, arguments)
        return caught.value

    def listing_failure(self):
        with pytest.raises(UpstreamError) as caught:
            self.list()
        assert not caught.value.may_have_run
        return caught.value
