"""Whom a Discovery method would reach. A write that is not known here cannot be judged."""

import re
from collections.abc import Callable

from connectors.upstream.google.addresses import mailboxes, plain_address, plain_domain
from connectors.upstream.google.base64url import from_base64
from connectors.upstream.google.discovery.table import Method
from connectors.upstream.google.errors import GoogleInvalid, OutboundRefused
from connectors.upstream.source import Json

ANYONE = "anyone with the link"

_REACHES_NOBODY = re.compile(
    r"gmail\.users\.(labels\.\w+|drafts\.delete|(messages|threads)\.(modify|trash|untrash|delete|batch(Modify|Delete)))"
    r"|drive\.(files\.(delete|emptyTrash|modifyLabels)|(permissions|comments|replies|revisions)\.delete)"
    r"|calendar\.(calendarList\.(insert|patch|update|delete)|calendars\.(insert|delete)|(acl|events)\.delete)"
    r"|sheets\.spreadsheets\.(create|values\.\w+)|docs\.documents\.create"
)
_MENTIONS = re.compile("comment|person|protectedRange", re.IGNORECASE)
_HEADER = re.compile(r"([!-9;-~]+):(.*)")
_ADDRESSING = re.compile(r"(resent-)?(to|cc|bcc)|(?!in-reply-to).*-to", re.IGNORECASE)


def cannot_judge(what: str) -> OutboundRefused:
    return OutboundRefused(f"The outbound allowlist cannot tell whom {what} would reach, so it is refused.")


def method_recipients(method: Method, arguments: Json) -> list[str]:
    """The arguments have passed the method's schema, which admits no field that Google's document lacks."""
    if method.kind == "read" or _REACHES_NOBODY.fullmatch(method.id):
        return []
    if method.id not in _JUDGES:
        raise cannot_judge(method.id)
    try:
        return _JUDGES[method.id](arguments, arguments.get("body") or {})
    except GoogleInvalid as error:
        raise OutboundRefused(f"{cannot_judge(method.id).message} {error.message}") from None


def calendar_owner(calendar_id: str) -> list[str]:
    """Writing in another calendar tells its owner."""
    return [] if calendar_id == "primary" else [plain_address(calendar_id)]


def grantee(kind: str | None, address: str | None, domain: str | None) -> str:
    if kind in ("user", "group"):
        return plain_address(address or "")
    return plain_domain(domain or "") if kind == "domain" else ANYONE


def _mail(message: Json) -> list[str]:
    raw = from_base64(message.get("raw") or "").decode(errors="replace")
    if message.get("payload") or not raw:
        raise GoogleInvalid("Give the whole message in raw, and only there.")
    head = re.split(r"\r?\n\r?\n", raw, maxsplit=1)[0].rstrip("\r\n")
    found = []
    for line in re.split(r"\r?\n", re.sub(r"\r?\n[ \t]+(?=\S)", " ", head)):
        header = _HEADER.fullmatch(line)
        if not header or not line.replace("\t", " ").isprintable():
            raise GoogleInvalid("A line among the message's headers is malformed.")
        if _ADDRESSING.fullmatch(header[1]):
            found += [mailbox.address for mailbox in mailboxes(header[2])]
    return found


def _new_event(arguments: Json, body: Json) -> list[str]:
    if body.get("anyoneCanAddSelf") or body.get("visibility") == "public":
        return [ANYONE]
    if any((body.get(away) or {}).get("declineMessage") for away in ("outOfOfficeProperties", "focusTimeProperties")):
        raise GoogleInvalid("Its declineMessage goes to whoever sends an invitation.")
    guests = [plain_address((guest or {}).get("email") or "") for guest in body.get("attendees") or []]
    return calendar_owner(arguments["calendarId"]) + guests


def _file(arguments: Json, body: Json) -> list[str]:
    placed = body.get("parents") not in (None, [], ["root"]) or arguments.get("addParents")
    if placed or body.get("permissions") or body.get("inheritedPermissionsDisabled") is False:
        raise GoogleInvalid("A folder passes its sharing on to what is put in it.")
    return []


def _copy(arguments: Json, body: Json) -> list[str]:
    if not body.get("parents"):
        raise GoogleInvalid('A copy goes into the folder of its original, unless parents is ["root"].')
    return _file(arguments, body)


def _share(arguments: Json, body: Json) -> list[str]:
    kind, address, domain = body.get("type"), body.get("emailAddress"), body.get("domain")
    named = [plain_address(address)] if address else []
    return [grantee(kind, address, domain), *named, *([plain_domain(domain)] if domain else [])]


def _calendar_share(arguments: Json, body: Json) -> list[str]:
    scope = body.get("scope") or {}
    return [grantee(scope.get("type"), scope.get("value"), scope.get("value"))]


def _edits(arguments: Json, body: Json) -> list[str]:
    if any(_MENTIONS.search(name) for request in body.get("requests") or [] for name in request or {}):
        raise GoogleInvalid("Comments, mentions and protected ranges can notify or admit people.")
    return []


_JUDGES: dict[str, Callable[[Json, Json], list[str]]] = {
    "gmail.users.messages.send": lambda _, body: _mail(body),
    "gmail.users.drafts.create": lambda _, body: _mail(body.get("message") or {}),
    "gmail.users.drafts.update": lambda _, body: _mail(body.get("message") or {}),
    "calendar.events.insert": _new_event,
    "calendar.acl.insert": _calendar_share,
    "drive.permissions.create": _share,
    "drive.files.create": _file,
    "drive.files.copy": _copy,
    "drive.files.update": _file,
    "docs.documents.batchUpdate": _edits,
    "sheets.spreadsheets.batchUpdate": _edits,
}
