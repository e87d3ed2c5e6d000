"""What model APIs and clients refuse in a tool's schema, outside their strict modes.

Anthropic: "Tools with invalid input schemas" in Claude Code's MCP page. Gemini: `FunctionDeclaration` in its SDK, for
a schema sent as `parametersJsonSchema`. The rest is from the errors that their users have reported.
"""

import re

import jsonschema_rs

ANTHROPIC_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
GEMINI_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]{0,63}")
_current_draft = jsonschema_rs.Draft202012Validator({"$ref": "https://json-schema.org/draft/2020-12/schema"})


def _parts(node):
    yield node
    if isinstance(node, dict):
        children = [node[key] for key in ("items", "not") if key in node]
        children += [it for it in [node.get("additionalProperties")] if isinstance(it, dict)]
        children += [it for key in ("properties", "$defs") for it in node.get(key, {}).values()]
        children += [it for key in ("allOf", "anyOf", "oneOf", "prefixItems") for it in node.get(key, ())]
        for child in children:
            yield from _parts(child)


def faults_of(schema):
    if not _current_draft.is_valid(schema):
        return ["Anthropic: not JSON Schema 2020-12"]
    names = schema.get("properties", ())
    broken = {
        "all: no object at the top": schema.get("type") != "object",
        "OpenAI: no properties": "properties" not in schema,
        "OpenAI, Anthropic: a choice at the top": schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"},
        "Anthropic: an argument's name": not all(map(ANTHROPIC_NAME.fullmatch, names)),
        "Gemini: an argument's name": not all(map(GEMINI_NAME.fullmatch, names)),
    }
    faults = [rule for rule, is_broken in broken.items() if is_broken]
    for node in _parts(schema):
        if isinstance(node, bool):
            faults.append("Claude Code: a boolean schema")
            continue
        if "array" in node.get("type", ()) and "items" not in node:
            faults.append("OpenAI, VS Code: an array with no items")
        if node.get("type") == "object" and set(node.get("required", ())) - set(node.get("properties", ())):
            faults.append("Gemini: a required property is not defined")
        if node.get("$ref", "#") != "#" and node["$ref"].removeprefix("#/$defs/") not in schema.get("$defs", ()):
            faults.append("Gemini: a reference to an undefined schema")
    return faults
