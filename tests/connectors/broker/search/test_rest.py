"""Search through `?q=`, and the real tools at the MCP door."""

import json

import pytest

from connectors.broker.search.documents import document_of
from connectors.registry.actions.tools import switch_tools
from connectors.registry.models import Connector
from tests.connectors.broker.mcp.test_search_first import FIXED, set_discovery
from tests.connectors.registry.samples import real_servers
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import open_run
from tests.support.cast import Acme
from tests.support.connectors import add_connector
from tests.support.door import LEGACY, door_for, with_sdk

OFFERED = 643  # Of 644. GitHub's ui_get is for its app's pages, and not for models.


@pytest.fixture(scope="module")
def equipped(patchbay):
    """One agent that holds every real tool, on as few connectors as keep namesakes apart."""
    github, *others = real_servers()
    groups = []
    for each in (each for tools in others for each in tools):
        if not (roomy := [group for group in groups if each["name"] not in group and len(group) < 300]):
            groups.append(fresh := {})
            roomy = [fresh]
        roomy[0][each["name"]] = each
    tenant = Acme(patchbay)
    for name, tools in {"GitHub": github, **{f"Mixed {n}": [*it.values()] for n, it in enumerate(groups)}}.items():
        with FakeMcp(tools) as fake:
            add_connector(tenant, fake.url, name=name, allow_destructive=True)
    yield tenant
    tenant.close()


@pytest.fixture(scope="module")
def real_run(equipped):
    run = open_run(equipped.api(equipped.ada))
    assert len(run.tools()) == OFFERED
    return run


def names(run, query):
    return [found["name"].split(".", 2)[2] for found in run.tools(q=query)]


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("merging a pull request", "merge_pull_request"),
        ("Which branches does this GitHub repository have?", "list_branches"),
        ("star a repo", "star_repository"),
        ("查询火车余票", "get-tickets"),
    ],
)
def test_a_request_in_plain_words_finds_its_tool(real_run, query, wanted):
    assert wanted in names(real_run, query)[:3]


@pytest.mark.parametrize("query", ["get_me", " GET_ME ", "conn.github.get_me", "GitHub__get_me"])
def test_an_exact_name_comes_first(real_run, query):
    assert real_run.tools(q=query)[0]["name"] == "conn.github.get_me"
    assert real_run.tools(q=query, format="anthropic")[0]["name"] == "github__get_me"


def test_results_are_bounded_and_odd_queries_are_answered(real_run):
    assert len(names(real_run, "get a list")) == 50
    assert names(real_run, "qzxv") == names(real_run, "%*'\"\\") == []
    for query in ("x" * 501, "\x00"):
        assert real_run.client.get(f"{real_run.path}/tools", params={"q": query}).status_code == 400


def test_the_opening_list_for_all_the_real_tools_is_short(equipped):
    listed = door_for(equipped, equipped.alice).tools()
    assert list(listed) == FIXED
    assert len(json.dumps(list(listed.values()))) < 1500 * 2  # Tokenisers take more than two characters at a time.
    set_discovery(equipped, "all")
    everything = with_sdk(door_for(equipped, equipped.alice, LEGACY), lambda client: client.list_tools())
    assert len(everything.tools) == OFFERED


def test_only_the_offer_is_searched_and_a_change_rereads_only_what_changed(acme, globex):
    fruit = [tool("one", description="pear"), tool("two", description="plum")]
    pears = [tool(f"pear_{number}", description="pear") for number in range(5)]
    with FakeMcp(fruit + pears) as fake:
        connector = add_connector(acme, fake.url)
        add_connector(acme, fake.url, name="Not given", agents=[])
        add_connector(globex, fake.url, name="Orchard")
    run = open_run(acme.api(acme.ada))
    assert names(run, "pear plum")[0] == "two"
    assert names(run, "orchard given") == []

    read = document_of.cache_info().misses
    with acme.scope():
        switch_tools(connector, {pear["name"]: False for pear in pears}, by=acme.principal(acme.ada))
    assert names(run, "pear plum") == ["one", "two"]
    assert "pear_1" not in names(run, "conn.acme-crm.pear_1")
    assert document_of.cache_info().misses == read

    with acme.scope():
        Connector.objects.filter(pk=connector.pk).update(name="Greengrocer")
    assert names(run, "greengrocer") == ["one", "two"]
