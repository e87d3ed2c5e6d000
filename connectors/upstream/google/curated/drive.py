"""Drive. The tools that Google's own Drive MCP server also has carry its names."""

import secrets

from connectors.upstream import payload
from connectors.upstream.credentials import Headers
from connectors.upstream.google.addresses import mailboxes, plain_domain, require_allowed
from connectors.upstream.google.base64url import from_base64, media_type_of
from connectors.upstream.google.curated import drive_files as files
from connectors.upstream.google.curated.drive_files import FIELDS, GOOGLE_TYPE, TYPES, shown
from connectors.upstream.google.curated.results import attach, compact, file_id, first_page, is_text, more, page_of
from connectors.upstream.google.errors import GoogleInvalid
from connectors.upstream.google.outbound import ANYONE, cannot_judge, grantee
from connectors.upstream.google.scopes import scopes
from connectors.upstream.google.session import Content, GoogleSession, segment
from connectors.upstream.google.tool import FLAG, OFFSET, TEXT, ToolShelf, one_of, page_size, record, text
from connectors.upstream.source import Json

API = "https://www.googleapis.com/drive/v3"
_UPLOAD = "https://www.googleapis.com/upload/drive/v3/files"
_ONE = {"supportsAllDrives": True, "fields": FIELDS}
_PAGING = {"pageSize": page_size(100), "pageToken": TEXT}
_FILE = {"fileId": text("Id or link")}

shelf = ToolShelf("drive", scopes("drive.readonly", "drive"), scopes("drive"))

_SEARCH = {
    "query": text("Plain words in the name or content"),
    "name": text("Start of a word in the name"),
    "type": one_of(*TYPES),
    "folderId": TEXT,
    "driveId": text("A shared drive"),
    "modifiedAfter": text("ISO date or time, UTC by default"),
    "rawQuery": text("Drive's q syntax, such as: starred = true"),
}


@shelf.tool("read", record(_SEARCH | _PAGING))
async def search_files(google: GoogleSession, arguments: Json) -> Json:
    """Search Google Drive, shared drives included."""
    by_relevance = arguments.get("query", "").strip() or "fullText" in arguments.get("rawQuery", "")
    return await _list(google, arguments, files.search_query(arguments), None if by_relevance else "modifiedTime desc")


@shelf.tool("read", record(_PAGING))
async def list_recent_files(google: GoogleSession, arguments: Json) -> Json:
    """The most recently used files in Google Drive."""
    return await _list(google, arguments, f"trashed = false and mimeType != '{TYPES['folder']}'", "recency desc")


@shelf.tool("read", record({"pageToken": TEXT}))
async def list_shared_drives(google: GoogleSession, arguments: Json) -> Json:
    """The shared drives that the account belongs to."""
    fields = "nextPageToken,drives(id,name)"
    page = await first_page(google, f"{API}/drives", "drives", arguments, pageSize=100, fields=fields)
    return {"drives": page["drives"], **more(page)}


@shelf.tool("read", record(_FILE, "fileId"))
async def get_file_metadata(google: GoogleSession, arguments: Json) -> Json:
    """A Drive file's name, type, owner, folder and link."""
    file = await google.get(_url(arguments["fileId"]), supportsAllDrives=True, fields=f"{FIELDS},description,parents")
    return shown(file)


@shelf.tool("read", record({**_FILE, "pageToken": TEXT}, "fileId"))
async def get_file_permissions(google: GoogleSession, arguments: Json) -> Json:
    """Who can open a Drive file."""
    page = await _permissions(google, arguments["fileId"], arguments)
    return {"permissions": page["permissions"], **more(page)}


