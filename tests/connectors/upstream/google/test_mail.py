from base64 import b64decode, b64encode, urlsafe_b64decode
from email import message_from_bytes, policy

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from connectors.demo.fakes.google.gmail import add_mail, parsed
from connectors.demo.fakes.google.samples import BEN
from connectors.upstream.google.curated.mail_message import compose


def part(content_type, data, extra=""):
    head = f"CONTENT-TYPE: {content_type}\r\nContent-Transfer-Encoding: base64\r\n{extra}\r\n"
    return head.encode() + b64encode(data) + b"\r\n"


def multipart(kind, *parts):
    inner = b"".join(f"--{kind}\r\n".encode() + it for it in parts)
    return f"Content-Type: multipart/{kind}; boundary={kind}\r\n\r\n".encode() + inner + f"--{kind}--\r\n".encode()


def test_a_search_gives_headers_and_links_in_pages(desk):
    first = desk.call("search_messages", pageSize=1)
    [greeting] = first["messages"]
    assert (greeting["subject"], greeting["from"]) == ("Grüße", "Müller & Söhne <post@mueller.example>")
    assert greeting["link"] == "https://mail.google.com/mail/?authuser=alice%40acme.example#all/greeting"
    assert desk.call("search_messages", pageToken=first["nextPageToken"])["messages"][0]["id"] == "renewal"
    assert desk.call("search_messages", query="from:nobody")["messages"] == []
    desk.fake.fail(404, "notFound", url="messages/greeting")
    assert [it["id"] for it in desk.call("search_messages")["messages"]] == ["renewal"]


@pytest.mark.parametrize(
    ("text", "declared", "real"),
    [
        ("Grüße “aus” Köln", "iso-8859-1", "cp1252"),
        ("Grüße aus Köln", "iso-8859-1", "utf-8"),
        ("Привет", '"KOI8-R"', "koi8-r"),
        ("こんにちは", "ISO-2022-JP", "iso-2022-jp"),
        ("こんにちは", "ISO-2022-JP", "utf-8"),
        ("こんにちは①", "Shift_JIS", "cp932"),
        ("你好", "gb2312", "gb2312"),
        ("Grüße", "no-such-charset", "utf-8"),
    ],
)
def test_mail_in_any_charset_is_read(desk, alice, text, declared, real):
    add_mail(alice, part(f"text/plain; charset={declared}", text.encode(real)), id="m")
    assert desk.call("read_message", messageId="m")["text"] == text


def test_nested_parts_html_and_attachments(desk, alice):
    page = (
        b"<head><title>x</title><style>p{}</style></head><![if !mso]><![odd]><p>Fish &amp;\n chips<br>"
        b'<a href="https://menu.example/a">Menu</a></p><script>evil()</script><table><tr><td>1<td>2</table>'
    )
    picture = part("image/png", b"\x89PNG\xff", "Content-Disposition: inline; filename*=utf-8''%C3%BC.png\r\n")
    related = multipart("related", part("text/html", page), picture)
    notes = part("text/plain; charset=latin-1; name=notes.txt", "Maß".encode("latin-1"))
    body = multipart("alternative", part("text/plain", b"\r\n"), related)
    add_mail(alice, multipart("mixed", body, notes, part("text/plain", b"Footer")), id="m")
    message = desk.call("read_message", messageId="m")
    assert message["text"] == "Fish & chips\nMenu (https://menu.example/a)\n\n1 2\n\nFooter"
    assert [(it["partId"], it["name"]) for it in message["attachments"]] == [("0.1.1", "ü.png"), ("1", "notes.txt")]
    assert desk.call("read_attachment", messageId="m", partId="1")["text"] == "Maß"
    block = desk.reply("read_attachment", messageId="m", partId="0.1.1").result["content"][1]
    assert b64decode(block["resource"]["blob"]) == b"\x89PNG\xff"
    assert desk.error("read_attachment", messageId="m", partId="7")["type"] == "not_found"
    assert desk.call("read_message", messageId="renewal")["text"] == "Could you confirm the price by Friday?"


def test_replies_stay_in_their_thread(desk, alice):
    first = desk.call(
        "send_message", to=["post@mueller.example"], subject="Other", body="Danke", replyToMessageId="greeting"
    )
    second = desk.call("create_draft", body="Und tschüss", replyToMessageId=first["id"])
    assert first["threadId"] == second["threadId"] == "greeting"
    mails = [parsed(alice.mail[id]) for id in ("greeting", first["id"], second["id"])]
    assert mails[2]["subject"] == "Re: Grüße"
    assert mails[2]["references"].split() == [mail["message-id"] for mail in mails[:2]]
    text = desk.call("read_thread", threadId="greeting")["text"]
    assert text.index("Schöne Grüße aus Köln") < text.index("Danke") < text.index("Und tschüss")


def test_a_mail_carries_names_html_and_files(desk, alice):
    file = {"name": "Maße\r\nX: y.pdf", "base64Content": b64encode(b"\x00\xff").decode()}
    people = {"to": [f'"Müller, Jo" <jo@müller.example>; {BEN} '], "bcc": ["sam@acme.example"]}
    sent = desk.call("send_message", **people, subject="a", body="b", html="<b>b</b>", attachments=[file])
    mail = parsed(alice.mail[sent["id"]])
    assert [(it.display_name, it.addr_spec) for it in mail["to"].addresses] == [
        ("Müller, Jo", "jo@xn--mller-kva.example"),
        ("", BEN),
    ]
    [attached] = mail.iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == ("Maße X: y.pdf", b"\x00\xff")
    assert (mail["bcc"], mail.get_body(["html"]).get_content().strip()) == ("sam@acme.example", "<b>b</b>")


@pytest.mark.parametrize(
    "to", [f"{BEN}\r\nBcc: x@evil.example", "Ben", f"{BEN} x@evil.example", "", "a@b@acme.example"]
)
def test_a_recipient_that_is_no_address_is_refused(desk, to):
    assert desk.error("send_message", to=[to], body="a")["type"] == "invalid"
    assert not desk.fake.requests


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(["\r\n", "\n", "\u2028", " ", "Bcc: x@evil.example", "ü" * 30, "=?", "?=", "a" * 400])
    ).map("".join)
)
@example("Hi\r\nBcc: x@evil.example")
@example("=?utf-8?q?Hi=0D=0ABcc:_x@evil.example?=")
def test_a_subject_stays_text(subject):
    raw = urlsafe_b64decode(compose({"to": [BEN], "subject": subject, "body": "a"}, None))
    mail = message_from_bytes(raw, policy=policy.default)
    assert mail.keys() == ["To", "Subject", "Content-Type", "Content-Transfer-Encoding", "MIME-Version"]
    assert mail["subject"] == " ".join(subject.split())
    assert max(map(len, raw.split(b"\r\n"))) < 998


def test_labels_change_but_do_not_stand_in_for_the_trash(desk):
    assert desk.call("label_message", messageId="renewal", add=["STARRED"], remove=["UNREAD"])["labels"] == [
        "INBOX",
        "STARRED",
    ]
    assert desk.error("label_message", messageId="renewal", add=["TRASH"])["type"] == "invalid"
    assert desk.call("trash_message", messageId="renewal")["labels"] == ["TRASH"]
