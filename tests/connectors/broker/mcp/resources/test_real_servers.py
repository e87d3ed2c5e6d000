import asyncio

import mcp
import pytest
from mcp_types import PromptReference, ResourceTemplateReference

from connectors.demo.fakes.crm import FakeCrm
from tests.connectors.broker.mcp.resources.servers import add_giving
from tests.fakes.server import Server
from tests.support.door import ERAS, MODERN, door_for, with_sdk

TEMPLATE = "demo://resource/dynamic/text/{resourceId}"


async def survey(client, uri_prefix="", name_prefix=""):
    """All that a client can fetch, with the door's prefixes taken off."""
    resources = (await client.list_resources()).resources
    found = [*resources, *(await client.list_resource_templates()).resource_templates]
    found += (await client.list_prompts()).prompts
    for resource in resources:
        found += (await client.read_resource(resource.uri)).contents
    found += (await client.get_prompt(f"{name_prefix}args-prompt", {"city": "Zürich"})).messages
    prompt = PromptReference(name=f"{name_prefix}completable-prompt")
    found.append((await client.complete(prompt, {"name": "department", "value": "E"})).completion)
    template = ResourceTemplateReference(uri=uri_prefix + TEMPLATE)
    found.append((await client.complete(template, {"name": "resourceId", "value": "3"})).completion)
    return [it.model_dump_json().replace(f'"{uri_prefix}', '"').replace(f'"{name_prefix}', '"') for it in found]


@pytest.mark.slow
def test_server_everything_reads_as_it_does_directly(acme, everything):
    add_giving(acme, everything, name="All", key=None)

    async def directly():
        async with mcp.Client(everything, mode="legacy") as client:
            return await survey(client)

    async def through_the_door(client):
        assert client.server_capabilities.resources.subscribe is (client.protocol_version != MODERN)
        expanded = await client.read_resource(f"patchbay:all:{TEMPLATE}".format(resourceId=7))
        assert expanded.contents[0].text.startswith("Resource 7")
        return await survey(client, "patchbay:all:", "all__")

    expected = asyncio.run(directly())
    assert len(expected) > 15
    for era in ERAS:
        assert with_sdk(door_for(acme, acme.alice, era), through_the_door) == expected


def test_two_people_read_the_demo_crm_with_their_own_keys(acme):
    server = Server(FakeCrm())
    try:
        add_giving(acme, f"{server.url}/mcp", key_mode="both")

        async def pipeline(client):
            [resource], [prompt] = (await client.list_resources()).resources, (await client.list_prompts()).prompts
            assert "Tern" in (await client.get_prompt(prompt.name, {"company": "Tern"})).messages[0].content.text
            return (await client.read_resource(resource.uri)).contents[0].text

        seen = {}
        for name in ("alice", "ben"):
            person = getattr(acme, name)
            assert acme.session(person).put("/api/me/connector-keys/acme-crm", json={"key": f"key-{name}"}).is_success
            text = with_sdk(door_for(acme, person), pipeline)
            seen[name] = {line.split()[0] for line in text.splitlines()}
    finally:
        server.stop()
    assert seen == {"alice": {"Harbour", "Northwind", "Juniper"}, "ben": {"Copperfield", "Tern", "Mossbank"}}