@shelf.tool("read", record({**_FILE, "offset": OFFSET}, "fileId"))
async def read_file_content(google: GoogleSession, arguments: Json) -> Json:
    """Read a Drive file as text: Docs as Markdown, Sheets as CSV, Slides, text files. For more, pass nextOffset as
    offset."""
    file, headers = await _target(google, arguments["fileId"])
    export = files.TEXT_EXPORTS.get(file["mimeType"])
    if not (export or is_text(file["mimeType"])):
        advice = "List it with search_files." if file["mimeType"] == TYPES["folder"] else "Use download_file_content."
        raise GoogleInvalid(f"This is not a text file. {advice}")
    content = await _content(google, file, export, headers)
    note = "This is the first tab only. Use read_range for the others." if export == "text/csv" else ""
    return (
        shown(file) | compact(note=note) | await page_of(google, content.data.decode("utf-8-sig", "replace"), arguments)
    )


@shelf.tool("read", record({**_FILE, "exportMimeType": text("For Google formats; PDF by default")}, "fileId"))
async def download_file_content(google: GoogleSession, arguments: Json) -> Json:
    """Download a Drive file's bytes."""
    file, headers = await _target(google, arguments["fileId"])
    export = arguments.get("exportMimeType", "application/pdf") if file["mimeType"].startswith(GOOGLE_TYPE) else None
    content = await _content(google, file, export, headers)
    return shown(file) | attach(google, file["name"], export or file["mimeType"], content.data)


_NEW_FILE = {
    "name": TEXT,
    "textContent": TEXT,
    "base64Content": TEXT,
    "mimeType": text("Of the content"),
    "type": {**one_of("document", "spreadsheet", "folder"), "description": "Make or convert to this"},
    "folderId": TEXT,
}


@shelf.tool("write", record(_NEW_FILE, "name"), safe=True)
async def create_file(google: GoogleSession, arguments: Json) -> Json:
    """Create a file or folder in Drive."""
    kind = arguments.get("type", "")
    if "textContent" in arguments and "base64Content" in arguments:
        raise GoogleInvalid("Give textContent or base64Content, not both.")
    data = from_base64(arguments.get("base64Content", "")) or arguments.get("textContent", "").encode()
    if data and kind in ("spreadsheet", "folder"):
        # Converting a CSV would make a formula of every cell that starts with =.
        raise GoogleInvalid(f"A new {kind} takes no content. Create it empty; append_rows fills a spreadsheet.")
    usual = "application/octet-stream" if "base64Content" in arguments else "text/plain"
    media_type = media_type_of(arguments.get("mimeType", usual))
    if data and media_type.startswith(GOOGLE_TYPE):
        raise GoogleInvalid("mimeType describes the content, such as text/markdown. Ask for a conversion with type.")
    about = {"name": arguments["name"], "mimeType": TYPES.get(kind, media_type), **await _placed(google, arguments)}
    if not data:
        return shown(await google.json("POST", f"{API}/files", _ONE, about))
    boundary = secrets.token_hex(16)
    parts = [("application/json", payload.encode(about)), (media_type, data)]
    body = b"".join(f"--{boundary}\r\nContent-Type: {name}\r\n\r\n".encode() + part + b"\r\n" for name, part in parts)
    upload = Content(body + f"--{boundary}--".encode(), f"multipart/related; boundary={boundary}")
    return shown(await google.json("POST", _UPLOAD, {**_ONE, "uploadType": "multipart"}, upload))


@shelf.tool("write", record({**_FILE, "name": TEXT, "folderId": TEXT}, "fileId"), safe=True)
async def copy_file(google: GoogleSession, arguments: Json) -> Json:
    """Copy a Drive file."""
    about = compact(name=arguments.get("name")) | await _placed(google, arguments)
    return shown(await google.json("POST", f"{_url(arguments['fileId'])}/copy", _ONE, about))


def _shared_with(arguments: Json) -> list[str]:
    who = arguments["with"].strip()
    if who.lower() == "anyone":
        return [ANYONE]
    found = [mailbox.address for mailbox in mailboxes(who)] if "@" in who[1:] else [plain_domain(who)]
    if len(found) != 1:
        raise GoogleInvalid("Share with one address at a time.")
    return found


