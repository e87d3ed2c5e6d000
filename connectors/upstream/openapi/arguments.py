"""Gathers a tool's arguments, under names that are unique and that model vendors accept."""

import re

from connectors.upstream.openapi.schemas import Uses
from connectors.upstream.source import Json

_SIGNS = str.maketrans({"<": "_lt", ">": "_gt", "]": ""})
_MAX_NAME = 60


class Arguments:
    def __init__(self) -> None:
        self.uses = Uses()
        self._properties: Json = {}
        self._required: list[str] = []

    def add(self, name: str, place: str, schema: Json, *, required: bool) -> str:
        """Returns the argument's name. One that is taken gets its place in front: `body_id` beside a path's `id`."""
        wanted = re.sub(r"[^A-Za-z0-9_.-]+", "_", name.translate(_SIGNS).lstrip("$@"))[:_MAX_NAME] or place
        if wanted in self._properties:
            wanted = f"{place}_{wanted}"[:_MAX_NAME]
        argument = f"{wanted}_{len(self._properties)}" if wanted in self._properties else wanted
        if not name.isascii():
            schema = {**schema, "description": f"{name[:200]}: {schema.get('description', '')}".removesuffix(": ")}
        self._properties[argument] = schema
        if required:
            self._required.append(argument)
        return argument

    def schema(self) -> Json:
        required = {"required": sorted(self._required)} if self._required else {}
        return {"type": "object", "properties": self._properties, **required, "additionalProperties": False}
