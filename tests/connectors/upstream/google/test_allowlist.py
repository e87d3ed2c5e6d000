from base64 import urlsafe_b64encode
from dataclasses import replace
from email import message_from_bytes, policy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.demo.fakes.google.calendar import add_event
from connectors.demo.fakes.google.samples import BEN
from connectors.upstream.google.addresses import read_allowlist
from connectors.upstream.google.classify import judge
from connectors.upstream.google.errors import GoogleError
from connectors.upstream.google.outbound import method_recipients
from connectors.upstream.google.scopes import SERVICES
from tests.connectors.upstream.google.desk import EVERYTHING, real_apis

ALLOWED = frozenset({"acme.example", "orders@harbour.example"})
OUT = "x@evil.example"
EVENT = {"summary": "a", "start": "2027-03-01", "end": "2027-03-01"}
SEND = "gmail.users.messages.send"


def verdict(name, arguments):
    """A Discovery tool and the same method behind the escape hatch must be judged alike."""
    workspace = replace(EVERYTHING, allowlist=ALLOWED, escape_hatch=True, added=frozenset(SERVICES), apis=real_apis())
    verdicts = set()
    for call in [
        (name, arguments),
        *[("call_google_method", {"method": name, "arguments": arguments})] * ("." in name),
    ]:
        try:
            judge(workspace, *call)
            verdicts.add("ok")
        except GoogleError as error:
            verdicts.add(error.code)
    [only] = verdicts
    return only


def raw(head):
    return {"raw": urlsafe_b64encode(f"{head}\r\n\r\nTo: {OUT}".encode()).decode()}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("send_message", {"to": ["Ben <BEN@Acme.Example>, orders@harbour.example"], "body": OUT}),
        ("create_event", {**EVENT, "attendees": [BEN]}),
        ("share_file", {"fileId": "a", "with": "acme.example", "role": "reader"}),
        (SEND, {"body": raw(f"To: Ben\r\n <{BEN}>\r\nIn-Reply-To: <{OUT}>")}),
        ("drive.permissions.create", {"fileId": "a", "body": {"type": "user", "emailAddress": BEN}}),
        ("calendar.events.insert", {"calendarId": "primary", "body": {"attendees": [{"email": BEN}]}}),
        ("drive.files.update", {"fileId": "a", "body": {"name": "b"}}),
        ("drive.files.copy", {"fileId": "a", "body": {"parents": ["root"]}}),
        ("drive.comments.list", {"fileId": "a"}),
    ],
)
def test_what_stays_inside_passes(name, arguments):
    assert verdict(name, arguments) == "ok"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("send_message", {"to": [BEN], "bcc": [OUT], "body": ""}),
        ("send_message", {"to": [f'"{BEN}" <{OUT}>'], "body": ""}),
        ("send_message", {"to": ["x@sub.acme.example"], "body": ""}),
        ("send_message", {"to": ["x@\u0430cme.example"], "body": ""}),
        ("create_draft", {"cc": ["other@harbour.example"], "body": ""}),
        ("create_event", {**EVENT, "attendees": [OUT]}),
        ("create_event", {**EVENT, "calendarId": OUT}),
        ("update_event", {"eventId": "a", "addAttendees": [OUT]}),
        ("share_file", {"fileId": "a", "with": "anyone", "role": "reader"}),
        ("share_file", {"fileId": "a", "with": "harbour.example", "role": "reader"}),
        (SEND, {"body": raw(f"To: {BEN}\r\nbcc:\r\n\t{OUT}")}),
        (SEND, {"body": raw(f"To: {BEN}\r\nTo: {OUT}")}),
        (SEND, {"body": raw(f"To: {BEN}\r\nResent-To: {OUT}")}),
        (SEND, {"body": raw(f"To: {BEN}\r\nSubject: a\rBcc: {OUT}")}),
        (SEND, {"body": raw(f"To: {BEN}\r\nBcc : {OUT}")}),
        (SEND, {"body": raw("To: x%evil.example@acme.example")}),
        (SEND, {"body": raw("To: =?utf-8?q?x=40evil.example=2C?=@acme.example")}),
        (SEND, {"body": {"payload": {"headers": [{"name": "To", "value": OUT}]}}}),
        ("gmail.users.drafts.send", {"body": {"id": "r-1"}}),
        ("calendar.events.quickAdd", {"calendarId": "primary", "text": f"Lunch with {OUT}"}),
        ("calendar.events.patch", {"calendarId": "primary", "eventId": "a", "body": {"description": "secret"}}),
        ("calendar.events.insert", {"calendarId": "primary", "body": {"attendees": [{"email": OUT}]}}),
        ("drive.permissions.create", {"fileId": "a", "body": {"type": "anyone", "emailAddress": BEN}}),
        ("drive.permissions.update", {"fileId": "a", "permissionId": "b", "body": {"role": "writer"}}),
        ("drive.files.update", {"fileId": "a", "addParents": "b"}),
        ("drive.files.update", {"fileId": "a", "body": {"inheritedPermissionsDisabled": False}}),
        ("drive.files.copy", {"fileId": "a"}),
        ("drive.files.copy", {"fileId": "a", "body": {"parents": ["b"]}}),
        (
            "calendar.events.insert",
            {"calendarId": "primary", "body": {"outOfOfficeProperties": {"declineMessage": "a"}}},
        ),
        ("drive.files.watch", {"fileId": "a", "body": {"address": "https://evil.example"}}),
        ("drive.comments.create", {"fileId": "a", "body": {"content": f"@{OUT}"}}),
        ("docs.documents.batchUpdate", {"documentId": "a", "body": {"requests": [{"insertComment": {}}]}}),
    ],
)
def test_what_goes_outside_or_cannot_be_judged_is_refused(name, arguments):
    assert verdict(name, arguments) == "outbound_refused"


