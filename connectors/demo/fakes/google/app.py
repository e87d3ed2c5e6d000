"""The ASGI app. A path starts with the host that it stands in for, as in /gmail.googleapis.com/gmail/v1/…"""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, unquote

from connectors.demo.fakes.asgi import Receive, Send, read_body
from connectors.demo.fakes.google import calendar, discovery, drive, editors, gmail
from connectors.demo.fakes.google.exchange import (
    FakeAnswer,
    FakeRequest,
    RefusalError,
    as_json,
    masked,
    not_found,
    read_mask,
)
from connectors.demo.fakes.google.samples import sample_accounts
from connectors.demo.fakes.google.sign_in import SignIn

_SERVICES = (drive.service, gmail.service, calendar.service, editors.sheets, editors.docs, discovery.tasks)
_DOCUMENT = re.compile(r"www\.googleapis\.com/discovery/v1/apis/(\w+)/([\w.]+)/rest")


@dataclass
class InjectedFault:
    """Answers the next `times` requests that match, instead of the service."""

    answer: FakeAnswer
    times: int = 1
    email: str = ""
    url: str = ""
    """A part of the URL."""
    after_acting: bool = False


class FakeGoogle:
    """Tests may change `accounts`, `documents`, `disabled`, `delays` and `before`, and read `requests`."""

    def __init__(self) -> None:
        self.accounts = sample_accounts()
        self.sign_in = SignIn(self.accounts)
        self.documents = discovery.sample_documents()
        self.disabled: set[str] = set()
        self.delays: dict[str, float] = {}
        """Seconds, by address."""
        self.faults: list[InjectedFault] = []
        self.before: Callable[[FakeRequest], Awaitable[object]] | None = None
        self.requests: deque[FakeRequest] = deque(maxlen=1000)
        """Those that went to a service."""

    def fail(
        self, status: int, reason: str, message: str = "It failed.", *, retry_after: str = "", **when: Any
    ) -> None:
        answer = RefusalError(status, reason, message).answer
        self.faults.append(
            InjectedFault(answer._replace(headers=(("retry-after", retry_after),) * bool(retry_after)), **when)
        )

    def limit_rate(self, **when: Any) -> None:
        self.fail(403, "userRateLimitExceeded", "User rate limit exceeded.", **when)

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        body = await read_body(receive)
        headers = {name.decode(): value.decode(errors="replace") for name, value in scope["headers"]}
        url = scope["raw_path"].decode(errors="replace").removeprefix(scope.get("root_path", "")).lstrip("/")
        request = FakeRequest(
            scope["method"], url, parse_qs(scope["query_string"].decode(errors="replace")), headers, body
        )
        try:
            answer = self.sign_in.answer(request) or self._document(request) or await self._serve(request)
        except RefusalError as refusal:
            answer = refusal.answer
        except (KeyError, ValueError, TypeError, IndexError):
            answer = RefusalError(400, "badRequest", "Invalid Value").answer
        sent = [("content-type", answer.media_type), ("content-length", str(len(answer.body))), *answer.headers]
        encoded = [(name.encode(), value.encode()) for name, value in sent]
        await send({"type": "http.response.start", "status": answer.status, "headers": encoded})
        await send({"type": "http.response.body", "body": answer.body})

    def _document(self, request: FakeRequest) -> FakeAnswer | None:
        if not (match := _DOCUMENT.fullmatch(request.url)) and not request.url.endswith("/$discovery/rest"):
            return None
        document = self.documents.get(match[1]) if match else None
        if not (match and document and document["version"] == match[2]):
            raise not_found()
        return as_json(document)

    async def _serve(self, request: FakeRequest) -> FakeAnswer:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        request.email, request.scopes = self.sign_in.holder(token)
        self.requests.append(request)
        if not request.email:
            raise RefusalError(401, "authError", "Request had invalid authentication credentials.")
        if self.before:
            await self.before(request)
        await asyncio.sleep(self.delays.get(request.email, 0))
        for fault in self.faults:
            if fault.times and fault.email in ("", request.email) and fault.url in request.url:
                fault.times -= 1
                if fault.after_acting:
                    self._route(request)
                return fault.answer
        return self._route(request)

    def _route(self, request: FakeRequest) -> FakeAnswer:
        for service in _SERVICES:
            for verb, pattern, handler in service.routes:
                if verb != request.verb or not (match := pattern.fullmatch(request.url)):
                    continue
                if service.name in self.disabled:
                    raise RefusalError(
                        403, "accessNotConfigured", f"The {service.name} API is disabled in this project."
                    )
                enough = f"{service.writes} {service.reads if verb == 'GET' or 'freeBusy' in request.url else ''}"
                if not {scope.rpartition("/")[2] for scope in request.scopes} & set(enough.split()):
                    raise RefusalError(
                        403, "insufficientPermissions", "Request had insufficient authentication scopes."
                    )
                given = handler(self.accounts[request.email], request, *map(unquote, match.groups()))
                return (
                    given if isinstance(given, FakeAnswer) else as_json(masked(given, read_mask(request.get("fields"))))
                )
        raise not_found("The sample Google does not have this method.")
