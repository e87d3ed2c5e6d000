"""The escape hatch does no tool's job that the agent could not do with that tool."""

from dataclasses import replace

import pytest

from connectors.demo.fakes.google.samples import ALICE
from connectors.upstream.google.classify import judge
from connectors.upstream.google.curated import CURATED
from connectors.upstream.google.discovery.escape_hatch import CALL as ESCAPE_HATCH
from connectors.upstream.google.discovery.overlaps import overlapping_tools
from tests.connectors.registry.oauth.signing_in import ok
from tests.connectors.upstream.google.desk import EVERYTHING, real_apis
from tests.connectors.upstream.google.office import CONNECTOR
from tests.connectors.upstream.google.test_gate import approved, hatch
from tests.support.agents import refusal, waiting

SEND = {"method": "gmail.users.messages.send", "body": {"raw": "VG86IGJlbkBhY21lLmV4YW1wbGUNCg0KSGk="}}
READ = {"method": "docs.documents.get", "documentId": "plan"}


def change_tool(office, name, **fields):
    ok(office.ada.patch(f"{CONNECTOR}/tools/{name}", json=fields))


def test_a_tool_that_is_off_stops_its_method_even_after_an_approval_was_asked(office):
    early = waiting(hatch(office, **SEND))
    change_tool(office, "send_message", on=False)
    refused = hatch(office, **SEND)
    assert refusal(refused) == (403, "tool_off")
    assert "does the job of send_message" in refused.json()["message"]
    assert refused.json()["fix_url"].endswith("#tool-send_message")
    assert approved(office, early)["code"] == "tool_off"
    assert not office.writes


def test_it_is_no_way_round_a_fixed_argument(office):
    assert hatch(office, **READ).json()["status"] == "ok"
    change_tool(office, "read_document", fixed_arguments={"account": "work"})
    assert refusal(hatch(office, **READ)) == (403, "fixed_arguments")
    change_tool(office, "search_files", fixed_arguments={"account": "work"})
    details = ok(office.call("search_files", account="*"))["details"]
    assert ("work (" in details, "home (" in details) == (True, False)


def test_the_agent_must_hold_the_tool_for_this_person_and_model(office, acme):
    ok(office.ada.patch(f"/api/toolsets/{office.toolset}", json={"tools": [ESCAPE_HATCH], "label": "internal"}))
    ok(office.ada.patch(f"/api/models/{acme.agent.model_id}", json={"clearance": "internal"}))
    assert hatch(office, "drive.about.get").json()["status"] == "ok"
    assert refusal(hatch(office, **READ)) == (403, "tool_not_given")

    docs = {"name": "Docs", "tools": ["read_document"], "agents": ["sales-assistant"], "roles": ["Finance"]}
    path = f"/api/toolsets/{ok(office.ada.post(f'{CONNECTOR}/toolsets', json=docs))['id']}"
    assert refusal(hatch(office, **READ)) == (403, "toolset_not_for_person")
    ok(office.ada.patch(path, json={"roles": [], "label": "confidential"}))
    assert refusal(hatch(office, **READ)) == (403, "model_not_cleared")
    ok(office.ada.patch(path, json={"label": "internal"}))
    assert hatch(office, **READ).json()["status"] == "ok"


def test_its_stored_result_goes_with_the_tool_whose_job_it_did(office):
    arguments = {"method": READ["method"], "arguments": {"documentId": "plan"}, "account": "work"}
    call = ok(office.run.call(ESCAPE_HATCH, arguments, connector="google", key="once"))
    assert office.run.read(call)["result"] == call["result"]
    ok(office.ada.patch(f"/api/toolsets/{office.toolset}", json={"tools": [ESCAPE_HATCH]}))
    assert (office.run.read(call)["result"], office.run.read(call)["code"]) == (None, "tool_not_given")


def test_it_takes_on_the_tools_risk_and_sensitivity(office, acme):
    change_tool(office, "read_document", risk="medium")
    assert hatch(office, **READ).json()["status"] == "ok"
    assert acme.events("connector_called")[-1].data["risk"] == "medium"
    change_tool(office, "read_document", sensitive=True)
    assert refusal(hatch(office, **READ)) == (403, "local_model_required")
    assert hatch(office, "drive.about.get").json()["status"] == "ok"


def test_it_reaches_outside_when_the_tool_does(office):
    change_tool(office, "read_document", outside=True)
    assert hatch(office, **READ).json()["status"] == "ok"
    assert "reaches outside" in waiting(hatch(office, **READ))["message"]
    assert hatch(office, "drive.about.get").json()["status"] == "ok"


def test_it_obeys_the_rules_that_name_the_tool(office):
    def outcome(when, effect):
        rule = ok(office.ada.post("/api/rules", json={"name": "Docs", "when": when, "effect": effect}))
        reply = hatch(office, **READ).json()
        ok(office.ada.delete(f"/api/rules/{rule['id']}"))
        return reply.get("code") or reply["status"]

    named, secret = 'tool == "read_document"', 'has(arguments.documentId) && arguments.documentId == "secret"'
    assert outcome(named, "deny") == "policy_denied"
    assert outcome(named, "approve") == "waiting_approval"
    assert outcome(f"{named} && {secret}", "deny") == "policy_denied"
    assert outcome(f"{named} && {secret}", "approve") == "waiting_approval"
    assert outcome('tool == "send_message"', "deny") == "ok"
    assert outcome('has(arguments.account) && arguments.account == "home"', "deny") == "ok"


def test_a_method_of_an_added_api_answers_to_its_own_switch(office):
    office.change(added_apis=["tasks v1"])
    office.give_all()
    office.connect(ALICE, "work")
    assert hatch(office, "tasks.tasks.list", tasklist="@default").json()["status"] == "ok"
    change_tool(office, "tasks.tasks.list", on=False)
    assert refusal(hatch(office, "tasks.tasks.list", tasklist="@default")) == (403, "tool_off")


def test_each_named_tool_is_matched_with_real_methods_of_its_service():
    methods = [method for api in real_apis() for method in api.methods]
    pairs = {(name, it.api) for it in methods for name in overlapping_tools(it, {"alt": "media"}, "destructive")}
    # The recent files are a search.
    assert pairs == {(name, tool.service) for name, tool in CURATED.items() if name != "list_recent_files"}


@pytest.mark.parametrize(
    ("method", "arguments", "tools"),
    [
        ("drive.files.get", {"fileId": "a"}, "get_file_metadata"),
        (
            "drive.revisions.get",
            {"fileId": "a", "revisionId": "1", "alt": "media"},
            "read_file_content download_file_content",
        ),
        ("drive.files.update", {"fileId": "a", "body": {"name": "b"}}, ""),
        ("drive.files.update", {"fileId": "a", "body": {"trashed": True}}, "trash_file"),
        ("gmail.users.drafts.send", {"body": {"id": "a"}}, "send_message"),
        ("gmail.users.messages.get", {"id": "a", "format": "raw"}, "read_message read_attachment"),
        ("gmail.users.threads.modify", {"id": "a", "body": {"addLabelIds": ["trash"]}}, "label_message trash_message"),
        (
            "calendar.events.patch",
            {"calendarId": "a", "eventId": "b", "body": {"status": "Cancelled"}},
            "update_event delete_event",
        ),
    ],
)
def test_the_arguments_say_whose_job_it_is(method, arguments, tools):
    workspace = replace(EVERYTHING, escape_hatch=True, apis=real_apis())
    assert judge(workspace, ESCAPE_HATCH, {"method": method, "arguments": arguments}).overlaps == tuple(tools.split())
