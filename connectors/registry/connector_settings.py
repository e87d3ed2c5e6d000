"""A connector's settings. Each is declared once, in `SETTINGS` at the end of this file.

Its form field, API field, set-up key, permission and admin column follow from that entry.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from typing import Any

from django.conf import settings

from connectors.registry.google import options as google
from connectors.registry.models import Connection, Connector, KeyFormat, KeyMode
from connectors.registry.oauth.options import clean_oauth_client
from connectors.registry.redaction.options import clean_redact
from connectors.registry.sources import KINDS, openapi
from connectors.registry.validators import clean_name, trimmed
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http.address import normalise_address
from connectors.upstream.http.headers import check_header
from people.errors import Invalid

MAX_NOTE_LENGTH = 4000
MAX_EXTRA_HEADERS = 20
MAX_COUNT = 1_000_000_000


class Holds(Enum):
    """What a setting's value is. The pages, the API and set-up files each have one field for each of these."""

    LINE = auto()
    NOTE = auto()
    CHOICE = auto()
    SWITCH = auto()
    COUNT = auto()
    SECONDS = auto()
    LIST = auto()
    HEADERS = auto()
    OAUTH_CLIENT = auto()
    REDACTION = auto()
    KEY = auto()
    DOCUMENT = auto()
    ROW = auto()
    """The id of a row that an action made. Nobody enters it."""


class Manager(Enum):
    """When the manager who set a connector up may change a setting. An admin always may."""

    NEVER = auto()
    UNTIL_IT_WORKS = auto()
    IN_A_DRAFT = auto()
    ALWAYS = auto()


@dataclass(frozen=True)
class Setting:
    name: str
    holds: Holds
    what: str
    """Ends the sentence "Only an admin can change"."""
    clean: Callable[[Any], Any] | None
    """Gives the value's one spelling. None for what an action takes apart from the settings."""
    _: KW_ONLY
    manager: Manager = Manager.NEVER
    label: str = ""
    help: str = ""
    card: str = ""
    """Where the Settings tab shows it: General, Limits or Tools. Any other has a place of its own in a template."""
    choices: Mapping[str, str] = field(default_factory=dict)
    required: bool = False
    api: Mapping[str, Any] = field(default_factory=dict)
    """Further arguments for its serializer field."""
    of_connection: bool = False
    source: str = ""
    """The one kind of source that has it. It is then kept in `Connector.source_settings`, and None when unset."""


def stored_settings(kind: str) -> dict[str, Setting]:
    """The settings that a connector of this kind has."""
    return {name: setting for name, setting in SETTINGS.items() if setting.clean and setting.source in ("", kind)}


def clean_settings(given: Mapping[str, Any], kind: str = "mcp") -> dict[str, Any]:
    """`kind` is the present kind of source. One that is among the settings takes its place."""
    source = KINDS.get(trimmed(given.get("kind", "")).lower(), KINDS[kind])
    cleaners = {name: setting.clean for name, setting in stored_settings(source.name).items()}
    cleaners["address"] = source.clean_address
    cleaned: dict[str, Any] = {}
    faults: dict[str, list[str]] = {}
    for name, value in given.items():
        try:
            if clean := cleaners.get(name):
                cleaned[name] = clean(value)
            elif name in SETTINGS and (owner := SETTINGS[name].source):
                if value:
                    faults[name] = [f"Only a connector of the kind {owner} has the setting {name}."]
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
        name: connector.source_settings.get(name)
        if setting.source
        else getattr(connection if setting.of_connection else connector, name)
        for name, setting in stored_settings(connection.kind).items()
    }


def assign_settings(connector: Connector, changed: Mapping[str, Any]) -> None:
    kind = changed.get("kind", connector.connection.kind)
    own = [name for name, setting in stored_settings(kind).items() if setting.source]
    for name in changed.keys() - own:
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
    if connection.secret_address and connection.kind not in ("mcp", "openapi"):
        raise Invalid.field("secret_address", "Only the address of an MCP server or a REST API can be secret.")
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


def _extra_headers(given: Mapping[str, str | None] | None) -> dict[str, str | None]:
    """None keeps the stored value."""
    pairs = [(trimmed(name), value and trimmed(value)) for name, value in (given or {}).items()]
    if len(pairs) > MAX_EXTRA_HEADERS:
        raise ValueError(f"A connector sends at most {MAX_EXTRA_HEADERS} extra headers.")
    for name, value in pairs:
        check_header(name, value or "")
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


