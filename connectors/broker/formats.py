"""A tool in the shape that a model vendor's API takes."""

from typing import Literal

from connectors.registry.schemas.tree import Json

VendorFormat = Literal["openai", "anthropic"]


def vendor_tool(format: VendorFormat, *, name: str, description: str, input_schema: Json) -> Json:
    """`input_schema` must be portable."""
    schema = {key: value for key, value in input_schema.items() if key != "$schema"}
    if format == "anthropic":
        return {"name": name, "description": description, "input_schema": schema}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}
