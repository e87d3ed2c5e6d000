import gzip
import json
from base64 import b64encode
from collections import Counter

import pytest
from django.apps import apps
from django.conf import settings
from django.db.models import BinaryField

from audit import chain
from connectors.console.backups.archive import goes_with_the_keys, sealed_fields
from people.errors import Problem
from tests.cluster.stage import Cluster
from tests.connectors.console.operations import backstage
from tests.connectors.console.operators.commands import patchbay
from tests.guarantees.world import TENANT_MODELS
from tests.support import databases
from tests.support.agents import open_run, refusal


def tables(path, organisation_id):
    """The rows that hold the organisation's id."""
    found = {}
    for line in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        if "table" in line:
            rows = found.setdefault(line["table"], Counter())
        elif isinstance(line, list) and organisation_id in line:
            rows[json.dumps(line, sort_keys=True)] += 1
    return found


def elsewhere(folder, *, sqlite=False, **options):
    if sqlite and options.get("migrated", True):
        databases.copy_sqlite(folder / "data" / "patchbay.sqlite3")
    database = {"DATABASE_URL": ""} if sqlite else {}
    return Cluster(folder, PATCHBAY_MASTER_KEY_FILE=str(settings.MASTER_KEYS.file), **database, **options)


@pytest.mark.slow
def test_a_backup_restores_on_a_clean_database_of_either_kind_and_serves(acme, names, fake, tmp_path):
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    id, slug, ada, session = acme.organisation.pk, acme.organisation.slug, acme.api(acme.ada), acme.session(acme.ada)
    chain.catch_up(id)
    open_run(ada, names["agent"])
    assert patchbay("backup", first)[0] == 0
    text = gzip.decompress(first.read_bytes())
    for secret in (*settings.MASTER_KEYS.read(), b"company-key", b"key-ada", session.cookies["sessionid"].encode()):
        assert secret not in text
        assert b64encode(secret) not in text
    assert first.stat().st_mode & 0o777 == 0o600

    with elsewhere(tmp_path / "a", sqlite=True, migrated=False) as between, elsewhere(tmp_path / "b") as last:
        assert f"{slug}: OK" in between.inside(backstage.patchbay, "restore", first)[1]
        between.inside(backstage.patchbay, "backup", second)
        assert f"{slug}: OK" in last.inside(backstage.patchbay, "restore", second)[1]
        last.inside(backstage.patchbay, "backup", third)
        before, after = tables(first, id), tables(third, id)
        assert before.keys() == {model._meta.label for model in apps.get_models(include_auto_created=True)}
        lapsing = {"audit.Event", "audit.Unchained", "broker.Call", "broker.Payload"}
        assert {name for name in before if before[name] != after[name]} == lapsing
        assert before["audit.Event"] < after["audit.Event"]

        web = last.web()
        client = web.client(ada.headers["Authorization"].split()[1])
        assert open_run(client, names["agent"]).call("lookup", connector=names["connector"]).json()["status"] == "ok"
        ended = [json.loads(row) for row in after["broker.Call"] - before["broker.Call"]]
        assert [("expired" in row, "restored" in row) for row in ended] == [(True, True)]
        assert last.inside(backstage.patchbay, "audit", "checkpoint", "--organisation", slug)[0] == 0
        with pytest.raises(Problem, match="This database is in use"):
            last.inside(backstage.patchbay, "restore", first)


@pytest.mark.slow
def test_a_backup_without_keys_restores_and_asks_for_them_and_a_bad_one_restores_nothing(acme, names, tmp_path):
    file, bad, ada = tmp_path / "backup", tmp_path / "bad", acme.api(acme.ada)
    assert patchbay("backup", file, "--without-keys")[0] == 0
    whole = file.read_bytes()
    text = gzip.decompress(whole)
    with acme.scope():
        columns = [model.objects.values_list(field.name) for model in TENANT_MODELS for field in sealed_fields(model)]
        sealed = [value for column in columns for (value,) in column]
    assert sealed
    assert not [value for value in sealed if value and b64encode(value) in text]

    header, _, rest = text.partition(b"\n")

    def with_header(**changes):
        return gzip.compress(json.dumps(json.loads(header) | changes).encode() + b"\n" + rest, 1)

    with elsewhere(tmp_path / "site") as site:
        for content, words in [
            (b"", "not a file that"),
            (text, "still compressed"),
            (whole[:-20], "damaged or cut short"),
            (with_header(key_check=b64encode(b"k" * 36).decode()), "another master key"),
            (with_header(migrations=[["vault", "9999_later"]]), "another version"),
        ]:
            bad.write_bytes(content)
            with pytest.raises(Problem, match=words):
                site.inside(backstage.patchbay, "restore", bad)
        assert f"{acme.organisation.slug}: OK" in site.inside(backstage.patchbay, "restore", file)[1]
        client = site.web().client(ada.headers["Authorization"].split()[1])
        call = open_run(client, names["agent"]).call("lookup", connector=names["connector"])
        assert refusal(call) == (403, "needs_attention")
        reply = client.patch(f"/api/connectors/{names['connector']}", json={"company_key": "company-key"})
        assert reply.json()["state"] == "live"
        assert open_run(client, names["agent"]).call("lookup", connector=names["connector"]).json()["status"] == "ok"


def test_only_these_tables_are_emptied_with_the_keys():
    binary = {field for model in apps.get_models() for field in model._meta.fields if isinstance(field, BinaryField)}
    assert {str(field) for field in binary if field not in sealed_fields(field.model)} == {
        *("vault.Installation.key_check", "vault.Installation.generation", "registry.ApiDocument.packed")
    }
    assert {model._meta.label for model in apps.get_models() if goes_with_the_keys(model)} == {
        *("vault.DataKey", "vault.OAuthGrant", "vault.OAuthClient", "vault.PendingSignIn", "vault.Revocation"),
        *(
            "broker.Payload",
            "broker.Failure",
            "broker.Message",
            "broker.StandingApproval",  # Without its sealed limits it would cover more than was given.
            "webhooks.Delivery",
            "assistant.Schedule",
            "assistant.Chat",
            "assistant.Turn",
        ),
    }


def test_a_backup_never_replaces_a_file(database, tmp_path):
    (tmp_path / "kept").write_text("kept")
    assert "exists already" in patchbay("backup", tmp_path / "kept")[1]
    assert "cannot be written" in patchbay("backup", tmp_path / "missing" / "file")[1]
    assert "cannot be read" in patchbay("restore", tmp_path / "missing")[1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