_TABLE = (
    Setting(
        "kind",
        Holds.CHOICE,
        "the kind of source",
        _one_of(list(KINDS), "Patchbay connects only to sources of the kind"),
        choices={name: name for name in KINDS},
        of_connection=True,
    ),
    Setting(
        "address",
        Holds.LINE,
        "the address",
        normalise_address,
        manager=Manager.UNTIL_IT_WORKS,
        label="Address",
        help="The system's MCP address, from its vendor's documentation or your IT team. It often ends in /mcp.",
        required=True,
        api={"max_length": 4000},
        of_connection=True,
    ),
    Setting(
        "secret_address",
        Holds.SWITCH,
        "whether the address is secret",
        bool,
        manager=Manager.UNTIL_IT_WORKS,
        label="Hide the path too",
        help="For an address with a key in its path. Only its host is shown. A token after ? is hidden anyway.",
        api={"help_text": "Keeps the address's path like a key. A secret in its query always is."},
        of_connection=True,
    ),
    Setting(
        "header",
        Holds.LINE,
        "the key's header",
        _key_name,
        manager=Manager.UNTIL_IT_WORKS,
        label="Header or parameter",
        help="The name that the key is sent under. Left empty, it is Authorization.",
        api={"max_length": 200, "help_text": "The header or query parameter for the key."},
        of_connection=True,
    ),
    Setting(
        "key_format",
        Holds.CHOICE,
        "the key format",
        _one_of(KeyFormat.values, "The key format is one of:"),
        manager=Manager.UNTIL_IT_WORKS,
        label="How the key is sent",
        choices=dict(KeyFormat.choices),
        of_connection=True,
    ),
    Setting(
        "key_prefix",
        Holds.LINE,
        "the key's prefix",
        _prefix,
        manager=Manager.UNTIL_IT_WORKS,
        label="Prefix",
        api={"max_length": 200, "trim_whitespace": False},
        of_connection=True,
    ),
    Setting(
        "name",
        Holds.LINE,
        "the name",
        clean_name,
        manager=Manager.IN_A_DRAFT,
        label="Name",
        help="What your colleagues call this system, such as Acme CRM.",
        card="General",
        required=True,
        api={"max_length": 1000},
    ),
    Setting(
        "key_mode",
        Holds.CHOICE,
        "whose key is used",
        _one_of(KeyMode.values, "The key mode is one of:"),
        manager=Manager.IN_A_DRAFT,
        label="Whose key is used",
        choices=dict(KeyMode.choices),
    ),
    Setting(
        "company_key",
        Holds.KEY,
        "the company's key",
        None,
        manager=Manager.UNTIL_IT_WORKS,
        label="Company's key",
        help="Leave it empty to keep the saved key. A new one is tested.",
        api={"help_text": "Empty keeps the stored key."},
    ),
    Setting(
        "acting_for",
        Holds.SWITCH,
        "whether the system is told who is asking",
        bool,
        manager=Manager.IN_A_DRAFT,
        label="Also tell the system who is asking",
        help="Each call carries the person's email. Use it only if the system limits what it shows by that.",
    ),
    Setting(
        "acting_for_header",
        Holds.LINE,
        "the acting-for header",
        _acting_for_header,
        manager=Manager.IN_A_DRAFT,
        label="Header for the person's email",
        api={"max_length": 200},
    ),
    Setting(
        "extra_headers",
        Holds.HEADERS,
        "the extra headers",
        _extra_headers,
        manager=Manager.IN_A_DRAFT,
        label="Extra headers",
        help="One on each line, as Name: value. Values are kept like keys: leave [hidden:…] to keep one.",
        api={"help_text": "Values read back as null, and a null keeps the stored one."},
    ),
    Setting(
        "note_for_agents",
        Holds.NOTE,
        "the note for agents",
        clean_note,
        label="Note for agents",
        help="Sent with the tools as your own instructions, which agents trust.",
        card="General",
    ),
    Setting(
        "note_for_people",
        Holds.NOTE,
        "the note for people",
        clean_note,
        manager=Manager.ALWAYS,
        label="Note for people",
        help="Shown where people add their key. Say where they can find it.",
    ),
    Setting(
        "hourly_limit",
        Holds.COUNT,
        "the hourly limit",
        _count,
        label="Calls per person per hour",
        help="Left empty, there is no limit.",
        card="Limits",
    ),
    Setting(
        "allow_destructive",
        Holds.SWITCH,
        "whether destructive tools are allowed",
        bool,
        label="Allow destructive tools",
        help="Turning this off also turns off every tool that deletes.",
        card="Tools",
    ),
    Setting(
        "hold_changes",
        Holds.SWITCH,
        "whether changed tools are held",
        bool,
        label="Hold changed tools",
        help="Pause a tool in use whenever the server changes it, until an admin confirms.",
        card="Tools",
    ),
    Setting(
        "allow_sampling",
        Holds.SWITCH,
        "whether the server may ask a client's model",
        bool,
        label="Let it ask the client's model",
        help="During a call, the server may send its own prompt to a person's MCP client and read the answer.",
        card="Tools",
    ),
    Setting(
        "raised_caps",
        Holds.SWITCH,
        "the caps on descriptions and schemas",
        bool,
        label="Raise the caps",
        help="Show agents longer descriptions and larger schemas before cutting them.",
        card="Tools",
    ),
    Setting(
        "timeout_seconds",
        Holds.SECONDS,
        "the timeout",
        _timeout,
        manager=Manager.ALWAYS,
        label="Timeout in seconds",
        help="How long a call may go without a sign of progress.",
        card="Limits",
    ),
    Setting(
        "text_cap",
        Holds.COUNT,
        "the longest text result",
        _count,
        manager=Manager.ALWAYS,
        label="Longest text result",
        help="In characters. Longer results are cut, and the cut is marked.",
        card="Limits",
    ),
    Setting(
        "sensitive",
        Holds.SWITCH,
        "whether it is Sensitive",
        bool,
        label="Sensitive",
        help="A conversation that calls it stays on a local model. Agents with no local model lose its tools.",
        card="Tools",
        api={"help_text": "What it returns stays on a local model."},
    ),
    Setting("redact", Holds.REDACTION, "what is redacted", clean_redact),
    Setting("oauth_client", Holds.OAUTH_CLIENT, "the OAuth client", clean_oauth_client),
    Setting(
        "document",
        Holds.DOCUMENT,
        "the document",
        None,
        manager=Manager.IN_A_DRAFT,
        api={"help_text": "An OpenAPI document. The next test imports it."},
        source="openapi",
    ),
    Setting(
        "document_id", Holds.ROW, "the document", lambda id: id or None, manager=Manager.IN_A_DRAFT, source="openapi"
    ),
    Setting(
        "document_url",
        Holds.LINE,
        "the document",
        lambda text: normalise_address(text) if trimmed(text or "") else None,
        manager=Manager.IN_A_DRAFT,
        label="Or the document's address",
        help="Patchbay reads it again every day, and shows you what changed.",
        api={"max_length": 4000},
        source="openapi",
    ),
    Setting(
        "operations",
        Holds.LIST,
        "which operations are picked",
        openapi.clean_operations,
        manager=Manager.IN_A_DRAFT,
        api={
            "allow_blank": False,
            "help_text": "Each a name, a method and path, or `tag:` and a tag. Empty picks them all.",
        },
        source="openapi",
    ),
    Setting(
        "test_operation",
        Holds.LINE,
        "the test operation",
        openapi.clean_operation,
        manager=Manager.IN_A_DRAFT,
        api={"help_text": "A GET with no arguments, to try a key with."},
        source="openapi",
    ),
    Setting(
        "services",
        Holds.LIST,
        "the services",
        google.clean_services,
        api={"help_text": "Google only. drive, gmail, calendar, sheets, docs. Null is all five."},
        source="google",
    ),
    Setting(
        "writable",
        Holds.LIST,
        "what may be written to",
        google.clean_writable,
        api={"help_text": "Google only. The services and added APIs that may be written to."},
        source="google",
    ),
    Setting(
        "added_apis",
        Holds.LIST,
        "the added APIs",
        google.clean_added_apis,
        api={"help_text": "Google only. Other APIs by name and version, such as `tasks:v1`. The next test reads them."},
        source="google",
    ),
    Setting(
        "outbound_allowlist",
        Holds.LIST,
        "the outbound allowlist",
        google.clean_allowlist,
        api={"help_text": "Google only. Addresses and domains. Null is no bound, and an empty list allows nobody."},
        source="google",
    ),
    Setting(
        "escape_hatch",
        Holds.SWITCH,
        "the escape hatch",
        lambda on: bool(on) or None,
        label="Escape hatch",
        help="Adds tools that find and call any method of these services. Each call is judged as that method, "
        "and cannot do the job of a tool that the agent may not use.",
        api={"help_text": "Google only."},
        source="google",
    ),
)
SETTINGS = {setting.name: setting for setting in _TABLE}
ENDPOINT_SETTINGS = tuple(setting.name for setting in _TABLE if setting.of_connection)
