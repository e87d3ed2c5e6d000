import dataclasses
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection, transaction

from audit import chain, keys, verifier, writer
from audit.models import Event, Link, Unchained
from audit.types import EventType
from connectors.console import tasks
from tests.audit.recording import AGENT, audit, put_back, remove, tamper, write
from tests.support.processes import Site


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(chain, "BATCH", 7)
    monkeypatch.setattr(verifier, "CHUNK", 4)


def chained(tenant, count=10, **details):
    """Ids by row number."""
    ids = write(tenant, count, **details)
    chain.catch_up(tenant.organisation.pk)
    return dict(enumerate(ids, chain.chain_of(tenant.organisation.pk).number - count + 1))


def first_fault(tenant, *arguments):
    passed, printed = audit("verify", tenant, *arguments)
    assert not passed, printed
    return printed.splitlines()[0].partition("FAILED at ")[2]


def test_an_untouched_record_verifies(acme):
    chained(acme, awkward={"b": [1e20, 0.1, -0.0, 2**70, None], "a": "ü\u2028\"'", "at": acme.ada.created_at})
    write(acme, 2)
    assert audit("verify", acme) == (True, f"{acme.organisation.slug}: OK, 10 events verified, 2 not chained yet.\n")


def test_the_sweeps_chain_and_sign_each_organisation(acme, globex, monkeypatch):
    monkeypatch.setattr(chain, "BATCH", 500)
    monkeypatch.setattr(tasks, "CHAINING_SECONDS", 100)
    chained(globex)
    tamper(f"UPDATE audit_chain SET number = 3 WHERE organisation_id = '{globex.organisation.pk}'")
    write(globex), write(acme, 501)
    tasks.chain_events()
    tasks.make_checkpoints()
    assert tasks.checkpoints.latest_checkpoint(acme.organisation.pk).number == 501
    assert tasks.checkpoints.latest_checkpoint(globex.organisation.pk) is None
    assert globex.api(globex.gus).get("/api/audit/chain").json().items() >= {"signed": False, "waiting": 1}.items()


def test_an_event_that_commits_late_is_still_chained(acme):
    late = writer.event(EventType.CALLED, acme.organisation.pk, AGENT)
    chained(acme)
    with transaction.atomic():
        writer.write([late])
    chain.catch_up(acme.organisation.pk)
    assert Link.objects.get(pk=late["id"]).number == 11
    assert "OK, 11 events verified." in audit("verify", acme)[1]


