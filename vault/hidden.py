"""Seals the secrets that a row's addresses and headers hold. The row's own columns have marks in their place."""

import json
from collections.abc import Mapping
from typing import Any, Protocol

from vault.cipher import CannotUnseal
from vault.sealing import Keyring, load_keyring


class RowWithHiddenValues(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def sealed_values(self) -> Any: ...


def open_values(row: RowWithHiddenValues, keyring: Keyring | None = None) -> dict[str, str]:
    """Each by a text that says where it goes. What does not open is left out, and must be entered again."""
    if not row.sealed_values:
        return {}
    try:
        return dict(json.loads((keyring or load_keyring()).open(bytes(row.sealed_values), "hidden values", row.id)))
    except CannotUnseal:
        return {}


def seal_values(row: RowWithHiddenValues, values: Mapping[str, str], keyring: Keyring | None = None) -> bytes:
    return (keyring or load_keyring()).seal(json.dumps(values).encode(), "hidden values", row.id) if values else b""