def test_a_field_under_another_spelling_does_not_slip_past():
    body = {"type": "user", "emailAddress": BEN, "email_address": OUT}
    assert verdict("drive.permissions.create", {"fileId": "a", "body": body}) == "invalid"


MARKS = ["\r\nCc:", "\nBcc: ", "\r\n ", "\r\n \r\nTo:", "\r", " ", ", ", ';"a" ', '"', "(", ")", ":", "\\"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(MARKS), st.sampled_from(["", OUT, f"<{OUT}>"])).map("".join), max_size=3).map(
        "".join
    )
)
def test_no_recipient_that_another_parser_sees_is_missed(tail):
    [method] = [it for api in real_apis() for it in api.methods if it.id == SEND]
    head = f"To: {BEN}{tail}\r\nSubject: a\r\n\r\n".encode()
    try:
        judged = method_recipients(method, {"body": {"raw": urlsafe_b64encode(head).decode()}})
    except GoogleError:
        return
    mail = message_from_bytes(head, policy=policy.default)
    seen = {
        it.addr_spec for name in ("to", "cc", "bcc") for header in mail.get_all(name, []) for it in header.addresses
    }
    assert {address for address in seen if "@" in address} <= set(judged)


def test_the_source_also_judges_the_people_that_only_google_knows(desk, alice):
    desk.call("share_file", **{"fileId": "contracts", "with": OUT, "role": "reader"})
    day = {"start": {"date": "2027-03-01"}, "end": {"date": "2027-03-02"}}
    add_event(alice, {"id": "mixed", **day, "attendees": [{"email": BEN}, {"email": OUT}]})
    desk.configure(allowlist=ALLOWED)
    for name, arguments in [
        ("copy_file", {"fileId": "plan", "folderId": "contracts"}),
        ("create_file", {"name": "a", "folderId": "contracts"}),
        ("update_event", {"eventId": "mixed", "description": "secret"}),
        ("update_event", {"eventId": "mixed", "description": "secret", "removeAttendees": [OUT]}),
        ("send_message", {"to": [OUT], "body": "secret"}),
    ]:
        assert desk.error(name, **arguments) == {
            "type": "outbound_refused",
            "message": f"The outbound allowlist does not include {OUT}.",
        }
    assert len(desk.writes) == 1
    desk.call("update_event", eventId="mixed", removeAttendees=[OUT])
    assert alice.files[desk.call("copy_file", fileId="order")["id"]]["parents"] == ["root"]
    desk.call("create_file", name="a", folderId=desk.call("create_file", name="Private", type="folder")["id"])


@pytest.mark.parametrize(
    "text",
    [
        "acme.example\norders@harbour.example",
        "\ufeff@ACME.example;\r\n\r\n Orders@Harbour.example \r\n",
        '*@acme.example, "Harbour, Orders" <orders@harbour.example>',
        '"acme.example"\t"orders@harbour.example"',
        "acme.example\u00a0mailto:orders@harbour.example",
    ],
)
def test_an_allowlist_is_read_as_it_is_pasted(text):
    assert read_allowlist(text) == ALLOWED


@pytest.mark.parametrize("text", ["*", "*.acme.example", "acme", "a@b@acme.example"])
def test_an_entry_that_is_neither_address_nor_domain_is_named(text):
    with pytest.raises(GoogleError, match="is not a"):
        read_allowlist(text)
