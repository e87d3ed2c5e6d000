"""Tool lists from real servers, and generated schemas and values."""

import gzip
import json
from functools import cache

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from connectors.registry.tools.definitions import read_listing
from tests.support.needs import ROOT

REAL_TOOLS = ROOT.parent / "shared" / "data" / "mcp-tools"
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


@cache
def real_servers():
    """Each server's tool list, GitHub's first."""
    if not REAL_TOOLS.is_dir():
        pytest.skip("../shared/data/mcp-tools is absent")
    github = json.loads((REAL_TOOLS / "github.json").read_bytes())
    others = json.loads(gzip.decompress((REAL_TOOLS / "livemcpbench-servers.json.gz").read_bytes()))
    return [server["tools"] for server in [github, *others["servers"]]]


def real_definitions():
    return [tool for tools in real_servers() for tool in read_listing(tools, in_use=set())[0]]


def read_one(**fields):
    kept, left_out = read_listing([{"name": "tool", **fields}], in_use=set())
    assert left_out == []
    return kept[0]


def obj(*required, **properties):
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


names = st.sampled_from(["a", "b", "user_id", "userId"])
values = st.recursive(
    st.sampled_from([None, True, 0, 7, 1.5, "", "a", "7", "true", "[7]", '{"a": "7"}', "x" * 40]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
arguments = st.dictionaries(names, values, max_size=3)
_leaves = st.sampled_from(
    [{"type": name} for name in ("string", "integer", "boolean", "array", "object")]
    + [{}, True, False, {"enum": ["a", 7, "x" * 40]}, {"const": "a"}, {"pattern": "^a"}, {"description": "d" * 90}]
)


def _objects(inner):
    return st.fixed_dictionaries(
        {"type": st.just("object"), "properties": st.dictionaries(names, inner | st.just({"$ref": "#"}), max_size=3)},
        optional={
            "required": st.lists(names, max_size=1),
            "additionalProperties": st.booleans(),
            "unevaluatedProperties": st.just(False),
            "patternProperties": st.fixed_dictionaries({"^user": inner}),
        },
    )


def _compounds(inner):
    return (
        _objects(inner)
        | st.dictionaries(
            st.sampled_from(["allOf", "anyOf", "oneOf", "prefixItems"]),
            st.lists(inner, min_size=1, max_size=3),
            min_size=1,
            max_size=2,
        )
        | st.dictionaries(
            st.sampled_from(["items", "not", "if", "then", "else", "contains"]), inner, min_size=1, max_size=2
        )
    )


schemas = _objects(st.recursive(_leaves, _compounds, max_leaves=8))
