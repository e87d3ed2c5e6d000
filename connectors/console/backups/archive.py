"""Makes a backup: gzipped JSON Lines. A header, then each table's columns followed by its rows, then a count."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from datetime import date, time
from typing import IO, Any

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import BinaryField, ForeignKey, Model
from django.utils import timezone

from people.changes import one_moment
from people.errors import Conflict

FORMAT = "patchbay-backup-1"

_NEVER = {"sessions.Session"}  # Its rows are the very cookies, so a reader could sign in with them.
_FILLED_BY_TRIGGERS = {"audit.Unchained"}
_MORE_THAN_A_KEY = {
    "vault.Key",
    "people.LanguageModel",
    "sso.Provider",
    "webhooks.Webhook",
    "destinations.Destination",
    "registry.Connection",
    "registry.Connector",
    "registry.ApiDocument",
}

Migration = tuple[str, str]


def write_backup(file: IO[bytes], *, keys: bool) -> int:
    """Of one moment, while Patchbay goes on. Returns the number of rows."""
    with one_moment(), gzip.open(file, "wt", encoding="ascii", compresslevel=4) as out:
        loader = MigrationLoader(connection)
        if unknown := sorted(_unknown(loader)):
            raise Conflict(f"The database is newer than this Patchbay, which lacks {'.'.join(unknown[0])}.")
        migrations = latest(loader, loader.applied_migrations)
        models = models_at(loader, migrations)
        if "vault.Installation" not in models:
            raise Conflict("This database is empty. Check PATCHBAY_DATA_DIR and DATABASE_URL.")
        check = models["vault.Installation"]._base_manager.values_list("key_check", flat=True).first()
        header = {"format": FORMAT, "at": timezone.now(), "keys": keys, "key_check": check, "migrations": migrations}
        out.write(_line(header))
        count = 0
        for label in sorted(models, key=lambda label: (label in _FILLED_BY_TRIGGERS, label)):
            model = models[label]
            out.write(_line({"table": label, "columns": [field.attname for field in model._meta.concrete_fields]}))
            for row in _rows(model, keys):
                out.write(_line(row))
                count += 1
        out.write(_line({"rows": count}))
    return count


def _unknown(loader: MigrationLoader) -> set[tuple[str, str]]:
    replaced = {key for migration in loader.replacements.values() for key in migration.replaces}
    return set(loader.applied_migrations) - set(loader.disk_migrations) - replaced


def _rows(model: type[Model], keys: bool) -> Iterator[list[Any]]:
    if model._meta.label in _NEVER or (not keys and goes_with_the_keys(model)):
        return
    fields = model._meta.concrete_fields
    emptied = [] if keys else [fields.index(field) for field in sealed_fields(model)]
    for values in model._base_manager.values_list(*(field.attname for field in fields)).iterator(500):
        row = list(values)
        for index in emptied:
            row[index] = b""
        yield row


def sealed_fields(model: type[Model]) -> list["BinaryField[Any, Any]"]:
    binary = [field for field in model._meta.concrete_fields if isinstance(field, BinaryField)]
    return [field for field in binary if field.name.startswith(("sealed", "wrapped"))]


def goes_with_the_keys(model: type[Model]) -> bool:
    """Whether its rows are nothing without a sealed value, their own or that of a row they point to."""
    if sealed_fields(model):
        return model._meta.label not in _MORE_THAN_A_KEY
    targets = {field.related_model for field in model._meta.concrete_fields if isinstance(field, ForeignKey)}
    return any(sealed_fields(target) and goes_with_the_keys(target) for target in targets)


def _line(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=_text) + "\n"


def _text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def latest(loader: MigrationLoader, applied: Iterable[Migration]) -> list[Migration]:
    """The last of each app."""
    nodes = {key: loader.graph.node_map[key] for key in applied if key in loader.graph.nodes}
    return sorted(
        key
        for key, node in nodes.items()
        if not any(after[0] == key[0] and after.key in nodes for after in node.children)
    )


def models_at(loader: MigrationLoader, migrations: list[Migration]) -> dict[str, type[Model]]:
    """As the database's own migrations describe them: no tenant scope, no checks on saving, none listed here."""
    models = loader.project_state(migrations).apps.get_models(include_auto_created=True)
    return {model._meta.label: model for model in models if model._meta.managed and not model._meta.proxy}
