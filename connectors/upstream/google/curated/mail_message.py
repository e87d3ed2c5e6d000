"""A mail as Gmail takes it. Nothing that is typed into a header can start another header."""

import mimetypes
import re
from base64 import urlsafe_b64encode
from email import policy
from email.header import Header
from email.message import EmailMessage

from connectors.upstream.google.addresses import Mailbox, mailboxes
from connectors.upstream.google.base64url import from_base64, media_type_of
from connectors.upstream.google.curated.mail_parts import header
from connectors.upstream.source import Json

_FIELDS = ("to", "cc", "bcc")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
# Headers are encoded here and left alone: the library would decode what merely looks like an encoded word.
_POLICY = policy.SMTP.clone(refold_source="none", cte_type="7bit")


def recipients(arguments: Json) -> list[str]:
    return [mailbox.address for field in _FIELDS for mailbox in mailboxes(arguments.get(field, []))]


def compose(arguments: Json, original: Json | None) -> str:
    """Gmail itself fills in From, Date and Message-ID."""
    mail, subject = EmailMessage(_POLICY), arguments.get("subject", "")
    for field in _FIELDS:
        if people := mailboxes(arguments.get(field, [])):
            mail.set_raw(field.title(), ",\n ".join(map(_mailbox, people)))
    if original is not None:
        subject = header(original, "subject")
        subject = subject if subject.lower().startswith("re:") else f"Re: {subject}"
        earlier = _MESSAGE_ID.findall(header(original, "references") or header(original, "in-reply-to"))
        if own := _MESSAGE_ID.findall(header(original, "message-id"))[:1]:
            mail.set_raw("In-Reply-To", own[0])
            mail.set_raw("References", "\n ".join(earlier + own))
    mail.set_raw("Subject", _encoded(subject, plain=r"(?!.*=\?)[ -~]{0,900}"))
    mail.set_content(arguments["body"])
    if arguments.get("html"):
        mail.add_alternative(arguments["html"], subtype="html")
    for file in arguments.get("attachments", []):
        name = _one_line(file["name"]).replace("=?", "=_")
        given = file.get("mimeType") or mimetypes.guess_type(name)[0] or "application/octet-stream"
        main, _, sub = media_type_of(given).partition("/")
        if main in ("multipart", "message"):  # These may not travel in base64.
            main, sub = "application", "octet-stream"
        mail.add_attachment(from_base64(file["base64Content"]), main, sub, filename=name)
    return urlsafe_b64encode(mail.as_bytes()).decode()


def _mailbox(mailbox: Mailbox) -> str:
    name = _encoded(mailbox.name, plain=r"[A-Za-z0-9 '-]{0,200}")
    return f"{name} <{mailbox.address}>" if name else mailbox.address


def _encoded(text: str, *, plain: str) -> str:
    text = _one_line(text)
    return text if re.fullmatch(plain, text) else Header(text, "utf-8", header_name="Subject").encode()


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())
