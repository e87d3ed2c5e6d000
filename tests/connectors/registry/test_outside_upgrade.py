"""The upgrade marks stored tools as a listing would mark them today."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from connectors.registry.models import Connection, Tool
from people.scope import all_tenants
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run, waiting
from tests.support.connectors import add_connector


def test_stored_tools_that_reach_outside_are_marked_and_then_wait(acme, globex):
    fetch = tool("fetch", inputSchema={"type": "object", "properties": {"url": {"type": "string"}}})
    hinted = tool("ask", annotations={"readOnlyHint": True, "openWorldHint": True})
    with FakeMcp([tool("leads"), tool("web_search"), fetch, hinted]) as server:
        add_connector(acme, server.url, label="confidential")
        add_connector(globex, server.url, key=None)
        with globex.scope():
            Connection.objects.update(address="https://public.example/mcp")  # Never dialled.
        for tenant in (acme, globex):
            with tenant.scope():
                Tool.objects.update(outside=False)

        migration = import_module("connectors.registry.migrations.0012_reaches_outside")
        with all_tenants():
            migration.mark_tools(apps, SimpleNamespace(connection=connection))

        for tenant, unmarked in ((acme, ["leads"]), (globex, [])):
            with tenant.scope():
                assert list(Tool.objects.filter(outside=False).values_list("name", flat=True)) == unmarked
        run = open_run(acme.api(acme.alice))
        assert run.call("leads").status_code == 200
        waiting(run.call("web_search"))
