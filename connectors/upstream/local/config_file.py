"""Reads mcp.yaml from YAML's nodes, so that every value stays the text that was typed and every mistake has a place."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from audit.text import printable
from connectors.upstream.local.declarations import Declarations, Server
from connectors.upstream.yaml_nodes import slips_near

log = logging.getLogger(__name__)

_NAME = re.compile(r"\w[\w.-]{0,79}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLACEHOLDER = re.compile(r"\$\{[\w:]+\}")
_MERGE, _NULL = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:null"
_MOST_PROCESSES = 1000
_MOST_MERGED = 50
_SHAPE = "The file holds `organisations`, then each organisation's slug, then its servers by name."


class _MistakeError(Exception):
    def __init__(self, node: Node, what: str) -> None:
        super().__init__(f"{node.start_mark.line + 1}:{node.start_mark.column + 1}: {what}")


def declarations_in(path: Path) -> Declarations:
    """Read again whenever the file changes."""
    try:
        found = path.stat()
        return _read(path, (found.st_ino, found.st_size, found.st_ctime_ns))
    except FileNotFoundError:
        return Declarations()
    except OSError as error:
        return Declarations(mistakes=(f"{path}: it cannot be read: {error.strerror}.",))


@lru_cache(maxsize=4)
def _read(path: Path, version: object) -> Declarations:
    declarations = read_declarations(path.read_bytes(), path)
    for mistake in declarations.mistakes:
        log.error("%s", mistake)
    return declarations


def read_declarations(content: bytes, path: Path) -> Declarations:
    servers: dict[tuple[str, str], Server] = {}
    mistakes: list[str] = []

    @contextmanager
    def noting(about: str = "") -> Iterator[None]:
        try:
            yield
        except _MistakeError as mistake:
            mistakes.append(printable(f"{path}:{mistake}{about and f' (in {about})'}", 1000))

    try:
        root = yaml.compose(content, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        return Declarations(mistakes=(printable(f"{path}:{_not_yaml(error, content)}", 1000),))
    with noting():
        for slug, (_, listed) in _organisations(root).items():
            with noting(slug):
                for name, (label, settings) in _entries(listed, "An organisation", fold=True).items():
                    with noting(f"{slug}/{name}"):
                        servers[slug, name] = _server(slug, name, label, settings, path.parent)
    return Declarations(servers, tuple(mistakes))


def _not_yaml(error: Exception, content: bytes) -> str:
    """Without PyYAML's excerpt, which could hold a value from `env`."""
    if isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
        began = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        advice = slips_near(content.decode(errors="replace"), mark.line + 1)
        return f"{mark.line + 1}:{mark.column + 1}: This is not valid YAML: {error.problem}{began}.{advice}"
    if isinstance(error, yaml.reader.ReaderError):
        return f" This is not plain UTF-8 text, at position {error.position}. Save it as UTF-8."
    return " This is nested too deeply to read."


def _organisations(root: Node | None) -> dict[str, tuple[Node, Node]]:
    top = _entries(root, "The file") if root else {}
    spellings = ("organisations", "organizations")
    for name, (label, _) in top.items():
        if name not in spellings and not name.startswith("x-"):
            raise _MistakeError(label, f"`{name}` does not belong here. {_SHAPE}")
    found = [top[name] for name in spellings if name in top]
    if len(found) > 1:
        raise _MistakeError(found[1][0], "`organisations` is given twice.")
    return _entries(found[0][1], "`organisations`", fold=True) if found else {}


def _server(organisation: str, name: str, label: Node, node: Node, folder: Path) -> Server:
    if not _NAME.fullmatch(name):
        raise _MistakeError(label, "A server's name is up to 80 letters, digits, dots, hyphens and underscores.")
    entries, settings = _entries(node, "A server"), {}
    for setting, (key, value) in entries.items():
        if setting not in _READERS:
            raise _MistakeError(key, _unknown(setting, _READERS))
        if not _is_empty(value):
            settings[setting] = _READERS[setting](value, f"`{setting}`")
    settings.pop("type", None)
    if not settings.get("command"):
        raise _MistakeError(label, "It has no `command`.")
    taken = dict(settings.get("env", ()))
    for setting in filter(settings.get, ("key_env", "acting_for_env")):
        if settings[setting] in taken:
            raise _MistakeError(entries[setting][1], f"{settings[setting]} is set twice. Patchbay fills it in itself.")
        taken[settings[setting]] = ""
    for setting in ("command", "cwd"):
        if "/" in settings.get(setting, "") or (setting == "cwd" and settings.get(setting)):
            settings[setting] = str(folder / settings[setting])
    for setting in filter(settings.get, ("reads", "writes")):
        settings[setting] = tuple(str(folder / path) for path in settings[setting])
    return Server(organisation, name, line=label.start_mark.line + 1, **settings)


