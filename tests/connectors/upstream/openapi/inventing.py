"""Makes up a tool's arguments from nothing but its schema."""

import random
from functools import cache

import jsonschema_rs
from hypothesis import Phase, find, settings
from hypothesis import strategies as st

_TRIES = 30
_FULL_DEPTH = 6
_WORDS = ["plain", "two words", "a&b=c+d", "100%", "café ☕", "it's #1?"]
_FORMATS = {
    "date": "2024-02-29",
    "date-time": "2024-02-29T12:30:00Z",
    "uri": "https://example.com/a?b=c&d",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
    "email": "ada@example.com",
    "byte": "aGk=",
}


def arguments_for(tool, *, optional):
    """With `optional` every argument is given, and otherwise only those required. None if no try fits the schema."""
    checker = jsonschema_rs.validator_for(tool.input_schema)
    for attempt in range(_TRIES):
        inventor = _Inventor(tool.input_schema.get("$defs", {}), random.Random(f"{tool.name} {attempt}"), optional)
        if checker.is_valid(arguments := inventor.value(tool.input_schema, 0)):
            return arguments
    return None


class _Inventor:
    def __init__(self, definitions, chance, optional):
        self.definitions, self.chance, self.optional = definitions, chance, optional

    def value(self, schema, depth):
        schema = self._settled(schema)
        if "const" in schema:
            return schema["const"]
        if "enum" in schema:
            return self.chance.choice([value for value in schema["enum"] if value is not None] or [None])
        implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
        kind = schema.get("type", implied)
        match kind if isinstance(kind, str) else kind[0]:
            case "object":
                return self._object(schema, depth)
            case "array":
                count = max(schema.get("minItems", 0), 2 if depth < 3 else 1 if depth < _FULL_DEPTH else 0)
                count = min(count, schema.get("maxItems", count))
                return [self.value(schema.get("items", {}), depth + 1) for _ in range(count)]
            case "integer" | "number" as number:
                lowest = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
                step = self.chance.randrange(50) + (0.5 if number == "number" else 0)
                return min(lowest + step, schema.get("maximum", lowest + step))
            case "boolean":
                return self.chance.random() < 0.5
            case "string":
                return self._string(schema)
        return None

    def _settled(self, schema):
        """With references followed, one of each choice taken, and all the parts laid over each other."""
        parts = list(schema.get("allOf", ()))
        if "$ref" in schema:
            parts.append(self.definitions[schema["$ref"].rpartition("/")[2]])
        parts += [self.chance.choice(schema[choice]) for choice in ("oneOf", "anyOf") if choice in schema]
        whole = {key: value for key, value in schema.items() if key not in ("allOf", "$ref", "oneOf", "anyOf")}
        for part in map(self._settled, parts):
            gathered = {
                "properties": whole.get("properties", {}) | part.get("properties", {}),
                "required": [*whole.get("required", ()), *part.get("required", ())],
            }
            whole = part | whole | {key: value for key, value in gathered.items() if value}
        return whole

    def _object(self, schema, depth):
        listed, others = schema.get("properties", {}), schema.get("additionalProperties", {})
        others = {} if others is True else others
        names = [*schema.get("required", ()), *(listed if self.optional and depth < _FULL_DEPTH else ())]
        if not names and depth:
            names = list(listed)[:1] if listed or others is False else ["extra"]
        return {name: self.value(listed.get(name, others or {}), depth + 1) for name in dict.fromkeys(names)}

    def _string(self, schema):
        shortest, longest = schema.get("minLength", 1), schema.get("maxLength", 1000)
        if "pattern" in schema:
            return _matching(schema["pattern"], shortest, longest)
        if schema.get("contentEncoding") == "base64":
            return _FORMATS["byte"]
        return _FORMATS.get(schema.get("format")) or self.chance.choice(_WORDS).ljust(shortest, "x")[:longest]


@cache
def _matching(pattern, shortest, longest):
    texts = st.from_regex(pattern, fullmatch=True, alphabet=st.characters(min_codepoint=32, max_codepoint=126))
    quickly = settings(database=None, phases=[Phase.generate])
    return find(texts, lambda text: shortest <= len(text) <= longest, settings=quickly, random=random.Random(0))
