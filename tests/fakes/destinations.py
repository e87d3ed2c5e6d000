"""What destinations receive with. Each refuses what its maker's library, document or schema does."""

import asyncio
import gzip
import hashlib
import json
import threading
from datetime import datetime
from functools import cache
from urllib.parse import parse_qsl

import standardwebhooks

from tests.fakes.server import Server
from tests.support.needs import ROOT, shared_data

# Receivers check links with the very code that the manual gives them.
_manual = {"datetime": datetime, "hashlib": hashlib, "json": json}
exec((ROOT / "docs/managing/destinations.md").read_text().split("```python")[1].split("```")[0], _manual)
link_hash = _manual["link_hash"]


def checked_chain(received, first=1):
    """Without repeats. Fails unless they came in order, with no gap, and every link holds."""
    events = list({event["id"]: event for event in received}.values())
    assert [event["chain"]["number"] for event in events] == list(range(first, first + len(events)))
    previous = "" if first == 1 else events[0]["chain"]["previous"]
    for event in events:
        assert (event["chain"]["previous"], event["chain"]["hash"]) == (previous, link_hash(event))
        previous = event["chain"]["hash"]
    return events


class Receiver:
    """`answers` are given first, as (status, body, headers). `taken` has what was in each request that it accepted."""

    path = ""

    def __init__(self, key=""):
        self.key, self.answers, self.taken, self.requests = key, [], [], []
        self.down, self.largest = False, 1_000_000
        self.holding, self.released = threading.Event(), threading.Event()
        self.released.set()

    def __enter__(self):
        self._server = Server(self)
        self.origin = self._server.url
        self.url = f"{self.origin}{self.path}"
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.stop()

    @property
    def records(self):
        return [record for batch in list(self.taken) for record in batch]

    async def __call__(self, scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body, more = body + message["body"], message.get("more_body")
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        self.requests.append(headers)
        if self.down:
            scope["drop"]()
            await receive()
            return
        if self.answers:
            status, reply, *extra = self.answers.pop(0)
        elif len(body) > self.largest:
            status, reply, *extra = 413, "Too large"
        else:
            status, reply, *extra = self.take(scope, headers, body)
        while not self.released.is_set():
            self.holding.set()
            await asyncio.sleep(0.01)
        said = [(name.encode(), value.encode()) for name, value in dict(*extra).items()]
        await send({"type": "http.response.start", "status": status, "headers": said})
        await send(
            {"type": "http.response.body", "body": (reply if isinstance(reply, str) else json.dumps(reply)).encode()}
        )


class Webhook(Receiver):
    path = "/hook"

    def take(self, scope, headers, body):
        try:
            message = standardwebhooks.Webhook(self.key).verify(body, headers)
        except standardwebhooks.WebhookVerificationError:
            return 401, ""
        self.taken.append(message["data"][message["type"].removeprefix("patchbay.")])
        return 204, ""


class Splunk(Receiver):
    def take(self, scope, headers, body):
        if scope["path"] != "/services/collector/event":
            return 404, {"text": "The requested URL was not found on this server.", "code": 404}
        if headers.get("authorization") != f"Splunk {self.key}":
            return 403, {"text": "Invalid token", "code": 4}
        entries = [json.loads(line) for line in body.splitlines()]
        if any(
            entry.keys() - {"time", "host", "source", "sourcetype", "index", "event", "fields"} for entry in entries
        ):
            return 400, {"text": "Invalid data format", "code": 6}
        for entry in entries:
            assert abs(entry["time"] - datetime.fromisoformat(entry["event"]["at"]).timestamp()) < 0.001
        self.taken.append([entry["event"] for entry in entries])
        return 200, {"text": "Success", "code": 0}


class Collector(Receiver):
    """Parses with OpenTelemetry's own protobuf definitions, which refuse a field that they do not know."""

    header = "authorization"

    def take(self, scope, headers, body):
        from google.protobuf import json_format
        from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

        if (scope["path"], headers["content-type"]) != ("/v1/logs", "application/json"):
            return 404, ""
        if headers.get(self.header, "").removeprefix("Bearer ") != self.key:
            return 401, ""
        [resource] = json_format.Parse(body, ExportLogsServiceRequest()).resource_logs
        logs = [log for each in resource.scope_logs for log in each.log_records]
        records = [json.loads(log.body.string_value) for log in logs]
        for log, record in zip(logs, records, strict=True):
            assert abs(log.time_unix_nano / 1e9 - datetime.fromisoformat(record["at"]).timestamp()) < 0.001
        self.taken.append(records)
        return 200, {"partialSuccess": {}}


class Teams(Receiver):
    path = "/workflows/1/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sig=sample"

    def take(self, scope, headers, body):
        if f"{scope['path']}?{scope['query_string'].decode()}" != self.path:
            return 401, ""
        message = json.loads(body)
        [attachment] = message["attachments"]
        assert (message["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
        assert len(body) < 28_000
        self.taken.append([attachment["content"]])
        return 202, ""


@cache
def _slack_operations():
    return json.loads(gzip.decompress(shared_data("openapi/slack-2.0.json.gz").read_bytes()))["paths"]


class Slack(Receiver):
    """An incoming webhook, and the Web API held to Slack's OpenAPI document. `users` has ids by email."""

    path = "/services/T0/B0/sample"

    def __init__(self, key="", users=()):
        super().__init__(key)
        self.users, self.direct, self._operations = dict(users), [], _slack_operations()

    def take(self, scope, headers, body):
        if scope["path"] == self.path:
            message = json.loads(body)
            self._check("/chat.postMessage", "post", {"channel": "", **message})
            self.taken.append([message])
            return 200, "ok"
        if not scope["path"].startswith("/api/"):
            return 404, "no_service"
        if headers.get("authorization") != f"Bearer {self.key}":
            return 200, {"ok": False, "error": "invalid_auth"}
        path, fields = scope["path"].removeprefix("/api"), dict(parse_qsl((body or scope["query_string"]).decode()))
        operation = self._check(path, scope["method"].lower(), fields)
        if path == "/users.lookupByEmail":
            user = self.users.get(fields["email"])
            return 200, {"ok": True, "user": {"id": user}} if user else {"ok": False, "error": "users_not_found"}
        assert headers["content-type"] in operation["consumes"]
        self.direct.append(fields)
        return 200, {"ok": True}

    def _check(self, path, method, fields):
        operation = self._operations[path][method]
        parameters = {each["name"]: each for each in operation["parameters"] if each["name"] != "token"}
        assert {name for name, each in parameters.items() if each.get("required")} <= fields.keys() <= parameters.keys()
        assert all(fields[name] in (False, "false") for name in fields if parameters[name]["type"] == "boolean")
        return operation