_SHARE = {"with": text("An address, a domain, or: anyone"), "role": one_of("reader", "commenter", "writer")}


@shelf.tool(
    "write", record({**_FILE, **_SHARE, "group": FLAG, "notify": FLAG}, "fileId", *_SHARE), recipients=_shared_with
)
async def share_file(google: GoogleSession, arguments: Json) -> Json:
    """Share a Drive file. An address gets a mail unless notify is false."""
    [who] = _shared_with(arguments)
    query: Json = {"supportsAllDrives": True, "fields": files.PERMISSION_FIELDS}
    if "@" in who:
        body = {"type": "group" if arguments.get("group") else "user", "emailAddress": who}
        query["sendNotificationEmail"] = arguments.get("notify", True)
    else:
        body = {"type": "anyone"} if who == ANYONE else {"type": "domain", "domain": who}
    url = f"{_url(arguments['fileId'])}/permissions"
    return await google.json("POST", url, query, {**body, "role": arguments["role"]})


@shelf.tool("destructive", record(_FILE, "fileId"))
async def trash_file(google: GoogleSession, arguments: Json) -> Json:
    """Move a Drive file to the trash."""
    return shown(await google.json("PATCH", _url(arguments["fileId"]), _ONE, {"trashed": True}))


def _url(given: str) -> str:
    return f"{API}/files/{segment(file_id(given))}"


async def _list(google: GoogleSession, arguments: Json, query: str, order: str | None) -> Json:
    drive = file_id(arguments.get("driveId", ""))
    where = {"corpora": "drive" if drive else "allDrives", "driveId": drive, "includeItemsFromAllDrives": True}
    what = {"q": query, "orderBy": order, "pageSize": int(arguments.get("pageSize", 20)), "supportsAllDrives": True}
    fields = f"nextPageToken,incompleteSearch,files({FIELDS})"
    page = await first_page(google, f"{API}/files", "files", arguments, **where, **what, fields=fields)
    return {"files": [shown(file) for file in page["files"]], **more(page)}


async def _permissions(google: GoogleSession, given: str, arguments: Json) -> Json:
    url, fields = f"{_url(given)}/permissions", f"nextPageToken,permissions({files.PERMISSION_FIELDS})"
    return await first_page(google, url, "permissions", arguments, supportsAllDrives=True, fields=fields)


async def _target(google: GoogleSession, given: str) -> tuple[Json, Headers]:
    """The file, or the one that it is a shortcut to, with the headers that open it."""
    file = await google.get(_url(given), **_ONE)
    if not (shortcut := file.get("shortcutDetails")):
        return file, []
    target, key = shortcut["targetId"], shortcut.get("targetResourceKey")
    headers = [(b"X-Goog-Drive-Resource-Keys", f"{segment(target)}/{segment(key)}".encode())] if key else []
    return await google.json("GET", _url(target), _ONE, headers=headers), headers


async def _content(google: GoogleSession, file: Json, export: str | None, headers: Headers) -> Content:
    if export:
        return await google.send("GET", f"{_url(file['id'])}/export", {"mimeType": export}, headers=headers)
    return await google.send("GET", _url(file["id"]), {"alt": "media", "supportsAllDrives": True}, headers=headers)


async def _placed(google: GoogleSession, arguments: Json) -> Json:
    """A folder shares what is put in it, so its people must pass the allowlist. A copy would inherit its original's."""
    folder, allowlist = file_id(arguments.get("folderId", "")), google.workspace.allowlist
    if allowlist is None:
        return {"parents": [folder]} if folder else {}
    if folder:
        page = await _permissions(google, folder, {})
        if page.get("nextPageToken") or not page["permissions"]:
            raise cannot_judge("a file in that folder")
        people = [grantee(it.get("type"), it.get("emailAddress"), it.get("domain")) for it in page["permissions"]]
        require_allowed(allowlist | {google.account.email.lower()}, people)
    return {"parents": [folder or "root"]}
