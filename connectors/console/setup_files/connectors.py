"""Connectors. No server is called, so a new one arrives as a draft."""

import json
from collections.abc import Iterable

from connectors.console.setup_files.reader import (
    FLAG,
    NUMBER_OR_NONE,
    TEXT,
    TEXT_OR_NONE,
    WHOLE_OR_NONE,
    WORD,
    Entry,
    Many,
    Named,
    Record,
    Shape,
)
from connectors.console.setup_files.sections import Fields, Section, first_name_for
from connectors.console.setup_files.tools import Toolsets, ToolsSection, chosen_tools, seed
from connectors.registry.actions.connectors import change_connector, create_connector, delete_connector
from connectors.registry.actions.documents import read_document
from connectors.registry.actions.keys import keys_of
from connectors.registry.actions.states import make_live, pause_connector, resume_connector
from connectors.registry.connector_settings import SETTINGS, Holds, Setting, settings_of
from connectors.registry.hidden import missing_secrets
from connectors.registry.models import ApiDocument, Connector, State
from connectors.registry.oauth.options import ENDPOINTS
from connectors.registry.redaction.options import PARTS
from people import validators
from people.errors import Conflict

_OAUTH_TEXTS = ("client_id", "grant", *ENDPOINTS, "issuer", "resource", "registration")
_SHAPES: dict[Holds, Shape] = {
    Holds.LINE: TEXT,
    Holds.NOTE: TEXT,
    Holds.CHOICE: WORD,
    Holds.SWITCH: FLAG,
    Holds.COUNT: WHOLE_OR_NONE,
    Holds.SECONDS: NUMBER_OR_NONE,
    Holds.LIST: Many(TEXT, may_be_unset=True),
    Holds.HEADERS: Named(TEXT_OR_NONE),
    Holds.OAUTH_CLIENT: Record({**dict.fromkeys(_OAUTH_TEXTS, TEXT), "scopes": Many(TEXT)}),
    Holds.REDACTION: Record(dict.fromkeys(PARTS, Many(TEXT))),
    Holds.DOCUMENT: TEXT,
}
_STATES = (State.DRAFT, State.LIVE, State.PAUSED)


def _shape(setting: Setting) -> Shape:
    return TEXT_OR_NONE if setting.holds is Holds.LINE and setting.source else _SHAPES[setting.holds]


class Connectors(Section[Connector]):
    name, key = "connectors", "slug"
    parts = (ToolsSection, Toolsets)
    fields = {
        "slug": WORD,
        "name": TEXT,
        "state": WORD,
        **{name: _shape(setting) for name, setting in SETTINGS.items() if setting.holds in _SHAPES},
        "definitions": Many(TEXT),
    }

    def rows(self) -> Iterable[Connector]:
        return Connector.objects.including("connection", "status")

    def describe(self, row: Connector) -> Fields:
        held = settings_of(row) | {
            "slug": row.slug,
            "state": State.LIVE if row.state == State.NEEDS_ATTENTION else row.state,
            "extra_headers": dict.fromkeys(sorted(row.extra_headers)),
            "oauth_client": dict(sorted(row.oauth_client.items())),
            "redact": {part: row.redact[part] for part in PARTS if part in row.redact},
            "definitions": [tool.definition for tool in sorted(chosen_tools(row), key=lambda tool: tool.name)],
        }
        held |= {name: bool(value) for name, value in held.items() if self.fields.get(name) is FLAG}
        document = None if held.get("document_url") else ApiDocument.objects.filter(connector=row).first()
        if document and (content := document.content):
            held["document"] = content.decode(json.detect_encoding(content))
        return {name: held[name] for name in self.fields if name in held}

    def save(self, row: Connector | None, changes: Fields, entry: Entry) -> Connector:
        settings = self._settings(row, changes, entry)
        if row is None:
            settings["name"] = first_name_for(entry)
            row = create_connector(by=self.by, may_share_name=True, **settings)
            settings = {"name": entry["name"]} if entry.get("name", row.name) != row.name else {}
        if settings:
            keys = keys_of(row).exclude(sealed=b"")
            before, marks = keys.count(), row.extra_headers
            row = change_connector(row, by=self.by, understood=self.job.understood, may_share_name=True, **settings)
            if cleared := before - keys.count():
                self.job.note(entry, f"The change clears stored keys, which must be entered again: {cleared}.")
            replaced = [name for name, mark in marks.items() if row.extra_headers.get(name, mark) != mark]
            self.job.unseen += [f"~ {entry.place}.extra_headers.{name}: a new value" for name in replaced]
        for what in missing_secrets(row):
            self.job.note(entry, f"No file carries the hidden part of {what}. Enter it on the connector's page.")
        seed(row, entry, self.by)
        return row

    def _settings(self, row: Connector | None, changes: Fields, entry: Entry) -> Fields:
        settings = {name: value for name, value in changes.items() if name not in ("slug", "state", "definitions")}
        if "extra_headers" in settings:
            stored = {name.lower(): mark for name, mark in row.extra_headers.items()} if row else {}
            given = {
                name: stored.get(name.lower()) if text is None else text
                for name, text in entry["extra_headers"].items()
            }
            settings["extra_headers"] = {name: text for name, text in given.items() if text is not None}
            for name in sorted(given.keys() - settings["extra_headers"].keys()):
                self.job.note(entry, f"The extra header {name} has no value, and is not sent. Enter it in Settings.")
        if settings.get("oauth_client"):
            # The action keeps what it is not given, and here the mapping is the whole client.
            settings["oauth_client"] = {**dict.fromkeys((*_OAUTH_TEXTS, "scopes"), ""), **entry["oauth_client"]}
        if text := settings.pop("document", ""):
            settings["document_id"] = read_document(by=self.by, content=text.encode()).pk
        return settings

    def finish(self, row: Connector, entry: Entry) -> None:
        if "state" not in entry:
            return
        wanted = validators.choice("state", entry["state"], _STATES)
        row.refresh_from_db()
        if wanted == State.DRAFT and row.state != State.DRAFT:
            self.job.note(entry, "It is no longer a draft, and cannot become one. Set its state to paused to stop it.")
        elif wanted != State.DRAFT and row.state == State.DRAFT:
            try:
                row = make_live(row, by=self.by, understood=self.job.understood)
            except Conflict as problem:
                if problem.code == "shared_key_warning":
                    raise
                self.job.note(entry, "It is a draft. Give it its key and test it, then make it live or apply again.")
        if wanted == State.PAUSED and row.state not in (State.DRAFT, State.PAUSED):
            pause_connector(row, by=self.by)
        elif wanted == State.LIVE and row.state == State.PAUSED:
            resume_connector(row, by=self.by)

    def delete(self, row: Connector) -> None:
        delete_connector(row, by=self.by)
