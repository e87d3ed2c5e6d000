"""A connector's settings: each in its one spelling, and all consistent with one another."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from django.conf import settings

from connectors.registry.models import Connection, Connector, KeyFormat, KeyMode
from connectors.registry.oauth.options import clean_oauth_client
from connectors.registry.sources import KINDS
from connectors.registry.validators import clean_name, trimmed
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.headers import check_header
from people.errors import Invalid

ENDPOINT_SETTINGS = ("kind", "address", "header", "key_format", "key_prefix")
MAX_NOTE_LENGTH = 4000
MAX_EXTRA_HEADERS = 20
MAX_COUNT = 1_000_000_000


def clean_settings(given: Mapping[str, Any], kind: str = "mcp") -> dict[str, Any]:
    """`kind` is the present kind of source. One that is among the settings takes its place."""
    source = KINDS.get(trimmed(given.get("kind", "")).lower(), KINDS[kind])
    cleaners = {**_CLEANERS, **source.settings, "address": source.clean_address}
    cleaned: dict[str, Any] = {}
    faults: dict[str, list[str]] = {}
    for name, value in given.items():
        try:
            if name in cleaners:
                cleaned[name] = cleaners[name](value)
            elif owner := next((other for other in KINDS.values() if name in other.settings), None):
                if value:
                    faults[name] = [f"Only a connector of the kind {owner.name} has the setting {name}."]
            else:
                faults[name] = ["There is no such setting."]
        except (ValueError, Invalid, UpstreamError) as error:
            faults[name] = [str(error)]
    if faults:
        raise Invalid(" ".join(said for (said,) in faults.values()), fields=faults)
    return cleaned


def settings_of(connector: Connector) -> dict[str, Any]:
    connection = connector.connection
    return {
        **{name: getattr(connector, name) for name in _CLEANERS if name not in ENDPOINT_SETTINGS},
        **{name: getattr(connection, name) for name in ENDPOINT_SETTINGS},
        **{name: connector.source_settings.get(name) for name in KINDS[connection.kind].settings},
    }


def assign_settings(connector: Connector, changed: Mapping[str, Any]) -> None:
    own = KINDS[changed.get("kind", connector.connection.kind)].settings
    for name in changed.keys() - own.keys():
        setattr(connector.connection if name in ENDPOINT_SETTINGS else connector, name, changed[name])
    held = {**connector.source_settings, **changed}
    connector.source_settings = {name: held[name] for name in own if held.get(name) is not None}


def with_consequences(wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Adds the resetting of what the wanted settings leave without meaning."""
    implied: dict[str, Any] = {}
    if wanted.get("key_format", KeyFormat.PREFIX) != KeyFormat.PREFIX:
        implied["key_prefix"] = ""
    if wanted.get("key_format", KeyFormat.OAUTH) != KeyFormat.OAUTH:
        implied["oauth_client"] = {}
    if wanted.get("key_format") == KeyFormat.NONE or wanted.get("key_mode") == KeyMode.EACH_PERSON:
        implied["acting_for"] = False
    return {**implied, **wanted}


def check_endpoint(connection: Connection) -> None:
    if connection.key_format == KeyFormat.PREFIX and not connection.key_prefix:
        raise Invalid.field("key_prefix", "Give the prefix that goes before the key, such as Token.")
    if connection.key_format != KeyFormat.PREFIX and connection.key_prefix:
        raise Invalid.field("key_prefix", "A prefix is only sent when the key format is prefix.")
    if connection.key_format != KeyFormat.QUERY:
        try:
            check_header(connection.header)
        except UpstreamError as error:
            raise Invalid.field("header", error.message) from None


