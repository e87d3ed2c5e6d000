"""Gmail. A reply names its recipients like any other mail, so that approvals and the allowlist see them."""

from urllib.parse import quote

from connectors.upstream.google.base64url import from_base64
from connectors.upstream.google.curated import mail_parts
from connectors.upstream.google.curated.mail_message import compose, recipients
from connectors.upstream.google.curated.results import attach, compact, first_page, is_text, more, page_of
from connectors.upstream.google.errors import GoogleInvalid, GoogleNotFound
from connectors.upstream.google.scopes import scopes
from connectors.upstream.google.session import GoogleSession, few_at_once, segment
from connectors.upstream.google.tool import OFFSET, TEXT, TEXTS, ToolShelf, page_size, record, text
from connectors.upstream.source import Json

API = "https://gmail.googleapis.com/gmail/v1/users/me"
_WRITES = scopes("gmail.modify", "https://mail.google.com/")
_HEADERS = ["From", "To", "Cc", "Reply-To", "Subject", "Message-ID", "References", "In-Reply-To"]

shelf = ToolShelf("gmail", scopes("gmail.readonly") | _WRITES, _WRITES)

_MAIL = {
    "to": TEXTS,
    "cc": TEXTS,
    "bcc": TEXTS,
    "subject": TEXT,
    "body": text("Plain text"),
    "html": TEXT,
    "replyToMessageId": text("Joins its thread and takes its subject"),
    "attachments": {
        "type": "array",
        "items": record({"name": TEXT, "mimeType": TEXT, "base64Content": TEXT}, "name", "base64Content"),
    },
}


@shelf.tool("read", record({"query": text("As in Gmail's search box"), "pageSize": page_size(50), "pageToken": TEXT}))
async def search_messages(google: GoogleSession, arguments: Json) -> Json:
    """Search Gmail, newest first."""
    query = {"q": arguments.get("query"), "maxResults": int(arguments.get("pageSize", 10))}
    page = await first_page(google, f"{API}/messages", "messages", arguments, **query)

    async def summary(message_id: str) -> Json:
        try:
            message = await _headers(google, message_id)
        except GoogleNotFound:  # It was deleted since the search.
            return {}
        return mail_parts.summary(message) | compact(snippet=mail_parts.snippet(message)) | _link(google, message)

    found = await few_at_once(summary(hit["id"]) for hit in page["messages"])
    return {"messages": [message for message in found if message], **more(page)}


@shelf.tool("read", record({"messageId": TEXT, "offset": OFFSET}, "messageId"))
async def read_message(google: GoogleSession, arguments: Json) -> Json:
    """Read a mail as text, and list its attachments. For more, pass nextOffset as offset."""
    message = await google.get(_message(arguments["messageId"]), format="full")
    about = mail_parts.summary(message) | compact(attachments=mail_parts.attachments(message)) | _link(google, message)
    return about | await page_of(google, await _body(google, message), arguments)


@shelf.tool("read", record({"threadId": TEXT, "offset": OFFSET}, "threadId"))
async def read_thread(google: GoogleSession, arguments: Json) -> Json:
    """Read a whole mail conversation, oldest first."""
    thread = await google.get(f"{API}/threads/{segment(arguments['threadId'].strip())}", format="full")
    texts = [f"{mail_parts.heading(message)}\n\n{await _body(google, message)}" for message in thread["messages"]]
    about = {"threadId": thread["id"], "messages": len(texts), **_link(google, thread)}
    return about | await page_of(google, "\n\n---\n".join(texts), arguments)


@shelf.tool("read", record({"messageId": TEXT, "partId": TEXT, "offset": OFFSET}, "messageId", "partId"))
async def read_attachment(google: GoogleSession, arguments: Json) -> Json:
    """A mail's attachment, as text if it is text."""
    message = await google.get(_message(arguments["messageId"]), format="full")
    part = next((it for it in mail_parts.parts(message["payload"]) if it.get("partId") == arguments["partId"]), None)
    if part is None:
        raise GoogleNotFound("The message has no part with that id. read_message lists its attachments.")
    data, name, media_type = await _data(google, message, part), part.get("filename", ""), part["mimeType"].lower()
    if not is_text(media_type):
        return attach(google, name, media_type, data)
    return {"name": name, "mimeType": media_type} | await page_of(google, mail_parts.decoded(data, part), arguments)


