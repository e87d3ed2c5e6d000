"""A working connector in one line."""

from connectors.registry.actions.connectors import create_connector
from connectors.registry.actions.states import make_live
from connectors.registry.actions.tools import switch_tools
from connectors.registry.listing.actions import run_test
from connectors.toolsets.actions import create_toolset
from people.notices import admins
from vault.secret import Secret


def add_connector(
    tenant, url, *, name="Acme CRM", key="company-key", tools=None, agents=None, label="internal", **settings
):
    """A live connector with `tools` (all of them) on, in one toolset that `agents` (the tenant's agent) hold.

    The toolset is `connector.toolset`. `key=None` means no key; in each-person mode `key` becomes the admin's own.
    Destructive tools are in the toolset, but on only when they are named or `allow_destructive` is set.
    """
    with tenant.scope():
        by = tenant.principal(admins().earliest("created_at"))
        if key is None and settings.get("key_mode", "company") == "company":
            settings.setdefault("key_format", "none")
        if settings.get("key_format") == "none":
            key = None
        allow_destructive = settings.setdefault("allow_destructive", tools is not None)
        connector = create_connector(by=by, name=name, address=url, may_share_name=True, **settings)
        outcome = run_test(connector, by=by, key=Secret(key) if key else None)
        assert outcome.ok, outcome.message
        kinds = dict(connector.tools.values_list("name", "kind"))
        names = list(kinds if tools is None else tools)
        switch_tools(connector, {name: allow_destructive or kinds[name] != "destructive" for name in names}, by=by)
        agents = [tenant.agent] if agents is None else agents
        toolset = create_toolset(connector, by=by, name="All", label=label, tools=names, agents=agents, understood=True)
        connector = make_live(connector, by=by, understood=True)
    connector.toolset = toolset
    return connector
