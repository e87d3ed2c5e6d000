"""Drive, Sheets and Docs."""

from base64 import b64decode, b64encode

import pytest

from connectors.demo.fakes.google.app import InjectedFault
from connectors.demo.fakes.google.drive import add_file
from connectors.demo.fakes.google.exchange import as_json


def found(desk, **arguments):
    return [file["id"] for file in desk.call("search_files", **arguments)["files"]]


def test_quotes_in_a_search_stay_text_unless_the_query_is_raw(desk, alice):
    add_file(alice, r"C:\temp\' and name contains 'x", "text/plain", id="odd")
    assert found(desk, name="Alice's") == ["plan"]
    assert found(desk, name=r"C:\temp\' and name contains 'x") == ["odd"]
    assert found(desk, query="plan' and name contains 'Q1") == []
    assert found(desk, rawQuery="name contains 'plan' and name contains 'Q1'") == ["plan"]
    assert found(desk, query="Harbour", type="spreadsheet", modifiedAfter="2020-01-01") == ["pipeline"]
    assert found(desk, folderId="https://drive.google.com/drive/u/0/folders/contracts?usp=sharing") == ["order"]
    desk.call("trash_file", fileId="plan")
    assert found(desk, name="Alice's") == []
    assert found(desk, rawQuery="trashed = true") == ["plan"]


def test_shared_drives_are_searched_and_read(desk):
    assert desk.call("list_shared_drives")["drives"] == [{"id": "sales-drive", "name": "Sales"}]
    assert found(desk, query="widget") == found(desk, driveId="sales-drive") == ["prices"]
    assert desk.call("read_file_content", fileId="prices")["text"] == "item,price\nWidget,12\n"
    assert desk.call("get_file_metadata", fileId="prices")["driveId"] == "sales-drive"


def test_lists_are_paged_and_empty_pages_are_skipped_within_a_bound(desk, alice):
    desk.fake.faults.append(InjectedFault(as_json({"files": [], "nextPageToken": "page-0"}), times=2))
    first = desk.call("search_files", pageSize=3)
    rest = desk.call("search_files", pageSize=3, pageToken=first["nextPageToken"])
    assert sorted(file["id"] for file in first["files"] + rest["files"]) == sorted(alice.files)
    assert "nextPageToken" not in rest
    desk.fake.faults.append(InjectedFault(as_json({"nextPageToken": "on", "incompleteSearch": True}), times=99))
    assert desk.call("search_files") == {
        "account": "work",
        "files": [],
        "nextPageToken": "on",
        "incompleteSearch": True,
    }


def test_google_formats_are_exported_and_long_text_is_paged(desk, alice):
    document = desk.call("read_file_content", fileId="https://docs.google.com/document/d/plan/edit?tab=t.0")
    assert document["text"].startswith("# Q1 plan\n")
    assert document["link"] == "https://drive.google.com/file/d/plan/view"
    sheet = desk.call("read_file_content", fileId="pipeline")
    assert sheet["text"].splitlines()[2] == "Müller & Söhne,12500"
    assert "first tab only" in sheet["note"]
    long = "".join(f"{number} 😀\n" for number in range(4000))
    add_file(alice, "Deck", "presentation", id="deck", _tabs={"": long})
    first = desk.call("read_file_content", fileId="deck")
    rest = desk.call("read_file_content", fileId="deck", offset=first["nextOffset"])
    assert (first["text"] + rest["text"], first["length"], "nextOffset" in rest) == (long, len(long), False)
    desk.fake.fail(403, "exportSizeLimitExceeded", "This file is too large to be exported.", url="/export")
    assert "too large" in desk.error("read_file_content", fileId="plan")["message"]


def test_a_shortcut_leads_to_its_target(desk, alice):
    add_file(alice, "Old notes", "text/plain", id="notes", _bytes=b"Kept", _key="0-key")
    add_file(alice, "Link", "shortcut", id="link", shortcutDetails={"targetId": "notes", "targetResourceKey": "0-key"})
    assert desk.call("read_file_content", fileId="link")["text"] == "Kept"


