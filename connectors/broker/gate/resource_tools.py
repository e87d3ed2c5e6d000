"""Resources and prompts as the gate sees them: each request about them is a built-in read tool of the connector.

Their names hold a slash, which no server's tool may, and they are kept apart from the agent's tools.
"""

import json

from connectors.broker.gate.facts import ConnectorFacts, GiftFacts, ToolFacts
from connectors.registry.kinds import Kind, ToolState
from connectors.toolsets.rules import MATERIALS_NEED_OWN_KEY, Material
from people.levels import Risk

_NAMES = {
    Material.RESOURCES: ("resources/list", "resources/templates/list", "resources/read", "resources/complete"),
    Material.PROMPTS: ("prompts/list", "prompts/get", "prompts/complete"),
}
FETCHES = {"resources/read": Material.RESOURCES, "prompts/get": Material.PROMPTS}
"""The gate judges all of a material's requests alike, so explanations name just one."""
_DEFINITION = json.dumps({"description": "", "input_schema": {"type": "object", "additionalProperties": True}})


def built_in_tools(material: Material, connector: ConnectorFacts, gifts: tuple[GiftFacts, ...]) -> list[ToolFacts]:
    return [
        ToolFacts(
            id=material.value,
            name=name,
            connector=connector,
            kind=Kind.READ.value,
            risk=Risk.LOW.value,
            on=True,
            state=ToolState.OK.value,
            needs_own_key=MATERIALS_NEED_OWN_KEY,
            digest=f"{connector.id} {name}",
            definition=_DEFINITION,
            served=_DEFINITION,
            gifts=gifts,
            method="completion/complete" if name.endswith("/complete") else name,
            sensitive=connector.sensitive,
            outside=connector.public,
        )
        for name in _NAMES[material]
    ]