@shelf.tool("read", record({}))
async def list_labels(google: GoogleSession, arguments: Json) -> Json:
    """Gmail's labels."""
    return {"labels": [], **await google.get(f"{API}/labels", fields="labels(id,name)")}


@shelf.tool("write", record(_MAIL, "body"), safe=True, recipients=recipients)
async def create_draft(google: GoogleSession, arguments: Json) -> Json:
    """Save a mail as a draft, for the person to send."""
    draft = await google.json("POST", f"{API}/drafts", body={"message": await _composed(google, arguments)})
    return {"draftId": draft["id"], **_changed(google, draft["message"])}


@shelf.tool("write", record(_MAIL, "to", "body"), recipients=recipients)
async def send_message(google: GoogleSession, arguments: Json) -> Json:
    """Send a mail or a reply from Gmail."""
    if not recipients(arguments):
        raise GoogleInvalid("Name at least one recipient.")
    sent = await google.json("POST", f"{API}/messages/send", body=await _composed(google, arguments))
    return {"from": google.account.email, **_changed(google, sent)}


@shelf.tool("write", record({"messageId": TEXT, "add": TEXTS, "remove": TEXTS}, "messageId"))
async def label_message(google: GoogleSession, arguments: Json) -> Json:
    """Add or remove a mail's labels by id. Remove INBOX to archive, UNREAD to mark as read."""
    if {"TRASH", "SPAM"} & {label.strip().upper() for label in arguments.get("add", [])}:
        raise GoogleInvalid("Gmail deletes mail with that label after 30 days. Use trash_message.")
    body = {"addLabelIds": arguments.get("add", []), "removeLabelIds": arguments.get("remove", [])}
    return _changed(google, await google.json("POST", f"{_message(arguments['messageId'])}/modify", body=body))


@shelf.tool("destructive", record({"messageId": TEXT}, "messageId"))
async def trash_message(google: GoogleSession, arguments: Json) -> Json:
    """Move a mail to the trash."""
    return _changed(google, await google.json("POST", f"{_message(arguments['messageId'])}/trash"))


def _message(message_id: str) -> str:
    return f"{API}/messages/{segment(message_id.strip())}"


def _link(google: GoogleSession, item: Json) -> Json:
    return {"link": f"https://mail.google.com/mail/?authuser={quote(google.account.email)}#all/{item['id']}"}


def _changed(google: GoogleSession, message: Json) -> Json:
    about = compact(id=message["id"], threadId=message.get("threadId"), labels=message.get("labelIds"))
    return about | _link(google, message)


async def _headers(google: GoogleSession, message_id: str) -> Json:
    return await google.get(_message(message_id), format="metadata", metadataHeaders=_HEADERS)


async def _data(google: GoogleSession, message: Json, part: Json) -> bytes:
    """An attachment's id changes with every fetch of its message, so it is never shown."""
    body = part.get("body", {})
    if body.get("attachmentId"):
        body = await google.get(f"{_message(message['id'])}/attachments/{segment(body['attachmentId'])}")
    return from_base64(body.get("data", ""))


async def _body(google: GoogleSession, message: Json) -> str:
    texts = [
        mail_parts.readable(await _data(google, message, it), it) for it in mail_parts.body_parts(message["payload"])
    ]
    return "\n\n".join(filter(None, texts))


async def _composed(google: GoogleSession, arguments: Json) -> Json:
    if not arguments.get("replyToMessageId"):
        return {"raw": compose(arguments, None)}
    original = await _headers(google, arguments["replyToMessageId"])
    return {"raw": compose(arguments, original["payload"]), "threadId": original["threadId"]}