def test_bytes_go_up_and_come_down_unchanged(desk):
    data = bytes(range(256)) + b"\r\n--\r\n"
    made = desk.call("create_file", name="a.bin", base64Content=b64encode(data).decode(), folderId="contracts")
    resource = desk.reply("download_file_content", fileId=made["id"]).result["content"][1]["resource"]
    assert (b64decode(resource["blob"]), resource["mimeType"]) == (data, "application/octet-stream")
    assert "download_file_content" in desk.error("read_file_content", fileId=made["id"])["message"]
    assert desk.call("download_file_content", fileId="plan")["mimeType"] == "application/pdf"
    converted = desk.call("create_file", name="Notes", textContent="# Grüße", mimeType="text/markdown", type="document")
    assert desk.call("read_document", documentId=converted["id"])["text"] == "# Grüße\n"
    assert desk.call("create_file", name="Box", type="folder")["mimeType"].endswith(".folder")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_file_metadata", {"fileId": ".."}),
        ("get_file_metadata", {"fileId": " "}),
        ("get_file_metadata", {"fileId": "\ud800"}),
        ("get_file_metadata", {}),
        ("search_files", {"modifiedAfter": "01/02/2027"}),
        ("create_file", {"name": "a", "base64Content": "not base64!"}),
        ("create_file", {"name": "a", "textContent": "a", "mimeType": "text/plain\r\nX: y"}),
        ("create_file", {"name": "a", "textContent": "=1+1", "mimeType": "text/csv", "type": "spreadsheet"}),
        ("read_range", {"spreadsheetId": "pipeline", "range": "Leads"}),
        ("write_range", {"spreadsheetId": "pipeline", "range": "", "rows": [["a"]]}),
    ],
)
def test_bad_arguments_are_refused_before_any_request(desk, tool, arguments):
    assert desk.error(tool, **arguments)["type"] == "invalid"
    assert not desk.fake.requests


def test_an_id_cannot_lead_to_another_method(desk):
    assert desk.error("get_file_metadata", fileId="plan/permissions?x=#")["type"] == "not_found"


def test_a_leading_equals_sign_stays_text_unless_parsing_is_asked_for(desk, alice):
    row = ["=1+1", "007", 7, True]
    desk.call("append_rows", spreadsheetId="pipeline", tab="Q1", rows=[row])
    desk.call("append_rows", spreadsheetId="pipeline", tab="Q1", rows=[row], parse=True)
    desk.call("write_range", spreadsheetId="pipeline", range="Q1!a1:b1", rows=[[None, "=A1"]])
    assert alice.files["pipeline"]["_cells"]["Q1"] == [["Target", "=A1"], row, [{"formula": "=1+1"}, 7, 7, True]]


def test_tabs_are_quoted_and_rows_are_evened_out_and_paged(desk, alice):
    assert desk.call("read_range", spreadsheetId="pipeline", values="raw")["rows"][2] == ["Müller & Söhne", 12500, ""]
    made = desk.call("create_spreadsheet", title="Big", tabs=["Jon's Q1/2!"])
    rows = [[str(number), "x" * 90] for number in range(300)]
    desk.call("append_rows", spreadsheetId=made["link"], tab=made["tabs"][0]["title"], rows=rows)
    first = desk.call("read_range", spreadsheetId=made["id"], range="'Jon''s Q1/2!'!$A:$B")
    rest = desk.call("read_range", spreadsheetId=made["id"], offset=first["nextOffset"])
    assert first["rows"] + rest["rows"] == rows


def test_a_document_is_read_with_its_tabs_and_tables_and_edited(desk):
    desk.call("append_text", documentId="plan", tabId="t.1", text="\nSo may 😀 Harbour's.")
    assert desk.call("replace_text", documentId="plan", find="Harbour", replacement="Port")["replaced"] == 3
    assert desk.call("read_document", documentId="plan")["text"] == (
        "[Tab: Plan]\n# Q1 plan\nWin back Port Foods.\n- Call in January\n"
        "| Account | Target |\n| Port Foods | 40000 |\n"
        "\n[Tab: Risks]\nPrices may rise.\nSo may 😀 Port's.\n"
    )
    assert desk.error("read_document", documentId="plan", tabId="t.9")["type"] == "not_found"


def test_a_document_that_was_made_is_reported_even_if_its_text_fails(desk, alice):
    desk.fake.limit_rate(url=":batchUpdate")
    made = desk.call("create_document", title="Notes", text="Hello")
    assert made["id"] in alice.files
    assert "may be missing" in made["incomplete"]
