"""Seals the extra headers and the secrets in addresses that were stored in the clear.

Keys and approvals are bound to an address as it is stored, so they are bound again to its new form.
"""

import hashlib
import json
import secrets
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import Any

from django.db import migrations
from django.db.models import Q, Value
from django.db.models.functions import Replace

from connectors.registry.hidden import OAUTH_ADDRESSES, header_mark, header_place, shown_address
from connectors.upstream.secret_parts import is_ordinary, secrets_in_address, secrets_in_header
from vault.cipher import CannotUnseal
from vault.hidden import seal_values
from vault.installation import follow_master_key
from vault.sealing import Keyring, seal_for_installation

HOLDERS = ("registry.Connection", "registry.Connector", "registry.ApiDocument", "people.LanguageModel")
SENTENCES = {
    "registry.ToolChange": ("sentence",),
    "registry.ConnectorStatus": ("test_message", "listing_error"),
    "people.Notice": ("body",),
    "broker.Call": ("message",),
}
KEY_KINDS = ("company", "company_acting_for", "personal", "none")


def sha256(parts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def fingerprint(connection: Any) -> str:
    return sha256(
        [connection.kind, connection.address, connection.header.lower(), connection.key_format, connection.key_prefix]
    )


class Organisation:
    def __init__(self, apps: Any, id: str) -> None:
        self.apps, self.id = apps, id
        self.found: set[str] = set()

    def rows(self, label: str, **lookup: Any) -> Any:
        return self.apps.get_model(label).objects.filter(organisation_id=self.id, **lookup)

    @cached_property
    def keyring(self) -> Keyring:
        keys = self.rows("vault.DataKey")
        if not keys.exists():
            wrapped = seal_for_installation(secrets.token_bytes(32), "data key", self.id, "1")
            keys.create(organisation_id=self.id, version=1, wrapped=wrapped)
        return Keyring(self.id, {key.version: bytes(key.wrapped) for key in keys})

    def seal(self) -> None:
        for connection in self.rows("registry.Connection"):
            old = fingerprint(connection)
            self.seal_address(connection, "address")
            for connector in self.rows("registry.Connector", connection=connection):
                self.seal_connector(connector, connection.address, old, fingerprint(connection))
        for document in self.rows("registry.ApiDocument").only("url"):
            self.seal_address(document, "url")
        for model in self.rows("people.LanguageModel"):
            old = model.base_url
            if self.seal_address(model, "base_url"):
                self.reseal(model, "sealed_key", ["model key", model.pk, model.kind, None], old, model.base_url)
        for secret in sorted((it for it in self.found if len(it) >= 8 and not is_ordinary(it)), key=len, reverse=True):
            for label, fields in SENTENCES.items():
                for field in fields:
                    masked = Replace(field, Value(secret), Value("[hidden]"))
                    self.rows(label, **{f"{field}__contains": secret}).update(**{field: masked})

    def shown(self, address: str, values: dict[str, str]) -> str:
        if (shown := shown_address(address, self.id)) != address:
            values[shown] = address
            self.found.update(secret for _, secret in secrets_in_address(address))
        return shown

    def seal_address(self, row: Any, field: str) -> bool:
        values: dict[str, str] = {}
        setattr(row, field, self.shown(getattr(row, field), values))
        if values:
            row.sealed_values = seal_values(row, values, self.keyring)
            row.save(update_fields=[field, "sealed_values"])
        return bool(values)

    def seal_connector(self, connector: Any, address: str, old: str, new: str) -> None:
        if connector.sealed_values:
            return  # By an earlier try, which was stopped before it was recorded.
        values: dict[str, str] = {}
        headers = sorted(connector.extra_headers.items())
        for name, value in headers:
            connector.extra_headers[name] = mark = header_mark(name, value, self.id)
            values[header_place(mark, address)] = value
            self.found |= secrets_in_header(value)
        for held, names in ((connector.oauth_client, OAUTH_ADDRESSES), (connector.source_settings, ["document_url"])):
            held.update({name: self.shown(held[name], values) for name in names if name in held})
        if values:
            connector.sealed_values = seal_values(connector, values, self.keyring)
            connector.save()
        if old != new:
            self.move_keys(connector.pk, old, new)
        if old != new or headers:
            self.move_approvals(connector, [old, headers], [new, sorted(connector.extra_headers.items())])

    def reseal(self, row: Any, field: str, context: list[Any], old: str, new: str) -> None:
        """None stands for the endpoint. What did not open before is left as it is."""
        if sealed := bytes(getattr(row, field)):
            with suppress(CannotUnseal):
                plain = self.keyring.open(sealed, *(old if it is None else it for it in context))
                setattr(row, field, self.keyring.seal(plain, *(new if it is None else it for it in context)))
                row.save()

    def move_keys(self, id: str, old: str, new: str) -> None:
        for key in self.rows("vault.Key", connector_id=id):
            owner = key.person_id or "company"
            self.reseal(key, "sealed", ["key", id, owner, None], old, new)
            for grant in self.rows("vault.OAuthGrant", key=key, endpoint=old):
                grant.endpoint = new
                self.reseal(grant, "sealed", ["grant", key.pk, id, owner, None], old, new)
        for client in self.rows("vault.OAuthClient", connector_id=id, endpoint=old):
            client.endpoint, how = new, "registered" if client.registered else "entered"
            self.reseal(client, "sealed", ["oauth client", id, None, how], old, new)
        self.rows("vault.PendingSignIn", connector_id=id).delete()
        self.rows("registry.ConnectorStatus", connector_id=id, tested_endpoint=old).update(tested_endpoint=new)

    def move_approvals(self, connector: Any, old: list[Any], new: list[Any]) -> None:
        """A binding does not say what it was made of, so each tool and key is tried."""
        approvals, standing = self.rows("broker.Approval"), self.rows("broker.StandingApproval")
        bindings = {binding for rows in (approvals, standing) for binding in rows.values_list("binding", flat=True)}
        theirs = Q(person__in=approvals.values("run__person")) | Q(person__in=standing.values("person"))
        keys = self.rows("vault.Key", connector_id=connector.pk).filter(theirs | Q(person=None))
        tools = self.rows("registry.Tool", connector=connector).values_list("pk", "digest", "kind")
        header = connector.acting_for_header if connector.acting_for else ""
        for tool, kind, key in product(tools, KEY_KINDS, [None, *keys.values_list("pk", flat=True)]):
            if (binding := sha256([*tool, *old, header, kind, key])) in bindings:
                for rows in (approvals, standing):
                    rows.filter(binding=binding).update(binding=sha256([*tool, *new, header, kind, key]))


def seal(apps: Any, schema_editor: Any) -> None:
    if ids := list(apps.get_model("people.Organisation").objects.values_list("pk", flat=True)):
        follow_master_key()  # A restored backup has brought its own keys.
    for id in ids:
        Organisation(apps, id).seal()


def erase_freed_pages(apps: Any, schema_editor: Any) -> None:
    """SQLite keeps what was overwritten in its file, until it needs the room."""
    sealed = (apps.get_model(label).objects.exclude(sealed_values=b"").exists() for label in HOLDERS)
    if schema_editor.connection.vendor == "sqlite" and any(sealed):
        schema_editor.execute("VACUUM")
        schema_editor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("broker", "0010_review_mode_follows_reading"),
        ("people", "0010_sealed_values"),
        ("registry", "0011_sealed_values"),
        ("vault", "0005_readable_names"),
    ]

    operations = [migrations.RunPython(seal, atomic=True), migrations.RunPython(erase_freed_pages, atomic=False)]
