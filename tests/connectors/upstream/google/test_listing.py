import json
from dataclasses import replace

import pytest

from connectors.demo.fakes.google.calendar import add_event
from connectors.demo.fakes.google.exchange import FakeRequest
from connectors.demo.fakes.google.samples import ALICE, BEN
from connectors.registry.tools.definitions import read_listing
from connectors.upstream.errors import AddressRefused
from connectors.upstream.google.classify import Availability, Preset, definitions, preset_tools, standing, tool_named
from connectors.upstream.google.curated import CURATED
from connectors.upstream.google.hosts import ADDRESS, locate
from connectors.upstream.google.scopes import scopes
from connectors.upstream.google.workspace import Workspace
from connectors.upstream.source import EgressPolicy, Endpoint
from tests.connectors.upstream.google import contract
from tests.connectors.upstream.google.desk import EVERYTHING

SPAN = {"start": "2027-03-01T09:00", "end": "2027-03-01T10:00"}
CALLS = {
    "search_files": {"query": "plan"},
    "list_recent_files": {},
    "list_shared_drives": {},
    "get_file_metadata": {"fileId": "plan"},
    "get_file_permissions": {"fileId": "plan"},
    "read_file_content": {"fileId": "plan"},
    "download_file_content": {"fileId": "order"},
    "create_file": {"name": "a", "textContent": "b"},
    "copy_file": {"fileId": "plan"},
    "share_file": {"fileId": "plan", "with": BEN, "role": "reader"},
    "trash_file": {"fileId": "plan"},
    "search_messages": {},
    "read_message": {"messageId": "renewal"},
    "read_thread": {"threadId": "renewal"},
    "read_attachment": {"messageId": "renewal", "partId": "1"},
    "list_labels": {},
    "create_draft": {"body": "Yes", "replyToMessageId": "renewal"},
    "send_message": {"to": [BEN], "body": "Yes", "replyToMessageId": "renewal"},
    "label_message": {"messageId": "renewal", "remove": ["UNREAD"]},
    "trash_message": {"messageId": "renewal"},
    "list_calendars": {},
    "list_events": {},
    "get_event": {"eventId": "fair"},
    "find_busy_times": SPAN,
    "create_event": {"summary": "a", **SPAN},
    "update_event": {"eventId": "fair", **SPAN},
    "delete_event": {"eventId": "fair"},
    "get_spreadsheet": {"spreadsheetId": "pipeline"},
    "read_range": {"spreadsheetId": "pipeline"},
    "create_spreadsheet": {"title": "a", "tabs": ["b"]},
    "append_rows": {"spreadsheetId": "pipeline", "rows": [["a"]]},
    "write_range": {"spreadsheetId": "pipeline", "range": "A1", "rows": [["a"]]},
    "read_document": {"documentId": "plan"},
    "create_document": {"title": "a", "text": "b"},
    "append_text": {"documentId": "plan", "text": "a", "tabId": "t.1"},
    "replace_text": {"documentId": "plan", "find": "a", "replacement": "b", "tabId": "t.1"},
}


def test_the_tools_are_listed_with_no_account_and_no_request(desk):
    desk.accounts.clear()
    kept, left_out = read_listing(desk.ask("list_tools").tools, in_use=set())
    assert not left_out
    assert not desk.fake.requests
    assert {tool.name for tool in kept} == {"list_accounts", *CALLS}
    assert all(tool.description and not tool.hintless for tool in kept)
    assert {tool.name for tool in kept if tool.kind == "destructive"} == {"trash_file", "trash_message", "delete_event"}


