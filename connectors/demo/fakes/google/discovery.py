"""Small Discovery documents that describe a little of the fake, and one more API to add: Tasks."""

import re

from connectors.demo.fakes.google import calendar, drive, editors, gmail
from connectors.demo.fakes.google.exchange import FakeAccount, FakeRequest, FakeService, Json

tasks = FakeService("tasks", "tasks.googleapis.com/tasks/v1/", "tasks.readonly", "tasks")


@tasks.route("GET", "lists/*/tasks")
def list_tasks(account: FakeAccount, request: FakeRequest, task_list: str) -> Json:
    return {"items": account.tasks}


@tasks.route("POST", "lists/*/tasks")
def add_task(account: FakeAccount, request: FakeRequest, task_list: str) -> Json:
    account.tasks.append({**request.json, "id": str(len(account.tasks) + 1)})
    return account.tasks[-1]


def sample_documents() -> dict[str, Json]:
    documents = [
        _document(
            drive.service,
            "v3",
            ("about.get", "GET about", "Who the account is."),
            ("revisions.list", "GET files/{fileId}/revisions", "A file's earlier versions."),
            ("files.update", "PATCH files/{fileId} name description", "Rename or describe a file."),
            ("files.delete", "DELETE files/{fileId}", "Delete a file for good."),
            ("permissions.create", "POST files/{fileId}/permissions type role emailAddress domain", "Share a file."),
        ),
        _document(
            gmail.service,
            "v1",
            ("users.getProfile", "GET profile", "The mailbox's address and size."),
            ("users.messages.send", "POST messages/send raw threadId", "Send a whole message, given in base64url."),
        ),
        _document(calendar.service, "v3", ("calendarList.list", "GET users/me/calendarList", "The calendars.")),
        _document(editors.sheets, "v4", ("spreadsheets.get", "GET spreadsheets/{spreadsheetId}", "A spreadsheet.")),
        _document(editors.docs, "v1", ("documents.get", "GET documents/{documentId}", "A document's structure.")),
        _document(
            tasks,
            "v1",
            ("tasks.list", "GET lists/{tasklist}/tasks", "The tasks in a list. The usual list is @default."),
            ("tasks.insert", "POST lists/{tasklist}/tasks title notes", "Add a task to a list."),
        ),
    ]
    return {document["name"]: document for document in documents}


def _document(service: FakeService, version: str, *entries: tuple[str, str, str]) -> Json:
    """An entry is a name, then a verb with a path and the body's fields, then a description."""
    methods, schemas = {}, {}
    for name, line, description in entries:
        verb, path, *fields = line.split()
        scopes = f"{service.writes} {service.reads if verb == 'GET' else ''}".split()
        methods[name] = {
            "id": f"{service.name}.{name}",
            "httpMethod": verb,
            "path": path,
            "description": description,
            "parameters": {it: {"type": "string", "location": "path"} for it in re.findall(r"\{(\w+)\}", path)},
            "scopes": [f"https://www.googleapis.com/auth/{scope}" for scope in scopes],
            **({"request": {"$ref": name}} if fields else {}),
        }
        if fields:
            schemas[name] = {"type": "object", "properties": {field: {"type": "string"} for field in fields}}
    host, _, service_path = service.root.partition("/")
    about = {"name": service.name, "version": version, "title": f"Sample {service.name.title()} API"}
    return {**about, "rootUrl": f"https://{host}/", "servicePath": service_path, "methods": methods, "schemas": schemas}
