"""The fake's Gmail. It keeps whole messages and takes them apart with the standard library."""

import html
import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from email import message_from_bytes, policy
from email.message import Message

from connectors.demo.fakes.google.exchange import (
    FakeAccount,
    FakeRequest,
    FakeService,
    Json,
    RefusalError,
    not_found,
    paged,
)

_LABELS = ("INBOX", "SENT", "DRAFT", "UNREAD", "STARRED", "IMPORTANT", "TRASH", "SPAM")

service = FakeService("gmail", "gmail.googleapis.com/gmail/v1/users/me/", "gmail.readonly", "gmail.modify")


def add_mail(account: FakeAccount, raw: bytes, *, id: str = "", thread: str = "", labels: str = "INBOX UNREAD") -> Json:
    id = id or secrets.token_hex(8)
    about = {"id": id, "threadId": thread or id, "labelIds": labels.split()}
    account.mail[id] = {**about, "internalDate": str(int(time.time() * 1000)), "_raw": raw}
    return account.mail[id]


def parsed(message: Json) -> Message:
    return message_from_bytes(message["_raw"], policy=policy.default)


def _encoded(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


def _bytes(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _part(part: Message, id: str) -> Json:
    headers = [{"name": name, "value": str(value)} for name, value in part.items()]
    about = {"partId": id, "mimeType": part.get_content_type(), "filename": part.get_filename(""), "headers": headers}
    if isinstance(children := part.get_payload(), list):
        numbered = [(f"{id}.{number}".lstrip("."), it) for number, it in enumerate(children) if isinstance(it, Message)]
        return {**about, "body": {"size": 0}, "parts": [_part(child, number) for number, child in numbered]}
    data = _bytes(part)
    # As at Google, an attachment's id differs on every fetch.
    held = {"attachmentId": f"{secrets.token_hex(4)}-{id}"} if about["filename"] else {"data": _encoded(data)}
    return {**about, "body": {"size": len(data), **held}, "_data": data}


def _words(mail: Message) -> str:
    texts = [part for part in mail.walk() if part.get_content_maintype() == "text"]
    return " ".join(_bytes(part).decode(errors="replace") for part in texts)


def _shown(message: Json, request: FakeRequest) -> Json:
    mail = parsed(message)
    payload = _part(mail, "")
    if request.get("format") == "metadata":
        wanted = [name.lower() for name in request.queries.get("metadataHeaders", mail.keys())]
        payload = {"headers": [it for it in payload["headers"] if it["name"].lower() in wanted]}
    return {**message, "snippet": html.escape(" ".join(_words(mail).split())[:100]), "payload": payload}


def _message(account: FakeAccount, id: str) -> Json:
    if id not in account.mail:
        raise not_found()
    return account.mail[id]


def _matches(message: Json, term: str) -> bool:
    mail, (name, _, value) = parsed(message), term.lower().rpartition(":")
    if name in ("in", "is", "label"):
        return value.upper() in message["labelIds"]
    if name == "has":
        return any(part.get_filename() for part in mail.walk())
    searched = str(mail.get(name, "")) if name else f"{mail['subject']} {mail['from']} {_words(mail)}"
    return value.strip('"') in searched.lower()


def _store(account: FakeAccount, given: Json, label: str) -> Json:
    """A reply joins its thread only with the thread's id, both headers and the same subject."""
    own = f"From: {account.email}\r\nMessage-ID: <{secrets.token_hex(8)}@mail.example>\r\n".encode()
    raw = own + urlsafe_b64decode(given["raw"] + "==")
    mail = parsed({"_raw": raw})
    if label == "SENT" and not (mail["to"] or mail["cc"] or mail["bcc"]):
        raise RefusalError(400, "invalidArgument", "Recipient address required")
    joins = any(
        earlier["message-id"] == mail["in-reply-to"]
        and earlier["message-id"] in mail.get("references", "")
        and earlier["subject"].removeprefix("Re: ") == mail["subject"].removeprefix("Re: ")
        for earlier in (parsed(it) for it in account.mail.values() if it["threadId"] == given.get("threadId"))
    )
    return add_mail(account, raw, thread=given["threadId"] if joins else "", labels=label)


@service.route("GET", "profile")
def profile(account: FakeAccount, request: FakeRequest) -> Json:
    return {"emailAddress": account.email, "messagesTotal": len(account.mail)}


@service.route("GET", "labels")
def labels(account: FakeAccount, request: FakeRequest) -> Json:
    return {"labels": [{"id": name, "name": name, "type": "system"} for name in _LABELS]}


@service.route("GET", "messages")
def search(account: FakeAccount, request: FakeRequest) -> Json:
    hits = [
        {"id": it["id"], "threadId": it["threadId"]}
        for it in reversed(account.mail.values())
        if "TRASH" not in it["labelIds"] and all(_matches(it, term) for term in request.get("q").split())
    ]
    return paged(request, hits, "messages", "maxResults") if hits else {"resultSizeEstimate": 0}


@service.route("GET", "messages/*")
def get(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    return _shown(_message(account, id), request)


@service.route("GET", "threads/*")
def thread(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    if not (messages := [_shown(it, request) for it in account.mail.values() if it["threadId"] == id]):
        raise not_found()
    return {"id": id, "messages": messages}


@service.route("GET", "messages/*/attachments/*")
def attachment(account: FakeAccount, request: FakeRequest, id: str, attachment_id: str) -> Json:
    part = _part(parsed(_message(account, id)), "")
    for number in filter(None, attachment_id.split("-")[1].split(".")):
        part = part["parts"][int(number)]
    return {"size": len(part["_data"]), "data": _encoded(part["_data"])}


@service.route("POST", "messages/send")
def send(account: FakeAccount, request: FakeRequest) -> Json:
    return _store(account, request.json, "SENT")


@service.route("POST", "drafts")
def draft(account: FakeAccount, request: FakeRequest) -> Json:
    message = _store(account, request.json["message"], "DRAFT")
    return {"id": f"r-{message['id']}", "message": message}


@service.route("POST", "messages/*/modify")
def modify(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    message, added = _message(account, id), request.json.get("addLabelIds", [])
    if unknown := [name for name in added if name not in _LABELS]:
        raise RefusalError(400, "invalidArgument", f"Invalid label: {unknown[0]}")
    message["labelIds"] = sorted({*message["labelIds"], *added} - set(request.json.get("removeLabelIds", [])))
    return message


@service.route("POST", "messages/*/trash")
def trash(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    message = _message(account, id)
    message["labelIds"] = ["TRASH"]
    return message
