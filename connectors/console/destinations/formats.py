"""What each kind of destination is sent. No database or network."""

import hashlib
import hmac
import json
import time
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from typing import Any, NamedTuple

import orjson

from audit.sequence import JsonRecord
from audit.text import inert
from connectors.broker.webhooks.signatures import standard_key
from connectors.console.destinations.models import DestinationKind
from connectors.console.destinations.targets import DestinationTarget, otlp_header

_LONGEST_TITLE, _LONGEST_BODY = 300, 600  # Slack takes 3,000 characters a block.
_MOST_LINES = 10
_INFO, _WARN = b'9,"severityText":"INFO"', b'13,"severityText":"WARN"'


@dataclass(frozen=True)
class Announcement:
    """Something for people to read. The title and body may hold a server's text; the link never does."""

    title: str
    body: str
    link: str
    action: str = "Open in Patchbay"

    @property
    def heading(self) -> str:
        return inert(self.title, _LONGEST_TITLE)

    @property
    def text(self) -> str:
        return "\n".join(inert(line, _LONGEST_BODY) for line in self.body[:_LONGEST_BODY].splitlines()[:_MOST_LINES])


class Request(NamedTuple):
    body: bytes
    headers: Mapping[str, str] = {}


def for_people(kind: str, messages: Sequence[Announcement]) -> Request:
    return Request(
        json.dumps(slack_message(messages) if kind == DestinationKind.SLACK else _teams_card(messages)).encode()
    )


def slack_message(messages: Sequence[Announcement]) -> dict[str, Any]:
    """Slack reads no markup in `plain_text`. The top-level text is for notifications, and must be escaped."""
    blocks: list[dict[str, Any]] = []
    for message in messages:
        words = {"type": "plain_text", "text": f"{message.heading}\n{message.text}".strip(), "emoji": False}
        link = {"type": "mrkdwn", "text": f"<{escape(message.link, quote=False)}|{message.action}>", "verbatim": True}
        blocks += [{"type": "section", "text": words}, {"type": "context", "elements": [link]}]
    more = f" (and {len(messages) - 1} more)" if len(messages) > 1 else ""
    text = escape(messages[0].heading + more, quote=False)
    return {"text": text, "blocks": blocks, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def _teams_card(messages: Sequence[Announcement]) -> dict[str, Any]:
    """A TextRun, unlike a TextBlock, is not read as Markdown."""
    body: list[dict[str, Any]] = []
    for message in messages:
        title = {"type": "TextRun", "text": message.heading, "weight": "bolder"}
        body.append({"type": "RichTextBlock", "inlines": [title], "separator": bool(body)})
        lines = filter(None, message.text.splitlines())
        body += [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in lines]
        action = {"type": "Action.OpenUrl", "title": message.action, "url": message.link}
        body.append({"type": "ActionSet", "actions": [action]})
    card = {"type": "AdaptiveCard", "version": "1.2", "body": body}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


def record_of(value: Mapping[str, Any], at: datetime) -> JsonRecord:
    return JsonRecord(orjson.dumps({**value, "at": at}, option=orjson.OPT_UTC_Z), at)


def for_programs(target: DestinationTarget, subject: str, records: Sequence[JsonRecord]) -> Request:
    """`subject` is events, alerts or tests."""
    if target.kind == DestinationKind.SPLUNK:
        return _splunk(target, subject, records)
    return (_otlp if target.kind == DestinationKind.OTLP else _webhook)(target, subject, records)


def _webhook(target: DestinationTarget, subject: str, records: Sequence[JsonRecord]) -> Request:
    name, slug = subject.encode(), orjson.dumps(target.organisation.slug)
    body = b'{"type":"patchbay.%s","timestamp":"%s","data":{"organisation":%s,"%s":[%s]}}' % (
        *(name, f"{records[-1].at:%Y-%m-%dT%H:%M:%S.%fZ}".encode(), slug, name),
        b",".join(record.json for record in records),
    )
    # The same for a repeat of this very batch, and for no other. Numbers would not do: a restore uses them again.
    ends = b"%s %d %s %s" % (target.id.encode(), len(records), records[0].json, records[-1].json)
    id, now = f"msg_{hashlib.sha256(ends).hexdigest()[:32]}", int(time.time())
    signature = hmac.digest(standard_key(target.key.reveal()), f"{id}.{now}.".encode() + body, "sha256")
    signed = f"v1,{b64encode(signature).decode()}"
    return Request(body, {"webhook-id": id, "webhook-timestamp": str(now), "webhook-signature": signed})


def _splunk(target: DestinationTarget, subject: str, records: Sequence[JsonRecord]) -> Request:
    source = orjson.dumps(f"patchbay:{target.organisation.slug}")
    about = b'"source":%s,"sourcetype":"patchbay:%s"' % (source, subject.encode())
    lines = (b'{"time":%.3f,%s,"event":%s}\n' % (_seconds(it), about, it.json) for it in records)
    return Request(b"".join(lines), {"Authorization": f"Splunk {target.key.reveal()}"})


def _otlp(target: DestinationTarget, subject: str, records: Sequence[JsonRecord]) -> Request:
    """The body is JSON text, since OTLP's own values would not bring every number and null back as it was hashed."""
    severity = _WARN if subject == "alerts" else _INFO
    logs = b",".join(
        b'{"timeUnixNano":"%d000","severityNumber":%s,"body":{"stringValue":%s}}'
        % (round(_seconds(record) * 1e6), severity, orjson.dumps(record.json.decode()))
        for record in records
    )
    about = {"service.name": "patchbay", "patchbay.organisation": target.organisation.slug}
    attributes = orjson.dumps([{"key": name, "value": {"stringValue": text}} for name, text in about.items()])
    scope = b'{"scope":{"name":"patchbay.%s"},"logRecords":[%s]}' % (subject.encode(), logs)
    body = b'{"resourceLogs":[{"resource":{"attributes":%s},"scopeLogs":[%s]}]}' % (attributes, scope)
    return Request(body, dict([otlp_header(target.key.reveal())] if target.key else []))


def _seconds(record: JsonRecord) -> float:
    return record.at.replace(tzinfo=UTC).timestamp()
