"""The fake's Drive."""

import csv
import io
import json
import re
import secrets
from datetime import UTC, datetime
from email import message_from_bytes, policy

from connectors.demo.fakes.google.exchange import (
    FakeAccount,
    FakeAnswer,
    FakeRequest,
    FakeService,
    Json,
    RefusalError,
    not_found,
    paged,
)

GOOGLE_TYPE = "application/vnd.google-apps."
_STRING = r"'((?:[^'\\]|\\.)*)'"
_TERM = re.compile(rf"\(?(?:(\w+) (contains|!=|=|>) (?:{_STRING}|(true|false))|{_STRING} in parents)\)?(?: and |$)")

service = FakeService("drive", "www.googleapis.com/drive/v3/", "drive.readonly", "drive")


def add_file(account: FakeAccount, name: str, kind: str, *, id: str = "", **fields: object) -> Json:
    id = id or secrets.token_urlsafe(12)
    owner = {"id": "owner", "type": "user", "role": "owner", "emailAddress": account.email}
    account.files[id] = {
        "id": id,
        "name": name,
        "mimeType": kind if "/" in kind else GOOGLE_TYPE + kind,
        "modifiedTime": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "webViewLink": f"https://drive.google.com/file/d/{id}/view",
        "owners": [{"emailAddress": account.email}],
        "parents": ["root"],
        "trashed": False,
        "_permissions": [owner],
        **({"_cells": {"Sheet1": []}} if kind.endswith("spreadsheet") else {}),
        **({"_tabs": {"Tab 1": "\n"}} if kind.endswith("document") else {}),
        **fields,
    }
    return account.files[id]


def _file(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    file = account.files.get(id)
    sees_shared = request.get("supportsAllDrives") == "true" or request.url.endswith("/export")
    key = file and file.get("_key")
    locked = key and request.headers.get("x-goog-drive-resource-keys") != f"{id}/{key}"
    if not file or locked or (file.get("driveId") and not sees_shared):
        raise not_found(f"File not found: {id}.")
    return file


def _text(file: Json) -> str:
    if "_cells" in file:
        table = io.StringIO()
        csv.writer(table).writerows(next(iter(file["_cells"].values())))
        return table.getvalue()
    return "\n".join(file["_tabs"].values()) if "_tabs" in file else file.get("_bytes", b"").decode(errors="replace")


def _matches(file: Json, query: str) -> bool:
    position, verdicts = 0, []
    while position < len(query):
        if not (term := _TERM.match(query, position)):
            raise RefusalError(400, "invalid", "Invalid Value")
        position, (name, how) = term.end(), term.group(1, 2)
        value = re.sub(r"\\(.)", r"\1", term[3] or term[4] or term[5] or "")
        own = f"{file['name']} {_text(file)}" if name == "fullText" else str(file.get(name, False))
        if how == "contains":
            verdicts.append(all(word in own.lower() for word in value.lower().replace('"', " ").split()))
        elif how == ">":
            verdicts.append(datetime.fromisoformat(own) > datetime.fromisoformat(value))
        else:
            verdicts.append((own.lower() == value.lower()) == (how == "=") if how else value in file["parents"])
    return all(verdicts)


@service.route("GET", "about")
def about(account: FakeAccount, request: FakeRequest) -> Json:
    return {"user": {"emailAddress": account.email}}


@service.route("GET", "drives")
def drives(account: FakeAccount, request: FakeRequest) -> Json:
    return paged(request, account.drives, "drives", "pageSize")


@service.route("GET", "files")
def search(account: FakeAccount, request: FakeRequest) -> Json:
    if request.get("orderBy") and "fullText" in request.get("q"):
        raise RefusalError(403, "forbidden", "Sorting is not supported for queries with fullText terms.")
    shared = request.get("includeItemsFromAllDrives") == request.get("supportsAllDrives") == "true"
    shared = shared and request.get("corpora") in ("allDrives", "drive")
    files = [
        file
        for file in account.files.values()
        if (shared or "driveId" not in file)
        and request.get("driveId") in ("", file.get("driveId"))
        and not file.get("_key")
        and _matches(file, request.get("q"))
    ]
    return paged(request, sorted(files, key=lambda file: file["modifiedTime"], reverse=True), "files", "pageSize")


@service.route("GET", "files/*")
def get(account: FakeAccount, request: FakeRequest, id: str) -> Json | FakeAnswer:
    file = _file(account, request, id)
    if request.get("alt") != "media":
        return file
    if file["mimeType"].startswith(GOOGLE_TYPE):
        raise RefusalError(403, "fileNotDownloadable", "Only files with binary content can be downloaded.")
    return FakeAnswer(200, file.get("_bytes", b""), file["mimeType"])


@service.route("GET", "files/*/export")
def export(account: FakeAccount, request: FakeRequest, id: str) -> FakeAnswer:
    file, wanted = _file(account, request, id), request.get("mimeType")
    texts = {"document": ("text/markdown", "text/plain"), "spreadsheet": ("text/csv",), "presentation": ("text/plain",)}
    if wanted not in (*texts[file["mimeType"].removeprefix(GOOGLE_TYPE)], "application/pdf"):
        raise RefusalError(400, "badRequest", "The requested conversion is not supported.")
    start = {"application/pdf": "%PDF-1.4\n% ", "text/plain": "\ufeff"}.get(wanted, "")
    return FakeAnswer(200, (start + _text(file)).encode(), wanted)


@service.route("POST", "files")
def create(account: FakeAccount, request: FakeRequest) -> Json:
    given = request.json
    kind = given.get("mimeType", "application/octet-stream")
    return add_file(account, given.get("name", "Untitled"), kind, parents=given.get("parents", ["root"]))


@service.route("POST", "files", root="www.googleapis.com/upload/drive/v3/")
def upload(account: FakeAccount, request: FakeRequest) -> Json:
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    parts = message_from_bytes(head + request.body, policy=policy.HTTP).iter_parts()
    first, data = (part.get_payload(decode=True) for part in parts)
    if not (isinstance(first, bytes) and isinstance(data, bytes)):
        raise ValueError
    given = json.loads(first)
    file = add_file(account, given["name"], given["mimeType"], parents=given.get("parents", ["root"]))
    file |= {"_tabs": {"Tab 1": data.decode() + "\n"}} if "_tabs" in file else {"_bytes": data, "size": str(len(data))}
    return file


@service.route("POST", "files/*/copy")
def copy(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    file, given = _file(account, request, id), request.json
    made = add_file(account, given.get("name", f"Copy of {file['name']}"), file["mimeType"])
    made |= {name: json.loads(json.dumps(file[name])) for name in ("_cells", "_tabs") if name in file}
    made |= {"_bytes": file.get("_bytes", b""), "parents": given.get("parents", file["parents"])}
    return made


@service.route("PATCH", "files/*")
def update(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    file = _file(account, request, id)
    file.update(request.json)
    return file


@service.route("DELETE", "files/*")
def delete(account: FakeAccount, request: FakeRequest, id: str) -> FakeAnswer:
    del account.files[_file(account, request, id)["id"]]
    return FakeAnswer(204)


@service.route("GET", "files/*/permissions")
def permissions(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    return paged(request, _file(account, request, id)["_permissions"], "permissions", "pageSize")


@service.route("POST", "files/*/permissions")
def share(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    permission = {"id": secrets.token_hex(6), **request.json}
    _file(account, request, id)["_permissions"].append(permission)
    return permission


@service.route("GET", "files/*/revisions")
def revisions(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    return {"revisions": [{"id": "1", "modifiedTime": _file(account, request, id)["modifiedTime"]}]}
