"""A Google connector's own settings, each in its one spelling. None stands for a setting's default."""

import re
from collections.abc import Iterable

from connectors.registry.validators import trimmed
from connectors.upstream.google.addresses import read_allowlist
from connectors.upstream.google.discovery.documents import api_name_and_version
from connectors.upstream.google.scopes import SERVICES

MAX_ADDED_APIS = 10
MAX_ALLOWED = 2000

Given = str | Iterable[str] | None


def _entries(given: Given) -> list[str]:
    text = given if isinstance(given, str) else "\n".join(given or ())
    return [entry for part in re.split(r"[\r\n,;]", text) if (entry := trimmed(part))]


def clean_services(given: Given) -> list[str] | None:
    if given is None:
        return None
    names = {entry.lower() for entry in _entries(given)}
    if unknown := names - SERVICES.keys():
        raise ValueError(f"{min(unknown)[:60]!r} is not a built-in service. They are: {', '.join(SERVICES)}.")
    return [name for name in SERVICES if name in names]


def clean_writable(given: Given) -> list[str] | None:
    return sorted({entry.lower() for entry in _entries(given)}) or None


def clean_added_apis(given: Given) -> list[str] | None:
    versions: dict[str, str] = {}
    for entry in _entries(given):
        name, version = api_name_and_version(entry)
        if versions.setdefault(name, version) != version:
            raise ValueError(f"Add only one version of {name}.")
        if name in SERVICES:
            raise ValueError(f"{name} is built in. Turn it on, and turn on the escape hatch for its other methods.")
    if len(versions) > MAX_ADDED_APIS:
        raise ValueError(f"Add at most {MAX_ADDED_APIS} APIs to one connector.")
    return [f"{name}:{version}" for name, version in sorted(versions.items())] or None


def clean_allowlist(given: Given) -> list[str] | None:
    """An empty list allows nobody, so it is not the same as None."""
    if given is None:
        return None
    entries = read_allowlist(given if isinstance(given, str) else "\n".join(given))
    if len(entries) > MAX_ALLOWED:
        raise ValueError(f"The allowlist holds at most {MAX_ALLOWED:,} addresses and domains.")
    return sorted(entries)