def _unknown(setting: str, known: Iterable[str]) -> str:
    near = get_close_matches(setting.lower(), list(known), n=1)
    return f"There is no setting `{setting}`. " + (f"Did you mean `{near[0]}`?" if near else f"Use {', '.join(known)}.")


def _is_empty(node: Node) -> bool:
    return node.tag == _NULL


def _entries(node: Node, what: str, *, fold: bool = False) -> dict[str, tuple[Node, Node]]:
    """By name, each with the node of its name and of its value. What `<<` merges in gives way to the rest."""
    entries: dict[str, tuple[Node, Node]] = {}
    layers = [] if _is_empty(node) else [node]
    for count, layer in enumerate(layers):
        if not isinstance(layer, MappingNode):
            raise _MistakeError(layer, f"{what} takes lines of the form `name: value`, with no dashes before them.")
        if count > _MOST_MERGED:
            raise _MistakeError(node, "This merges itself, or too many others.")
        own = set()
        for key, value in layer.value:
            if key.tag == _MERGE:
                layers += value.value if isinstance(value, SequenceNode) else [value]
                continue
            name = _text(key, "A name").strip()
            name = name.lower() if fold else name
            if name in own:
                raise _MistakeError(key, f"`{name}` is given twice.")
            own.add(name)
            entries.setdefault(name, (key, value))
    return entries


def _text(node: Node, what: str) -> str:
    if not isinstance(node, ScalarNode):
        raise _MistakeError(node, f"{what} must be a single piece of text. Quote it if it holds `: `, `[` or `{{`.")
    text: str = node.value
    if "\0" in text:
        raise _MistakeError(node, f"{what} holds a NUL character.")
    if _PLACEHOLDER.search(text):
        raise _MistakeError(node, f"{what} holds ${{…}}, and nothing is filled in. For a key, use `key_env`.")
    if not node.style and text.startswith(("\u201c", "\u2018")):
        raise _MistakeError(node, f"{what} is in curly quotes. Use straight ones.")
    return text


def _path(node: Node, what: str) -> str:
    text = _text(node, what).strip()
    if text.startswith("~"):
        raise _MistakeError(node, f"{what} begins with ~, which is not expanded. Give the whole path.")
    return text


def _paths(node: Node, what: str) -> tuple[str, ...]:
    items = node.value if isinstance(node, SequenceNode) else [node]
    return tuple(filter(None, (_path(item, f"Each entry of {what}") for item in items)))


def _confine(node: Node, what: str) -> str:
    text = _text(node, what).strip().lower()
    if (level := {"yes": "fully", "true": "fully", "false": "no"}.get(text, text)) not in ("fully", "partly", "no"):
        raise _MistakeError(node, f"{what} must be fully, partly or no.")
    return level


def _command(node: Node, what: str) -> str:
    text = _path(node, what)
    if " " in text and ("/" not in text.split()[0] or " -" in text):
        raise _MistakeError(node, "`command` is the program alone, and no shell reads it. Put the rest in `args`.")
    return text


def _args(node: Node, what: str) -> tuple[str, ...]:
    if not isinstance(node, SequenceNode):
        raise _MistakeError(node, '`args` is a list, such as ["--port", "8080"].')
    return tuple(_text(item, "An argument") for item in node.value)


def _variable(node: Node, what: str) -> str:
    if not _VARIABLE.fullmatch(name := _text(node, what).strip()):
        raise _MistakeError(node, f"{what} must name an environment variable, such as API_KEY.")
    return name


def _env(node: Node, what: str) -> tuple[tuple[str, str], ...]:
    pairs = _entries(node, what).values()
    return tuple(sorted((_variable(key, "Each entry of `env`"), _text(value, "A value")) for key, value in pairs))


def _count(node: Node, what: str) -> int:
    text = _text(node, what).strip()
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= _MOST_PROCESSES):
        raise _MistakeError(node, f"{what} must be a whole number from 1 to {_MOST_PROCESSES}.")
    return int(text)


def _type(node: Node, what: str) -> None:
    """Vendors' snippets often have it."""
    if _text(node, what).strip() != "stdio":
        raise _MistakeError(node, "Only stdio servers go in this file. Enter another's address in the wizard.")


_READERS: dict[str, Callable[[Node, str], Any]] = {
    "command": _command,
    "args": _args,
    "env": _env,
    "cwd": _path,
    "reads": _paths,
    "writes": _paths,
    "confine": _confine,
    "key_env": _variable,
    "acting_for_env": _variable,
    "max_processes": _count,
    "description": lambda node, what: " ".join(_text(node, what).split()),
    "type": _type,
}
