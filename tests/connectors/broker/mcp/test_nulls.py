"""Null for "unset", as models and servers write it."""

from connectors.broker.arguments.repairs import edits
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.door import ERAS, door_for

SCHEMA = {"type": "object", "properties": {"limit": {"type": "integer"}, "owner": {"type": ["string", "null"]}}}


def test_an_unset_field_is_left_out_both_ways_and_data_keeps_its_nulls(acme):
    blocks = [
        {"type": "text", "text": "Found.", "annotations": None, "_meta": None},
        {
            "type": "resource",
            "resource": {"uri": "a:b", "text": "", "mimeType": None},
            "annotations": {"audience": None},
        },
    ]
    data = {"content": [None], "owner": None}
    answer = {"content": blocks, "isError": None, "structuredContent": data}
    with FakeMcp([tool("find", inputSchema=SCHEMA)], handlers={"find": lambda call: answer}) as fake:
        add_connector(acme, fake.url)
        for era in ERAS:
            door = door_for(acme, acme.alice, era)
            (name,) = (name for name in door.tools() if name.endswith("find"))
            result = door.call(name, {"limit": None, "owner": None})
            assert fake.calls[-1].arguments == {"owner": None}
            assert (result.get("isError", False), result["structuredContent"]) == (False, data)
            assert result["content"] == [
                {"type": "text", "text": "Found."},
                {"type": "resource", "resource": {"uri": "a:b", "text": ""}, "annotations": {}},
            ]


def test_a_null_is_not_dropped_where_it_may_mean_to_clear():
    names = ["update_issue", "editJiraIssue", "API-patch-page", "DELETE_ROWS", "create_issue", "add_asset"]
    assert [name for name in names if edits({"name": name})] == names[:4]
    assert not edits({"name": "get_change", "annotations": {"readOnlyHint": True}})
