"""A made-up help desk with a REST API and no MCP server, for the demo and the tests."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from connectors.demo.fakes.asgi import App, Receive, Send, read_body
from connectors.demo.fakes.crm import COMPANY_KEY, PEOPLE
from connectors.demo.fakes.crm_tools import Json

PATH = "/helpdesk"
DOCUMENT_PATH = f"{PATH}/openapi.yaml"

_KEYS = {COMPANY_KEY: "admin"} | {f"key-{name}": name for name in PEOPLE}
_SAMPLE_TICKETS = [
    ("The invoice shows last year's address", "open", "sam"),
    ("Cannot export the quarterly report", "open", "alice"),
    ("Asked for a second seat", "waiting", "sam"),
    ("The password mail never arrived", "closed", "ben"),
]


class FakeHelpdesk:
    """An ASGI app. It serves what is under `/helpdesk`, and passes the rest to `beside`."""

    def __init__(self, beside: App | None = None) -> None:
        self.beside = beside
        self.document = Path(__file__).with_name("helpdesk.yaml").read_text()
        self.tickets: list[Json] = [
            {"id": number, "subject": subject, "status": status, "assignee": assignee}
            for number, (subject, status, assignee) in enumerate(_SAMPLE_TICKETS, start=1)
        ]

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        if self.beside and not scope.get("path", "").startswith(PATH):
            await self.beside(scope, receive, send)
            return
        body = await read_body(receive)
        if scope["path"] == DOCUMENT_PATH:
            status, reply, media_type = 200, self.document.encode(), b"application/yaml"
        else:
            status, answer = self._serve(scope, body)
            reply, media_type = b"" if answer is None else json.dumps(answer).encode(), b"application/json"
        await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", media_type)]})
        await send({"type": "http.response.body", "body": reply})

    def _serve(self, scope: Mapping[str, Any], body: bytes) -> tuple[int, Any]:
        user = _KEYS.get(dict(scope["headers"]).get(b"x-helpdesk-key", b"").decode("latin-1"))
        if user is None:
            return 401, {"message": "Send a valid key in the X-Helpdesk-Key header."}
        try:
            sent = dict(json.loads(body or b"{}"))
        except (ValueError, TypeError, RecursionError):
            return 400, {"message": "The body must be a JSON object."}
        method, path = scope["method"], scope["path"].removeprefix(f"{PATH}/v1")
        if numbered := re.fullmatch(r"/tickets/([0-9]{1,9})", path):
            return self._one(method, int(numbered[1]), sent)
        match method, path:
            case "GET", "/me":
                return 200, {"user": user}
            case "GET", "/tickets":
                wanted = parse_qs(scope["query_string"].decode("latin-1")).get("status", ["open,waiting"])[0]
                return 200, {"tickets": [each for each in self.tickets if each["status"] in wanted.split(",")]}
            case "POST", "/tickets/search":
                words = str(sent.get("words", "")).lower().split()
                return 200, {"tickets": [it for it in self.tickets if all(w in it["subject"].lower() for w in words)]}
            case "POST", "/tickets":
                number = max((each["id"] for each in self.tickets), default=0) + 1
                opened = {"subject": str(sent.get("subject")), "status": "open", "assignee": sent.get("assignee", user)}
                self.tickets.append({"id": number, **opened})
                return 201, self.tickets[-1]
        return 404, {"message": f"The help desk's operations are listed at {DOCUMENT_PATH}."}

    def _one(self, method: str, number: int, sent: Json) -> tuple[int, Any]:
        ticket = next((each for each in self.tickets if each["id"] == number), None)
        if ticket is None:
            return 404, {"message": f"There is no ticket {number}."}
        if method == "DELETE":
            self.tickets.remove(ticket)
            return 204, None
        if method == "PATCH":
            ticket.update({field: sent[field] for field in ("status", "assignee") if field in sent})
        return 200, ticket