def test_google_accepts_each_scope_that_a_tool_claims_for_each_request_that_it_makes(desk, alice):
    every = {
        method["id"]: method for document in contract.documents().values() for method in contract.methods(document)
    }
    for name, arguments in CALLS.items():
        add_event(alice, {"id": "fair", "start": {"date": "2027-03-01"}, "end": {"date": "2027-03-02"}})
        seen = len(desk.fake.requests)
        desk.call(name, **arguments)
        requests = list(desk.fake.requests)[seen:]
        for request in requests:
            assert CURATED[name].scopes <= set(every[contract.check(request)]["scopes"]), name
        assert (CURATED[name].kind == "read") == all(it.verb == "GET" or "freeBusy" in it.url for it in requests), name


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"url": "gmail.googleapis.com/drive/v3/files"}, "Google has no"),
        ({"verb": "PUT"}, "Google has no"),
        ({"queries": {"colour": ["red"]}}, "no parameter"),
        ({"queries": {"supportsAllDrives": ["1"]}}, "not of the type"),
        ({"queries": {"fields": ["owners(mail)"]}}, "no field mail"),
        ({"body": b'{"title": "a"}'}, "no field title"),
        ({"scopes": scopes("drive.readonly")}, "No scope"),
    ],
)
def test_the_check_against_the_documents_can_fail(change, complaint):
    headers = {"content-type": "application/json"}
    request = FakeRequest(
        "POST", "www.googleapis.com/drive/v3/files", {}, headers, b'{"name": "a"}', ALICE, scopes("drive")
    )
    assert contract.check(request) == "drive.files.create"
    with pytest.raises(AssertionError, match=complaint):
        contract.check(replace(request, **change))


@pytest.mark.slow
def test_the_list_is_under_8000_tokens():
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
    from tokenizers import Tokenizer

    name = ("openai-community/gpt2", "tokenizer.json")
    try:
        tokenizer = Tokenizer.from_file(try_to_load_from_cache(*name) or hf_hub_download(*name)).compile()
    except errors.LocalEntryNotFoundError:
        pytest.skip("GPT-2's tokenizer cannot be had")
    counts = [
        len(tokenizer.encode(json.dumps(definitions(it))).ids)
        for it in (EVERYTHING, replace(EVERYTHING, escape_hatch=True))
    ]
    print(counts)
    assert 2000 < counts[0] < counts[1] < 8000


def test_a_connector_reads_only_until_a_service_is_made_writable(desk):
    assert all(scope.endswith(".readonly") for scope in Workspace().scopes)
    desk.configure(services=frozenset({"gmail", "docs"}), writable=frozenset({"docs"}))
    asked = scopes("gmail.readonly", "documents.readonly", "documents")
    assert desk.workspace.consent_scopes == ["openid", "email", *sorted(asked)]
    # The account holds every scope, as one does that inherited earlier grants.
    assert desk.error("send_message", **CALLS["send_message"])["type"] == "not_offered"
    assert desk.error("search_files")["type"] == "not_offered"
    assert not desk.fake.requests

    def of(name, *granted):
        return standing(desk.workspace, tool_named(desk.workspace, name), scopes(*granted))

    assert of("search_messages", "gmail.readonly") == of("list_accounts") == Availability.CALLABLE
    assert of("append_text", "documents.readonly") == of("search_messages") == Availability.NEEDS_CONSENT
    assert of("send_message", "gmail.modify") == Availability.UNAVAILABLE


def test_presets():
    reads, safe, every = (preset_tools(EVERYTHING, preset) for preset in Preset)
    assert reads == {"list_accounts", *(name for name, tool in CURATED.items() if tool.kind == "read")}
    made = {"create_file", "copy_file", "create_draft", "create_spreadsheet", "create_document"}
    assert safe == reads | made | {"append_rows", "append_text"}
    assert every == {"list_accounts", *CALLS}


def test_only_development_mode_can_put_a_loopback_address_in_place_of_google():
    url, developing = "https://gmail.googleapis.com/gmail/v1", EgressPolicy(allow_loopback=True)
    assert locate(Endpoint("", "google", ADDRESS), url) == url
    fake = Endpoint("", "google", "http://127.0.0.1:9/google", egress=developing)
    assert locate(fake, url) == "http://127.0.0.1:9/google/gmail.googleapis.com/gmail/v1"
    for endpoint, target in [
        (replace(fake, egress=EgressPolicy(allowed=("127.0.0.1",))), url),
        (replace(fake, address="https://google.example"), url),
        (fake, "https://gmail.googleapis.com.evil.example/"),
        (fake, "https://bucket.storage.googleapis.com/"),
    ]:
        with pytest.raises(AddressRefused):
            locate(endpoint, target)
