"""Reads the `mcp.json` of Claude Desktop, Cursor, VS Code and their like. No refusal quotes it: it holds keys."""

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import yaml

from audit.text import printable
from connectors.registry.models import KeyFormat
from connectors.registry.validators import trimmed
from connectors.upstream.secret_parts import secrets_in_environment
from people.errors import Invalid
from vault.secret import Secret

MOST_SERVERS = 50
MAX_LENGTH = 200_000
TO_FILL_IN = "${FILL_IN}"
"""`mcp.yaml` refuses it, so a value that was left out cannot be overlooked."""

_START = re.compile(r'[{"“]|```|/\*|//(?![\w.-]+(:\d+)?(/\S*)?$)')
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_NOISE = re.compile(rf"{_STRING}|//.*|/\*(?s:.*?)(?:\*/|\Z)|```.*|[^\S\n]|[\ufeff\u200b]")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+(?:[}}\]]|\Z))")
_ADDRESS_FIELDS = ("url", "serverUrl", "httpUrl")
_BRIDGE = re.compile(r"(.*[/\\])?mcp-remote(@.*)?")
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")
_PLACEHOLDER = re.compile(r"\$\{|\{\{|<[\w -]+>|(?<![a-z0-9])your[_ -]|^\$[A-Z_]+$", re.I)
_KEY_NAME = re.compile(r"key|token|secret|passw|pwd|auth|cred|header|cookie|(?<![a-z])(pat|pass|dsn)(?![a-z])", re.I)
# Long and mixing letters with digits, or an address with a user or a query.
_KEY_VALUE = re.compile(r"(?<!\w)(?=\w*?\d)(?=\w*?[A-Za-z])\w{20}|://[^/]*@|://[^?]*\?")
_KEY_IN_PATH = re.compile(r"(?=.*\d).{24}")


@dataclass(frozen=True)
class Entry:
    """It has an address, a command or a problem."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    """A connector's, for a remote server."""
    key: Secret | None = None
    local: dict[str, Any] = field(default_factory=dict)
    """What `mcp.yaml` takes, without any secret."""
    problem: str = ""
    note: str = ""


def is_client_config(text: str) -> bool:
    """Whether what was pasted as an address is such a file instead."""
    return bool(_START.match(trimmed(text)))


def read_client_config(text: str) -> list[Entry]:
    servers = _servers(_parsed(text))
    if not servers:
        raise Invalid.field("config", "It names no server. Paste the whole file, with its mcpServers or servers.")
    if len(servers) > MOST_SERVERS:
        raise Invalid.field("config", f"It names more than {MOST_SERVERS} servers. Paste some of them at a time.")
    return [_entry(printable(trimmed(name), 80), server) for name, server in servers.items()]


def operators_entries(entries: list[Entry], organisation: str) -> str:
    """The commands among them, as `mcp.yaml` spells them."""
    servers: dict[str, Any] = {}
    for entry in filter(lambda entry: entry.local, entries):
        name = re.sub(r"[^\w.-]+", "-", entry.name).strip(".-")[:70] or "server"
        servers[name.lower() if name.lower() not in servers else f"{name.lower()}-{len(servers)}"] = entry.local
    document = {"organisations": {organisation: servers}}
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True) if servers else ""


