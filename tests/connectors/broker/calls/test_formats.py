import jsonschema

from connectors.broker.formats import vendor_tool
from connectors.registry.tools.truncation import STANDARD_CAPS, serve
from tests.connectors.registry.samples import obj, real_definitions


def shaped(vendor, schema):
    return vendor_tool(vendor, name="n", description="d", input_schema=schema)


def test_each_vendor_gets_its_own_shape():
    assert shaped("anthropic", {"type": "object"}) == {"name": "n", "description": "d", "input_schema": obj()}
    function = {"name": "n", "description": "d", "parameters": obj(a={"type": "array", "items": {}})}
    assert shaped("openai", obj(a={"type": "array"})) == {"type": "function", "function": function}


def test_alternatives_at_the_top_become_one_object():
    schema = {
        "oneOf": [obj("kind", "a", kind={"const": 1}, a={}), {"$ref": "#/definitions/B"}],
        "definitions": {"B": obj("kind", kind={"const": 2})},
    }
    merged = shaped("anthropic", schema)["input_schema"]
    merged.pop("$defs", None)
    assert merged == obj("kind", kind={"anyOf": [{"const": 1}, {"const": 2}]}, a={})


def test_real_tools_become_current_json_schema():
    for tool in real_definitions():
        schema = shaped("anthropic", serve(tool, STANDARD_CAPS).input_schema)["input_schema"]
        jsonschema.Draft202012Validator.check_schema(schema)
        assert list(schema["properties"]) == list(tool.input_schema.get("properties", ()))