def check_together(connector: Connector) -> None:
    connection = connector.connection
    check_endpoint(connection)
    KINDS[connection.kind].check(connector)
    if connection.key_format == KeyFormat.NONE and connector.key_mode != KeyMode.COMPANY:
        raise Invalid.field("key_mode", "People's own keys need a key format, and this connector has no key.")
    if connector.acting_for and not connector.uses_company_key:
        raise Invalid.field("acting_for", "Acting-for goes with the company's key, which this connector does not use.")
    taken = {}
    if connection.key_format not in (KeyFormat.NONE, KeyFormat.QUERY):
        taken[connection.header.lower()] = "the key"
    if connector.acting_for:
        if connector.acting_for_header.lower() in taken:
            raise Invalid.field("acting_for_header", f"{connector.acting_for_header} already carries the key.")
        taken[connector.acting_for_header.lower()] = "who is asking"
    for name in connector.extra_headers:
        if name.lower() in taken:
            raise Invalid.field("extra_headers", f"{name} already carries {taken[name.lower()]}.")


def clean_note(text: str) -> str:
    note = "\n".join(trimmed(text).splitlines())
    if len(note) > MAX_NOTE_LENGTH:
        raise Invalid.field("note", f"A note is at most {MAX_NOTE_LENGTH:,} characters long.")
    if re.search("[\x00\ud800-\udfff]", note):
        raise Invalid.field("note", "The note holds a character that cannot be stored.")
    return note


def _one_of(choices: list[str], advice: str) -> Callable[[str], str]:
    def clean(text: str) -> str:
        if (choice := trimmed(text).lower()) not in choices:
            raise ValueError(f"{advice} {', '.join(choices)}.")
        return choice

    return clean


def _key_name(text: str) -> str:
    name = trimmed(text).removesuffix(":") or "Authorization"
    if not re.fullmatch(r"[\w.\[\]$~-]{1,100}", name, re.ASCII):
        raise ValueError("The name of a header or parameter is 1 to 100 letters, digits and hyphens, with no spaces.")
    return name


def _acting_for_header(text: str) -> str:
    name = _key_name(trimmed(text) or "X-Acting-For")
    check_header(name)
    return name


def _prefix(text: str) -> str:
    prefix = trimmed(text)
    if len(prefix) > 99 or not (prefix.isascii() and prefix.isprintable()):
        raise ValueError("A prefix is at most 99 plain letters, digits and signs.")
    # The wire puts the space after a word by itself. After a sign, a typed one is meant.
    return f"{prefix} " if prefix and text.endswith(" ") and not prefix[-1].isalnum() else prefix


def _extra_headers(given: Mapping[str, str] | None) -> dict[str, str]:
    pairs = [(trimmed(name), trimmed(value)) for name, value in (given or {}).items()]
    if len(pairs) > MAX_EXTRA_HEADERS:
        raise ValueError(f"A connector sends at most {MAX_EXTRA_HEADERS} extra headers.")
    for name, value in pairs:
        check_header(name, value)
    if len({name.lower() for name, _ in pairs}) < len(pairs):
        raise ValueError("An extra header is named twice.")
    return dict(pairs)


def _count(number: int | None) -> int | None:
    if number is not None and not 1 <= number <= MAX_COUNT:
        raise ValueError(f"Give a whole number from 1 to {MAX_COUNT:,}, or leave it empty for no limit.")
    return number


def _timeout(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds <= settings.CALL_TOTAL_SECONDS:
        raise ValueError(f"The timeout is more than 0 and at most {settings.CALL_TOTAL_SECONDS:g} seconds.")
    return seconds


_CLEANERS: dict[str, Callable[[Any], Any]] = {
    "name": clean_name,
    "kind": _one_of(list(KINDS), "Patchbay connects only to sources of the kind"),
    "header": _key_name,
    "key_format": _one_of(KeyFormat.values, "The key format is one of:"),
    "key_prefix": _prefix,
    "key_mode": _one_of(KeyMode.values, "The key mode is one of:"),
    "acting_for": bool,
    "acting_for_header": _acting_for_header,
    "extra_headers": _extra_headers,
    "oauth_client": clean_oauth_client,
    "note_for_agents": clean_note,
    "note_for_people": clean_note,
    "hourly_limit": _count,
    "allow_destructive": bool,
    "timeout_seconds": _timeout,
    "text_cap": _count,
    "raised_caps": bool,
    "allow_sampling": bool,
    "hold_changes": bool,
    "sensitive": bool,
}