def _parsed(text: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise Invalid.field("config", f"It is longer than {MAX_LENGTH:,} characters. Paste only its servers.")
    text = re.sub(r"\r\n?", "\n", text)
    if '"' not in text:
        text = re.sub("[“”]", '"', text)
    # Comments and last commas become blanks, so that a mistake keeps its line.
    plain = _LAST_COMMA.sub(_blanked, _NOISE.sub(_blanked, text))
    try:
        return json.loads(f"{{{plain}}}" if plain.lstrip().startswith('"') else plain, object_pairs_hook=_once_each)
    except json.JSONDecodeError as error:
        cause = f"This is not valid JSON, at line {error.lineno}: {error.msg.removesuffix(' at').lower()}."
        if "\n" not in text.strip() and any(found[0].startswith("//") for found in _NOISE.finditer(text)):
            cause = "Its line breaks were lost, so its comments have no end."
    except (RecursionError, ValueError):
        cause = "It is nested too deeply, or holds too long a number."
    raise Invalid.field("config", f"{cause} Paste it here again.")


def _blanked(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith('"') else re.sub(".", " ", found[0])


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found and _is_server(value):
            raise Invalid.field("config", f"Two servers are called {printable(name, 80)}. Rename one.")
        found[name] = value
    return found


def _is_server(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(name), str) for name in (*_ADDRESS_FIELDS, "command"))


def _servers(document: Any) -> dict[str, Any]:
    match document:
        case {"mcpServers": dict(servers)} | {"servers": dict(servers)} | {"mcp": {"servers": dict(servers)}}:
            return servers
        case dict() if _is_server(document):
            return {str(document.get("name") or "MCP server"): document}
        case dict():
            return {name: server for name, server in document.items() if _is_server(server)}
    return {}


def _entry(name: str, server: Any) -> Entry:
    if not _is_server(server):
        return Entry(name, problem="It has neither a url nor a command.")
    if server.get("disabled") is True or server.get("enabled") is False:
        return Entry(name, problem="It is switched off in the file.")
    env, headers, args = _texts(server.get("env")), _texts(server.get("headers")), server.get("args") or []
    if not isinstance(args, list):
        return Entry(name, problem="Its args are not a list.")
    if address := next((server[it] for it in _ADDRESS_FIELDS if isinstance(server.get(it), str) and server[it]), ""):
        return _remote(name, address, headers, env)
    if not (command := trimmed(str(server.get("command") or ""))):
        return Entry(name, problem="Its url and its command are empty.")
    # With no args, Cursor takes a whole command line.
    words = [*(command.split() if not args and "/" not in command.split()[0] else [command]), *map(_text, args)]
    addresses = [word for word in words if word.lower().startswith(("http://", "https://"))]
    # Claude Desktop's file holds commands only, so it reaches a remote server through this bridge.
    if addresses and any(map(_BRIDGE.fullmatch, words)):
        lines = [line.partition(":") for flag, line in pairwise(words) if flag == "--header"]
        return _remote(name, addresses[0], {header.strip(): value for header, _, value in lines}, env)
    return Entry(name, local=_local(words, env, server.get("cwd")))


def _texts(value: Any) -> dict[str, str]:
    pairs = value.items() if isinstance(value, dict) else ()
    return {trimmed(name): _text(part) for name, part in pairs if part is not None}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _remote(name: str, address: str, headers: dict[str, str], env: dict[str, str]) -> Entry:
    def filled(text: str) -> str:
        return trimmed(_VARIABLE.sub(lambda found: env.get(found[1], found[0])[:8192], text[:16_384]))

    if _PLACEHOLDER.search(address := filled(address)):
        return Entry(name, problem="Its address has a part that is still to be filled in.")
    headers = {it: filled(value) for it, value in headers.items() if it.lower() not in ("accept", "content-type")}
    settings: dict[str, Any] = {"address": address}
    if any(map(_KEY_IN_PATH.match, address.partition("?")[0].split("/")[3:])):
        settings["secret_address"] = True
    key = ""
    if carriers := sorted(filter(_KEY_NAME.search, headers), key=lambda it: it.lower() != "authorization"):
        sign_in, key = _sign_in(carriers[0], headers.pop(carriers[0]))
        settings |= sign_in
    unknown = [header for header, value in headers.items() if not value or _PLACEHOLDER.search(value)]
    if extra := {header: value for header, value in headers.items() if header not in unknown}:
        settings["extra_headers"] = extra
    notes = [f"The file has no value for {printable(header, 80)}: add it under Settings." for header in unknown]
    if carriers and (not key or _PLACEHOLDER.search(key)):
        key, notes = "", ["The file does not hold its key, so the wizard asks for it.", *notes]
    return Entry(name, settings, Secret(key) if key else None, note=" ".join(notes))


def _sign_in(header: str, value: str) -> tuple[dict[str, str], str]:
    scheme, _, key = re.sub(r"[^\S\r\n]", " ", value, count=1).partition(" ")
    if scheme.lower() in (KeyFormat.BEARER, KeyFormat.BASIC):
        return {"header": header, "key_format": scheme.lower()}, key.strip()
    if key and re.fullmatch("[A-Za-z-]{1,20}", scheme) and not _PLACEHOLDER.match(value):
        return {"header": header, "key_format": KeyFormat.PREFIX.value, "key_prefix": scheme}, key.strip()
    return {"header": header, "key_format": KeyFormat.RAW.value}, value


def _local(words: list[str], env: dict[str, str], cwd: Any) -> dict[str, Any]:
    local: dict[str, Any] = {"command": _shown("", words[0])}
    if args := [_shown_argument(before, word) for before, word in pairwise(words)]:
        local["args"] = args
    key_env = next((name for name in env if secrets_in_environment([(name, "x")])), None)
    if others := {name: _shown(name, value) for name, value in env.items() if name != key_env}:
        local["env"] = others
    if key_env:
        local["key_env"] = key_env
    if isinstance(cwd, str):
        local["cwd"] = _shown("", cwd)
    return local


def _shown_argument(before: str, word: str) -> str:
    if named := re.fullmatch(r"(-*[\w.-]{1,60}=)(.*)", word, re.S):
        return named[1] + _shown(f"{before if before.startswith('-') else ''} {named[1]}", named[2])
    is_value = before.startswith("-") and "=" not in before and not word.startswith("--")
    return _shown(before if is_value else "", word)


def _shown(name: str, value: str) -> str:
    may_be_secret = _KEY_NAME.search(name) or _KEY_VALUE.search(value[:2000]) or re.search(r'bearer |":', value, re.I)
    return TO_FILL_IN if may_be_secret or len(value) > 2000 or _PLACEHOLDER.search(value) else value