def test_workers_writers_and_verify_can_all_run_at_once(acme):
    def work(_):
        try:
            for _ in range(5):
                write(acme, 10)
                chain.catch_up(acme.organisation.pk)
                assert verifier.verify(acme.organisation.pk).faults == []
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert "OK, 150 events verified." in audit("verify", acme)[1]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_event SET outcome = 'ok' WHERE organisation_id = %s",
        "DELETE FROM audit_event WHERE organisation_id = %s",
        "UPDATE audit_link SET hash = '' WHERE organisation_id = %s",
        "DELETE FROM audit_link WHERE organisation_id = %s",
        "UPDATE audit_checkpoint SET hash = '' WHERE organisation_id = %s",
        "DELETE FROM audit_checkpoint WHERE organisation_id = %s",
        "DELETE FROM audit_chain WHERE organisation_id = %s",
        {
            "sqlite": "REPLACE INTO audit_event SELECT * FROM audit_event WHERE organisation_id = %s",
            "postgresql": "TRUNCATE audit_event -- %s",
        }[connection.vendor],
    ],
)
def test_the_database_refuses_changes(acme, statement):
    chained(acme)
    audit("checkpoint", acme)
    with pytest.raises(IntegrityError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(statement % f"'{acme.organisation.pk}'")


def test_an_edit_to_any_column_is_named(acme):
    assert set(chain.HASHED) == {field.name for field in Event._meta.fields}
    values = {"at": "2020-01-01 00:00:00", "data": '{"a": 1}'}
    rows = chained(acme, len(chain.HASHED))
    for (number, id), column in reversed(list(zip(rows.items(), chain.HASHED, strict=True))):
        tamper(f"UPDATE audit_event SET {column} = '{values.get(column, id[-9:])}' WHERE id = '{id}'")
        assert first_fault(acme).startswith(f"row {number}, event {id}: ")


@pytest.mark.parametrize("seed", range(6))
def test_the_first_deleted_row_is_named(acme, seed):
    rows = chained(acme, 13)
    gone = random.Random(seed).sample(sorted(rows), [1, 1, 2, 5, 12, 13][seed])
    remove(*(rows[number] for number in gone))
    assert first_fault(acme).startswith(f"row {min(gone)}: is missing")


def test_a_deletion_before_chaining_is_named(acme):
    _, second, _ = write(acme, 3)
    remove(second)
    chain.catch_up(acme.organisation.pk)
    assert first_fault(acme) == f"row 2, event {second}: is missing."


def test_a_chain_that_was_made_to_stall_is_named(acme):
    rows = chained(acme)
    Unchained.objects.create(event_id=rows[4], organisation_id=acme.organisation.pk)
    assert not audit("checkpoint", acme)[0]
    assert first_fault(acme).startswith(f"event {rows[4]}: was queued for the chain a second time")


def test_a_swap_is_named(acme):
    rows = chained(acme)
    moves = [(rows[3], -1), (rows[8], 3), (rows[3], 8)]
    tamper(*(f"UPDATE audit_link SET number = {number} WHERE event_id = '{id}'" for id, number in moves))
    assert first_fault(acme).startswith(f"row 3, event {rows[8]}: does not match")


@pytest.mark.parametrize("triggers", ["on", "off"])
def test_an_inserted_row_is_named_and_never_chained(acme, triggers):
    rows = chained(acme)
    forged = rows[5][:13] + "0" * 16
    columns = ", ".join(chain.HASHED[1:])
    insert = f"INSERT INTO audit_event (id, {columns}) SELECT '{forged}', {columns} FROM audit_event"
    (tamper if triggers == "off" else connection.cursor().execute)(f"{insert} WHERE id = '{rows[5]}'")
    for _ in ("before chaining", "after it"):
        assert first_fault(acme) == f"event {forged}: was inserted: Patchbay did not write it."
        chain.catch_up(acme.organisation.pk)


def test_working_out_the_hashes_again_hides_nothing(acme):
    rows = chained(acme)
    tamper(f"UPDATE audit_event SET outcome = 'ok' WHERE id = '{rows[2]}'")
    hash = ""
    for number, _, *event in verifier.linked_events(acme.organisation.pk, 0, 10):
        hash = chain.link_hash(hash, number, event)
        tamper(f"UPDATE audit_link SET hash = '{hash}' WHERE event_id = '{event[0]}'")
    assert first_fault(acme).startswith("row 10: differs from the chain's signed end")
    tamper(f"UPDATE audit_chain SET hash = '{hash}' WHERE organisation_id = '{acme.organisation.pk}'")
    assert first_fault(acme).startswith("the chain: its signature is wrong")
    assert not audit("checkpoint", acme)[0]


def test_only_a_checkpoint_kept_elsewhere_shows_a_record_that_was_wound_back(acme, tmp_path):
    chained(acme, 6)
    earlier = chain.chain_of(acme.organisation.pk)
    later = chained(acme, 4)
    file = tmp_path / "checkpoints.jsonl"
    downloaded = json.dumps(acme.api(acme.ada).get("/api/audit/chain").json()["checkpoint"])
    file.write_text(f"\ufeff{audit('checkpoint', acme)[1]}\n {downloaded}\n", newline="\r\n")
    assert "2 of the file's checkpoints matched" in audit("verify", acme, "--checkpoints", file)[1]

    remove(*later.values())
    put_back(earlier)
    cut = "row 7: is missing: the audit log was cut, since a checkpoint reaches row 10."
    assert first_fault(acme) == cut
    tamper(f"DELETE FROM audit_checkpoint WHERE organisation_id = '{acme.organisation.pk}'")
    assert audit("verify", acme)[0]
    assert first_fault(acme, "--checkpoints", file) == cut
    chained(acme, 5)
    assert first_fault(acme, "--checkpoints", file).startswith("row 10: differs from its checkpoint")


def test_a_bad_file_of_checkpoints_is_refused(acme, tmp_path):
    chained(acme)
    line, file = audit("checkpoint", acme)[1], tmp_path / "checkpoints.jsonl"
    assert "No such file" in audit("verify", acme, "--checkpoints", file)[1]
    for text, said in {
        "\n": "holds no checkpoints",
        f"{line}[]": "Line 2 is not a checkpoint",
        line.replace('"number": 10', '"number": "10"'): "Line 1 is not a checkpoint",
        line.replace('"number": 10', '"number": 9'): "line 1 was altered",
    }.items():
        file.write_text(text)
        passed, printed = audit("verify", acme, "--checkpoints", file)
        assert (passed, said in printed) == (False, True), printed


def test_what_a_former_key_signed_verifies_only_while_it_is_listed(acme, request):
    usual = keys.in_force()
    request.addfinalizer(lambda: keys.use(usual))
    chained(acme)
    audit("checkpoint", acme)
    keys.use(dataclasses.replace(usual, signing=[b"n" * 32, *usual.signing]))
    chained(acme)
    assert audit("verify", acme)[0]
    keys.use(dataclasses.replace(usual, signing=[b"n" * 32]))
    assert first_fault(acme) == "row 10: its stored checkpoint has a wrong signature."


def test_the_command_exports_and_is_recorded(acme):
    wanted = write(acme, outcome="refused")
    write(acme, outcome="ok")
    assert [json.loads(line)["id"] for line in audit("export", acme, "--outcome", "Refused")[1].splitlines()] == wanted
    (exported,) = acme.events(EventType.EXPORTED)
    assert (exported.actor_kind, exported.door) == ("operator", "cli")
    assert "Give since as a date" in audit("export", acme, "--since", "soon")[1]


@pytest.mark.slow
def test_the_real_command_fails_when_a_whole_record_is_gone(acme, tmp_path, settings):
    chained(acme)
    file = tmp_path / "checkpoints.jsonl"
    file.write_text(audit("checkpoint", acme)[1])
    with Site(tmp_path, PATCHBAY_MASTER_KEY_FILE=str(settings.DATA_DIR / "master.key")) as empty:
        status, printed = empty.run("audit", "verify", "--checkpoints", file)
        without_file = empty.run("audit", "verify")
    assert (without_file[0], "nothing was checked" in without_file[1]) == (2, True), without_file
    assert (status, f"{acme.organisation.pk}: FAILED at row 1: is missing" in printed) == (1, True), printed
